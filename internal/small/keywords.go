package small

import (
	"strings"

	"ambit/internal/tool"
)

// withKeywords returns the tools with the words by which people ask for them. No model is sent these.
func withKeywords(tools []*tool.Tool) (found []*tool.Tool) {
	builtIn, glossary := builtInKeywords(), glossary()
	for _, t := range tools {
		copied := *t
		if _, known := briefOf(t.Name); known {
			copied.Keywords = builtIn[t.Name]
		} else {
			for word := range strings.FieldsFuncSeq(strings.ToLower(t.Name), func(r rune) bool { return r == '_' || r == '-' || r == '.' }) {
				copied.Keywords += " " + glossary[strings.TrimSuffix(word, "s")]
			}
		}
		found = append(found, &copied)
	}
	return found
}

func builtInKeywords() map[string]string {
	return map[string]string{
		"read_file":      "open explain 읽 열어 설명",
		"list_files":     "folder directory 목록 폴더 디렉터리 디렉토리",
		"search":         "find where grep 찾 검색 어디 어느",
		"edit_file":      "change fix replace 수정 고쳐 고치 바꿔 바꾸 변경 편집",
		"write_file":     "create 만들 생성 작성 저장",
		"delete_file":    "remove rm 삭제 지워 지우",
		"move_file":      "rename mv 이동 옮겨 옮기 이름",
		"run_command":    "test build execute install shell 실행 테스트 빌드 명령 설치",
		"command_output": "background 백그라운드",
		"stop_command":   "kill 중지 멈춰",
		"git_status":     "branch uncommitted 깃 브랜치",
		"git_diff":       "uncommitted 깃 차이 변경사항",
		"git_commit":     "커밋",
		"web_fetch":      "http https url www website link 웹 사이트 링크 페이지",
		"web_search":     "internet online news latest 웹 인터넷 검색 뉴스 최신",
		"update_plan":    "checklist 계획",
		"ask_user":       "물어",
		"skill":          "스킬",
		"memory":         "remember forget 기억",
		"recall":         "earlier previous yesterday decided conversation 지난 이전 어제 결정 대화",
		"delegate":       "subagent 위임 에이전트",
	}
}

// glossary has other words for those, less a final s, that the names of connections' and MCP servers' tools are made of.
func glossary() map[string]string {
	return map[string]string{
		"gmail": "mail email inbox 메일 편지함", "mail": "email inbox 메일", "email": "mail inbox 메일",
		"calendar": "meeting schedule appointment 일정 캘린더 달력 회의 약속", "drive": "google 드라이브 구글",
		"slack": "슬랙", "github": "깃허브 깃헙", "notion": "노션", "solana": "wallet sol usdc 솔라나 지갑",
		"search": "find 검색 찾", "find": "search 검색 찾", "query": "조회 쿼리", "read": "읽", "get": "가져 조회", "list": "목록",
		"create": "만들 생성 추가 등록", "add": "추가", "append": "추가", "write": "작성", "update": "change 수정 변경", "delete": "remove cancel 삭제 취소",
		"send": "보내 전송 송금", "post": "send 보내 게시 올려", "draft": "초안", "comment": "댓글",
		"issue": "이슈", "pull": "pr 리퀘스트", "notification": "알림", "channel": "채널", "thread": "스레드", "message": "메시지",
		"history": "내역 기록", "balance": "잔액 잔고", "transaction": "거래", "page": "페이지", "database": "데이터베이스", "busy": "available 비는",
		"browser": "브라우저", "screenshot": "스크린샷", "weather": "날씨", "time": "시간", "image": "이미지", "document": "문서",
	}
}
