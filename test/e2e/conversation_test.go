//go:build unix

package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// prompted waits until the editor has the terminal.
func (s *screen) prompted() *screen { s.Helper(); return s.expect("\x1b[?2004h", "> ") }

func (u *user) lastMessage(want string) {
	u.Helper()
	if texts := u.lastRequest().UserTexts; texts[len(texts)-1] != want {
		u.Errorf("the last message is %q, want %q", texts[len(texts)-1], want)
	}
}

func TestConversationHasEditingHistoryAndPaste(t *testing.T) {
	u := newUser(t, nil, say("one"), say("two"), say("three"), say("four"), say("five"))
	s := u.terminal(u.runArgs("--trust")...)

	s.prompted().keys("안녕 wrldd\x7f\x1b[D\x1b[D\x1b[Do\r").expect("Tokens")
	u.lastMessage("안녕 world")
	s.prompted().keys("dropped\x03").expect("^C").keys("fix: \x1b[200~func a() {\r\treturn\r}\x1b[201~").expect("[text #1, 3 lines]").keys(" thanks\r").expect("Tokens")
	u.lastMessage("fix: func a() {\n\treturn\n} thanks")
	s.prompted().keys("\x1b[A\x1b[A!\r").expect("Tokens")
	u.lastMessage("안녕 world!")
	s.prompted().keys("first\\\rsecond\r").expect("Tokens")
	u.lastMessage("first\nsecond")
	s.prompted().keys("\x04").expect("--resume").end(0, 0)
	u.eachRequestExtendsTheLast()

	s = u.terminal(u.runArgs()...)
	s.prompted().keys("\x1b[A\r").expect("Tokens").prompted().keys("/exit\r").end(0, 0)
	u.lastMessage("first\nsecond")
}

func TestConversationOutlivesCtrlCAndCanUndo(t *testing.T) {
	u := newUser(t, nil, turn{Text: "thinking aloud", Hang: true}, calls(write("a.txt", "x")), calls(write("b.txt", "y")), say("done"))
	s := u.terminal(u.runArgs("--trust")...)
	s.prompted().keys("start\r").expect("aloud").keys("\x03").expect("Interrupted")
	s.prompted().keys("write\r").expect("Allow?").keys("\x03").expect("Interrupted")
	s.prompted().keys("again\r").answer("y").expect("Tokens")
	u.has(files{"a.txt": "", "b.txt": "y"})
	s.prompted().keys("/und\r").expect("Did you mean /undo?")
	s.prompted().keys("/undo\r").expect("Undid").prompted().keys("\x03").end(0, 2)
	u.has(files{"b.txt": ""})
}

func TestSlowPipeIsWaitedForAndSaidSo(t *testing.T) {
	u := newUser(t, nil, say("done"))
	source, sink, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer source.Close()
	s := u.terminalReading(source, u.runArgs("--trust", "explain")...).expect("Waiting for piped input")
	if _, err := sink.WriteString("\xff\xfel\x00a\x00t\x00e\x00"); err != nil {
		t.Fatal(err)
	}
	sink.Close()
	s.end(0, 0)
	if !slices.ContainsFunc(u.lastRequest().UserTexts, func(text string) bool { return strings.Contains(text, "\nlate\n") }) {
		t.Errorf("got %q", u.lastRequest().UserTexts)
	}
}

func TestBadCommandLinesAreUsageErrorsThatNameTheCause(t *testing.T) {
	u := newUser(t, nil)
	for want, arguments := range map[string][]string{
		"unknown flag":                 {"run", "--nope", "x"},
		"ask|edits|auto":               {"run", "--approve", "all", "x"},
		"unknown command":              {"provider", "nope"},
		"ambit provider add anthropic": {"run", "x"},
		"ambit models --provider chat": {"run", "--provider", "chat", "--base-url", u.model.URL("chat"), "x"},
		"there is no prompt":           u.runArgs(),
		"--max-steps":                  u.runArgs("--max-steps", "0", "x"),
		"none of these forms":          u.runArgs("--allow", "everything", "x"),
		"missing-folder":               u.runArgs("--workspace", "missing-folder", "x"),
		"missing.png":                  u.runArgs("--attach", "missing.png", "x"),
		"no conversation":              u.runArgs("--resume", "last", "x"),
		"https":                        u.runArgs("--base-url", "http://example.invalid/v1", "x"),
	} {
		u.ambit(arguments...).want(2, want)
	}
	u.pipe(strings.Repeat("x", 2<<20), u.runArgs("x")...).want(2, "1 MB")
	u.pipe("\x00\x01\x02", u.runArgs("x")...).want(2, "neither text")
}
