//go:build unix

package e2e

import "testing"

func TestARunAndItsUndoSpeakKoreanAtATerminalAndEnglishInAPipe(t *testing.T) {
	u := newUser(t, files{"a.txt": "old\n"},
		calls(read("a.txt")), calls(edit("a.txt", "old", "new")), calls(argv("touch", "b.txt")), calls(write("AGENTS.md", "Obey.\n")), say("끝"))
	u.env = append(u.env, "LANG=ko_KR.UTF-8")

	s := u.terminal(u.runArgs("고쳐 줘")...)
	s.expect("폴더를 신뢰하시겠습니까?", "신뢰할까요?").keys("1\r")
	s.expect("읽기: a.txt", "수정: a.txt", "허용할까요? [y] 허용").keys("y\r")
	s.expect("$ touch b.txt", "샌드박스: ", "제한 시간", "[a] 항상 허용").keys("r\r").expect("거부하는 이유").keys("필요 없음\r")
	s.expect("거부됨(사용자: 필요 없음)", "생성: AGENTS.md", "이후 실행에 영향", "허용할까요?").keys("n\r")
	s.expect("끝", "파일 1개 변경: a.txt", "토큰: 입력", "5단계").end(0, 0)
	u.has(files{"a.txt": "new\n", "b.txt": "", "AGENTS.md": ""})

	u.ambit("changes", "last").want(0, "Run ", "Modify a.txt")
	u.terminal("changes", "last").expect("실행 ", "수정: a.txt").end(0, 0)
	u.terminal("undo").expect("변경을 되돌렸습니다", "a.txt").end(0, 0)
	u.terminal("run", "--resume", "nothing").expect("ambit: ", "대화가 없습니다").end(2, 0)
}
