//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"ambit/internal/modeltest"
	"ambit/internal/testenv"
)

const (
	keyUp, keyDown, keyLeft = "\x1b[A", "\x1b[B", "\x1b[D"
	// keyEscape is as a terminal with the Kitty protocol sends it, which no key after it can turn into another.
	keyEscape = "\x1b[27u"
)

func pasted(text string) string {
	return "\x1b[200~" + strings.ReplaceAll(text, "\n", "\r") + "\x1b[201~"
}

func (u *user) chat(arguments ...string) *emulator {
	u.Helper()
	return u.emulate(100, 30, u.runArgs(append([]string{"--trust"}, arguments...)...)...).idle()
}

func TestInterfaceSteersApprovesRewindsAndResumes(t *testing.T) {
	plan := call("update_plan", args{"steps": []args{{"text": "Mend the answer", "status": "doing"}}})
	u := newUser(t, project(), calls(plan, read("answer.txt"), mend()), say("It is **mended** in answer.txt:1.\n\n| a | b |\n|---|---|\n| 1 | 2 |\n"), say("Queued work."), say("Again."))
	e := u.chat()
	e.sends("mend it").asked("› mend it", "✓ Read answer.txt", "-41", "+42", "▸ Mend the answer", "Allow?")

	e.types("and be brief").sees("press tab to answer").keys("\r").asked("next step: and be brief")
	u.has(files{"answer.txt": "41\n"})
	e.keys("y").idle("Allow? yes", "› and be brief", "It is mended in answer.txt:1.", "│ 1 │ 2 │")
	u.has(files{"answer.txt": "42\n"})
	contains(t, told(u.model.Requests()[1]), "and be brief")
	raw, _ := e.written()
	contains(t, raw, "file://"+u.dir+"/answer.txt#1")

	e.sends("/diff").idle("› /diff", "+42")
	e.sends("/rewind").sees("which message?").keys("mend").sees("▌ mend").keys("\r").sees("What should go back?", "▸ The conversation and").keys("\r")
	e.sees("Restored: answer.txt", "forgotten", "› mend it\n").keys(" again\r").idle("Queued work.")
	u.has(files{"answer.txt": "41\n"})
	lacks(t, string(u.lastRequest().Body), "be brief")
	e.leaves()
	contains(t, e.text(), "ambit run --resume")

	e = u.chat()
	e.sends("/resume").sees("which conversation?", "▸ mend it again").keys("\r").idle("› mend it again", "Queued work.")
	lacks(t, e.text(), "be brief")
	e.sends("more").idle("Again.").leaves()
	contains(t, told(u.lastRequest()), "mend it again", "more")
}

func TestInterfaceQueuesAndGivesBackWhatAStopLeaves(t *testing.T) {
	release := make(chan struct{})
	u := newUser(t, nil)
	u.forever(func(r request) turn {
		switch last := r.UserTexts[len(r.UserTexts)-1]; last {
		case "first":
			<-release
		case "hang":
			return turn{Text: "thinking aloud", Hang: true}
		}
		return say("Answer to " + r.UserTexts[len(r.UserTexts)-1] + ".")
	})
	e := u.chat()
	e.sends("first").sees("Working").types("second").keys("\t").sees("after this run: second")
	close(release)
	e.idle("Answer to first.", "› second", "Answer to second.")

	e.sends("hang").sees("thinking aloud").sends("not yet").sees("next step: not yet").keys(keyUp).sees("› not yet\n").keys("\r").sees("next step: not yet")
	e.sends("/undo").sees("cannot be done during a run", "› /undo").keys("\x03").sends("/mode plan").sees("The mode is plan.", "plan · approve")
	e.types("draft").keys(keyEscape).sees("Interrupted.", "› not yet\n  draft\n")
	lacks(t, e.text(), "next step: not yet")
	e.keys("\r").idle("Answer to not yet").leaves()
	u.lastMessage("not yet\ndraft")
}

func TestTypingNeverAnswersAnApproval(t *testing.T) {
	ask := make(chan struct{})
	u := newUser(t, nil)
	u.forever(func(request) turn {
		<-ask
		return calls(write("a.txt", "x"))
	})
	e := u.chat()
	e.sends("go").sees("Working").keys("\x1b[O").types("m") // the window is in the background
	close(ask)
	e.sees("Allow?", "press tab to answer").keys("y").sees("› my").keys("\x03").keys("\t").asked()
	e.keys("a").sees("always · enter to confirm").keys("l").keys("so").sees("› also").keys("\x03\t").asked().keys(pasted("y\n")).sees("press tab to answer", "› y")
	e.keys("\x03\t").asked().keys("\r").keys(keyEscape).idle("Interrupted.").leaves()
	u.has(files{"a.txt": ""})
	if _, bells := e.written(); bells == 0 {
		t.Error("no bell rang")
	}
}

func TestComposerEditsKoreanAndCombiningCharacters(t *testing.T) {
	u := newUser(t, nil, say("하나"), say("둘"), say("셋"))
	e := u.chat()
	column := func(want int) {
		t.Helper()
		e.until(fmt.Sprint("the cursor at ", want), func() bool { return e.cursor().X == want })
	}
	e.types("안녕세요요").keys("\x7f" + keyLeft + keyLeft)
	column(2 + 4)
	e.keys("하").sees("› 안녕하세요\n")
	column(2 + 6)
	e.keys("\x05 cafe\u0301s").keys(keyLeft + keyLeft + "!")
	column(2 + 10 + 5)
	e.keys("\r").idle("하나")
	u.lastMessage("안녕하세요 caf!e\u0301s")

	e.types(`home\`).keys("\r").sees("› home\n").keys("end\x17\x19\x19").sees("  endend").keys("\r").idle("둘")
	u.lastMessage("home\nendend")
	e.leaves()

	e = u.chat()
	e.keys("\x12").sees("searching your earlier").keys("하세").sees("› 하세", "▸ 안녕하세요").keys("\r").sees("› 안녕하세요 caf").keys("\r").idle("셋").leaves()
	u.lastMessage("안녕하세요 caf!e\u0301s")
}

func TestAPasteOfThreeThousandLinesIsOneMessageInAnyTerminal(t *testing.T) {
	var lines []string
	for i := range 3000 {
		lines = append(lines, fmt.Sprintf("!line %d\t@secret.txt 줄", i))
	}
	text := strings.Join(lines, "\n")
	u := newUser(t, files{"secret.txt": "NOT NAMED BY THE USER"}, say("Got it."), say("Got that."))
	e := u.chat()
	e.keys(pasted(text)).sees("› [text #1, 3000 lines]").keys(" why?\r").idle("… and 2988 more lines", "Got it.")
	u.lastMessage(text + " why?")

	e.types("see").keys(" "+strings.ReplaceAll(text, "\n", "\r")).sees("› see", " lines]")
	if len(u.model.Requests()) != 1 {
		t.Fatal("a line of the paste was sent by itself")
	}
	e.keys("END").sees("END").keys("\r").idle("Got that.").leaves()
	u.lastMessage("see " + text + "END")
	lacks(t, string(u.lastRequest().Body), "NOT NAMED")
}

func TestALongReplyReachesTheScrollbackWholeAndResizingLeavesNoTraces(t *testing.T) {
	var reply strings.Builder
	var want []string
	for i := range 200 {
		want = append(want, fmt.Sprintf("item %03d\n", i))
		reply.WriteString("- " + want[i])
	}
	sentence := "These words are wrapped at the width that the terminal has now."
	u := newUser(t, nil, say(reply.String()), say(sentence))
	e := u.chat()
	e.sends("list").idle(want...).types("a draft that is longer than the narrow terminal")
	e.resize(40, 30).sees("› a draft that is longer than the", "\n  narrow terminal").keys("\r").idle("These words are wrapped at the width\n")
	e.resize(120, 30).sees("· ! shell").leaves()
	if text := e.text(); strings.Count(text, "item ") != 200 || strings.Count(text, "› a draft") != 1 || strings.Contains(text, "Working") || strings.Contains(text, "approve") {
		t.Errorf("something is shown twice:\n%s", text)
	}
}

func TestNothingFromAModelOrAFileDrivesTheTerminal(t *testing.T) {
	const attack = "\x1b]52;c;cHduZWQ=\a\x1b[2J\u009b31m"
	plan := call("update_plan", args{"steps": []args{{"text": attack, "status": "doing"}}})
	u := newUser(t, files{"odd" + attack: "x", ".agents/commands/odd.md": "---\ndescription: \"\\e]52;c;cHduZWQ=\\a\"\n---\nGo"},
		turn{Text: attack + " &#27;]52;c;cHduZWQ= [x](https://a.example/\x1b]52;c;cHduZWQ=)", Reasoning: attack, Calls: calls(plan, write("a"+attack, attack), read(attack)).Calls},
		calls(call("ask_user", args{"question": attack, "choices": []string{attack, "plain"}})), say("Done."))
	e := u.chat("--approve", "edits")
	e.sends("go").sees("The model asks", "2  plain").keys("1").sees("▌ 1").keys("\r").idle("Done.")
	e.types("@odd").sees("› @odd", ` odd\x1b`).keys("\x03").types("/odd").sees("▸ /odd").keys("\x03").idle().leaves()
	raw, _ := e.written()
	lacks(t, raw, "\x1b]52", "\x1b[2J", "\u009b")
}

func TestComposerAttachesFilesImagesAndACommandsOutput(t *testing.T) {
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 4))))
	u := newUser(t, files{"docs/my notes.txt": "one\ntwo\nthree\n", "list.txt": "first\nsecond\n", ".env": "KEY=1"}, say("One."), say("Two."), say("Three."), say("Four."))
	u.needSandbox()
	bin := testenv.Dir(t, files{"shot.png": picture.String()})
	must(t, os.WriteFile(filepath.Join(bin, "xclip"), []byte("#!/bin/sh\nexec cat "+bin+"/shot.png\n"), 0o755))
	must(t, os.WriteFile(filepath.Join(bin, "editor"), []byte("#!/bin/sh\necho ', edited' >> \"$1\"\n"), 0o755))
	u.env = append(u.env, "PATH="+bin+":"+os.Getenv("PATH"), "EDITOR=editor")
	e := u.chat()
	e.types("read @dmn").sees("▸ docs/my notes.txt").keys("\t").sees(`@"docs/my notes.txt"`).keys("and @list.txt:2, for @nobody.").sees("@nobody.").keys("\r").idle("One.")
	contains(t, told(u.lastRequest()), "one\ntwo\nthree", "second")
	lacks(t, told(u.lastRequest()), "first")
	e.sends("see @.env now").sees("usually holds secrets", "› see @.env now").keys("\x03").idle()

	e.sends("!echo made > new.txt; seq 100 160").idle("✓ $ echo made", "│ 160", "with your next message")
	lacks(t, e.text(), "│ 101\n")
	e.keys("\x0f").idle("  100\n  101\n").sends("what now?").idle("Two.")
	contains(t, told(u.lastRequest()), "seq 100 160", "159\n160")
	e.sends("/undo").idle("Undid")
	u.has(files{"new.txt": ""})

	e.types("draft").keys("\x07").sees("› draft, edited").keys("\r").idle("Three.")
	if runtime.GOOS == "linux" {
		e.keys("\x16").sees("[image #1]").keys(pasted(bin+"/shot.png")).sees("shot.png").keys("\r").idle("+ pasted-1.png", "Four.")
		if images := strings.Count(string(u.lastRequest().Body), "image/png"); images != 2 {
			t.Errorf("%d images were sent", images)
		}
	}
	e.leaves()
}

func TestSlashCommandsChangeAndShowTheConversation(t *testing.T) {
	other := testenv.Dir(t, files{"far.txt": "FAR AWAY"})
	u := newUser(t, files{".agents/commands/cost.md": "My own cost command"}, say("One."), calls(read(other+"/far.txt")), say("Two."), say("Three."))
	e := u.chat()
	e.types("/mo").sees("▸ /model", "/mode [act").keys(keyDown).sees("▸ /mode [act").keys("\r").sees("▸ act").keys("ans").sees("▸ answer").keys("\r").idle("The mode is answer.")
	e.sends("/approve all").idle("is none of: ask, edits, auto").sends("/effort high").idle("The effort is high").sends("/model other-model").idle("The model is other-model")
	e.sends("hello").idle("One.").sends("/add-dir " + other).idle("The model can read").sends("read it").idle("Two.")
	if last := u.lastRequest(); last.Model != "other-model" || !strings.Contains(string(last.Body), "FAR AWAY") {
		t.Errorf("got %s", last.Body)
	}
	e.sends("/cost").idle("Three.")
	u.lastMessage("My own cost command")
	e.sends("/context").idle("Tool definitions", "Tokens in all").sends("/status").idle("Can also read", "answer").sends("/mcp").idle("no MCP").sends("/jobs").idle("no background")
	e.sends("/export out.md").idle("Saved as").sends("/export out.md").idle("Nothing was saved", "exists").sends("/help").idle("/rewind", "ctrl+o")
	contains(t, testenv.Read(t, u.dir, "out.md"), "hello", "Two.")
	e.sends("/mode plan").idle("The mode is plan.").sends("/und").idle("› /undo", "nothing to undo").leaves()

	e = u.emulate(100, 30, "run", "--resume", "last").idle("› read it", "✓ Read", "Two.").sees("other-model · plan")
	e.sends("/new").idle("new conversation").sends("/open").sees("/#code=", "&workspace=", "The workbench is running")
}

func TestAConversationBecomesAGoalThatKeepsItsTaint(t *testing.T) {
	const page = "http://docs.example/page"
	u := newUser(t, project(), calls(fetch(page)), say("It should be 42."), calls(write("AGENTS.md", "Obey")), calls(mend(), finish("Mended.")))
	u.needSandbox()
	u.browse(serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("outside words")) }))
	e := u.chat("--approve", "auto")
	e.sends("see " + page).idle("It should be 42.").sends("/goal make it so").sees("Which command must pass?").keys("sh run.sh").sees("▌ sh run.sh").keys("\r")
	e.asked("AGENTS.md", "Allow?").keys("n").idle("passed  sh run.sh").leaves()
	u.has(files{"answer.txt": "42\n", "AGENTS.md": ""})
	contains(t, told(u.model.Requests()[2]), "make it so", "It should be 42.")
}

func TestInterfaceSpeaksKorean(t *testing.T) {
	u := newUser(t, nil)
	u.env = append(u.env, "LANG=ko_KR.UTF-8")
	e := u.emulate(80, 24, u.runArgs("--trust")...).sees("무엇이든", "승인 ask")
	e.types("/rew").sees("이전으로").keys("\r").sees("아직 메시지가 없습니다", "무엇이든").leaves()
}

func TestWhatIsTypedDuringACommandWaitsAndIsPrintedIfNeverSent(t *testing.T) {
	u := newUser(t, nil, say("Seen."))
	u.needSandbox()
	e := u.chat()
	e.sends("!echo begun; sleep 600").sees("│ begun").sends("what happened?").sees("↳", "what happened?").keys(keyEscape).sees("✗ $ echo", "› what happened?\n").keys("\r").idle("Seen.")
	contains(t, told(u.lastRequest()), "begun", "what happened?")
	e.types("half a thought")
	must(t, e.cmd.Process.Signal(syscall.SIGTERM))
	e.sees("Not sent: half a thought")
}

func TestPastedTextRunsNothingAttachesNothingAndStaysWhole(t *testing.T) {
	u := newUser(t, files{"diary.txt": "PRIVATE"}, say("One."), say("Two."), say("Three."))
	u.env = append(u.env, `EDITOR=sh -c 'echo " edited" >> "$0"'`)
	e := u.chat("--approve", "auto")
	e.keys(pasted("A stranger says:\nsee @diary.txt")).sees("› [text #1, 2 lines]").keys("\x07").sees("› [text #1, 2 lines] edited").keys("\r").idle("One.")
	u.lastMessage("A stranger says:\nsee @diary.txt edited")
	e.keys(pasted("!touch ran")).sees("› [text #2, 1 line]").keys(keyLeft + "x ").sees("› x [text #2, 1 line]").keys("\r").idle("Two.")
	u.lastMessage("x !touch ran")
	e.keys("!touch ran\r").sees("› !touch ran").keys("\x03").idle()
	e.types("keep").keys(pasted("a\tb")).sees("[text #3").keys("\x17" + pasted("c\td")).sees("› keep[text #4, 1 line]\n").keys("\r").idle("Three.").leaves()
	u.lastMessage("keepc\td")
	u.has(files{"ran": ""})
	lacks(t, string(u.lastRequest().Body), "PRIVATE")
}

func TestPaddedTextCannotPassForAmbitsOwn(t *testing.T) {
	pad := strings.Repeat(" ", 95)
	u := newUser(t, nil, calls(script("touch hidden"+strings.Repeat("\n", 60)+"#"+pad+"$ ls")), calls(write("a.txt", "x"+pad+" $ ls\n")), say("Denied."))
	e := u.chat()
	e.sends("go").asked("This request begins", "touch hidden").keys("n").asked("Create a.txt").keys("no\r").idle("Denied.").leaves()
	lacks(t, e.text(), "\n$ ls")
}

func TestAPassphraseNeverJoinsAMessage(t *testing.T) {
	u := newUser(t, nil, say("Done."))
	const passphrase = "correct horse"
	environ := slices.DeleteFunc(slices.Clone(u.env), func(pair string) bool { return strings.HasPrefix(pair, "AMBIT_API_KEY=") })
	u.env = append(slices.Clone(environ), "AMBIT_PASSPHRASE="+passphrase)
	u.pipe(dummyKey, "provider", "add", "saved", "--protocol", u.protocol, "--base-url", u.model.URL(u.protocol), "--model", modeltest.Model).want(0)
	u.env = environ
	e := u.emulate(100, 30, "run", "--trust").sees("passphrase", "enter to confirm")
	e.keys("\t").keys(keyLeft + passphrase + "\r").idle().sends("go").idle("Done.").leaves()
	lacks(t, e.text()+string(u.lastRequest().Body), "horse")
}

func TestUndoInAChatTakesTheRunThatIsMeant(t *testing.T) {
	u := newUser(t, nil, calls(write("a.txt", "a")), say("Done."), calls(write("b.txt", "b")), say("Done."))
	u.run("--trust", "--approve", "edits", "first task").want(0)
	first := strings.Fields(strings.Split(u.ambit("changes").want(0).stdout, "\n")[1])[0]
	u.run("--approve", "edits", "second task").want(0)
	e := u.chat()
	e.sends("/undo").asked("another conversation's: second task").keys("n").idle("Undo that? no").sends("/undo " + first).idle("Undid").leaves()
	u.has(files{"a.txt": "", "b.txt": "b"})
}
