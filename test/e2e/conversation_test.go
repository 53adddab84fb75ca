//go:build unix

package e2e

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// dumbTerminal starts a conversation at one that cannot move its cursor.
func (u *user) dumbTerminal(arguments ...string) *screen {
	u.Helper()
	u.env = append(u.env, "TERM=dumb")
	return u.terminal(u.runArgs(arguments...)...)
}

// prompted waits for the prompt of a dumbTerminal.
func (s *screen) prompted() *screen { s.Helper(); return s.expect("\n> ") }

func (u *user) lastMessage(want string) {
	u.Helper()
	if texts := u.lastRequest().UserTexts; texts[len(texts)-1] != want {
		u.Errorf("the last message is %q, want %q", texts[len(texts)-1], want)
	}
}

func TestDumbTerminalGetsPlainTextAndAPasteIsOneMessage(t *testing.T) {
	u := newUser(t, nil, say("**one**"), say("two"))
	s := u.dumbTerminal("--trust")
	s.prompted().keys("!func a() {\r\treturn\r}\r").expect("**one**", "Tokens")
	u.lastMessage("!func a() {\n\treturn\n}")
	s.prompted().keys("first\\\r").expect("first\\\r\n  ").keys("second\r").expect("Tokens")
	u.lastMessage("first\nsecond")
	s.prompted().keys("\x04").expect("--resume").end(0, 0)
	lacks(t, s.shown, "\x1b")
	u.eachRequestExtendsTheLast()
}

func TestNoColorKeepsPlainOutputWithTheComposer(t *testing.T) {
	u := newUser(t, nil, calls(write("a.txt", "x")), say("**one**"), say("two"))
	u.env = append(u.env, "NO_COLOR=1")
	e := u.emulate(100, 30, u.runArgs("--trust")...).sees("› Ask anything")
	e.sends("write").sees("> write", "Allow?").keys("y\r").sees("**one**", "› Ask anything")
	e.keys(keyUp).sees("**one**", "› write").keys("!\r").sees("two", "› Ask anything").leaves()
	u.lastMessage("write!")
	if raw, _ := e.written(); regexp.MustCompile(`\x1b\[([\d;]*;)?[349]\d[;m]`).MatchString(raw) {
		t.Errorf("it has colours: %q", raw)
	}
}

func TestConversationOutlivesCtrlCAndCanUndo(t *testing.T) {
	u := newUser(t, nil, turn{Text: "thinking aloud", Hang: true}, calls(write("a.txt", "x")), calls(write("b.txt", "y")), say("done"))
	s := u.dumbTerminal("--trust")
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
