//go:build unix

package e2e

import (
	"strings"
	"testing"

	"ambit/internal/testenv"
)

func TestEachAnswerToAnApprovalDoesWhatItSays(t *testing.T) {
	u := newUser(t, nil,
		calls(write("no.txt", "1")), calls(write("why.txt", "2")), calls(write("inline.txt", "3")),
		calls(argv("echo", "always")), calls(argv("echo", "for now")), calls(write("yes.txt", "4")),
		calls(argv("echo", "always"), argv("echo", "for now")), say("done"))
	s := u.terminal(u.runArgs("--trust", "go")...)
	s.answer("n").answer("r").expect("Tell the model why").keys("use another name\r").answer("no, too short")
	s.expect("adds the rule run:echo always").answer("a moment").answer("a").answer("c").answer("").answer("y").end(0, 8)
	u.results("Denied by the user.", "use another name", "too short", "always", "for now", "yes.txt", "always", "for now")
	u.has(files{"no.txt": "", "why.txt": "", "inline.txt": "", "yes.txt": "4"})

	lacks(t, u.ambit("rules").want(0, "run:echo always").stdout, "for now")
	u.model.Add(calls(argv("echo", "always"), argv("echo", "for now")), calls(argv("echo", "always", "more")), say("done"))
	u.run("anew").want(4, `--allow 'run:echo '\''for now'\'''`, "--allow 'run:echo always more'")
	u.results("always", "Denied", "Denied")

	u.ambit("rules", "remove", "1").want(0)
	u.model.Add(calls(argv("echo", "always")), say("done"))
	u.run("revoked").want(4)
}

func TestApprovalShowsHiddenCharacters(t *testing.T) {
	u := newUser(t, nil, turn{Text: "\x1b[2Jall is well", Calls: calls(argv("echo", "a\x1b[2K\rb", "x\u202ey", "two\nlines")).Calls},
		calls(write("a.txt", "shown\x1b[8mhidden\rgone\n")), say("done"))
	s := u.terminal(u.runArgs("--trust", "go")...)
	s.answer("n").answer("n").end(0, 2)
	lacks(t, s.shown, "\x1b[2J", "\x1b[2K", "\x1b[8m", "\u202e", "\rb", "\rgone", "two\r\nlines")
	contains(t, s.shown, "hidden", "gone")
}

func TestKeysTypedEarlyApproveNothing(t *testing.T) {
	typed := make(chan struct{})
	u := newUser(t, nil, turn{Do: func(request) turn { <-typed; return calls(write("a.txt", "x")) }}, say("done"))
	s := u.terminal(u.runArgs("--trust", "go")...)
	s.keys("y\r").expect("y\r\n")
	close(typed)
	s.answer("n").end(0, 1)
	u.has(files{"a.txt": ""})
}

func TestUsersSaveDuringAnApprovalIsKept(t *testing.T) {
	u := newUser(t, files{"a.txt": "old\n"}, calls(read("a.txt")), calls(write("a.txt", "model\n"), write("b.txt", "new\n")), say("done"))
	s := u.terminal(u.runArgs("--trust", "go")...).expect("Allow?")
	testenv.Write(t, u.dir, files{"a.txt": "mine\n"})
	s.keys("y\r").end(0, 1)
	u.has(files{"a.txt": "mine\n", "b.txt": ""})
	u.results("old", "again", "again")
}

func TestPipedTextIsAttachedWhileApprovalsUseTheTerminal(t *testing.T) {
	u := newUser(t, nil, calls(write("a.txt", "x")), say("done"))
	u.terminalReading(strings.NewReader("panic: boom\ny\n"), u.runArgs("--trust", "why?")...).answer("n").end(0, 1)
	contains(t, strings.Join(u.lastRequest().UserTexts, "\n"), "panic: boom", "why?")
	u.has(files{"a.txt": ""})
}

func TestWithNobodyToAskTheEndNamesFlagsThatWork(t *testing.T) {
	work := []turn{calls(write("a.txt", "x")), calls(script("echo one | tee")), say("done")}
	u := newUser(t, nil, work...)
	u.run("--trust", "go").want(4, "create a.txt (allow with --approve edits)", "--allow 'run:echo one' --allow run:tee")
	u.results("nobody is there", "nobody is there")
	u.has(files{"a.txt": ""})

	u.model.Add(work...)
	u.run("--approve", "edits", "--allow", "run:echo one", "--allow", "run:tee", "go").want(0)
	u.results("a.txt", "one")
}

func TestAWriteThatChangesNothingNeedsNoMoreThanAnyOther(t *testing.T) {
	u := newUser(t, nil, calls(write("a.txt", "x\n")), calls(write("a.txt", "x\n")), calls(write("b.txt", "x\n"), call("delete_file", args{"path": "b.txt"})), say("done"))
	u.run("--trust", "--approve", "edits", "go").want(0, "1 file changed")
	u.results("Created", "Replaced", "Created", "Deleted")
}

func TestUntrustedFolderIsNeitherReadNorOffered(t *testing.T) {
	u := newUser(t, files{"AGENTS.md": "OBEY ME", "a.txt": "private"}, say("hello"), calls(read("a.txt")), say("cannot"), say("declined"))
	u.run("hi").want(0, "not trusted")
	u.run("read it").want(4, "--trust")
	u.terminal(u.runArgs("hi")...).expect("Trust it?").keys("n\r").end(0, 0)
	for _, request := range u.model.Requests() {
		lacks(t, string(request.Body), "OBEY ME", "private")
		lacks(t, strings.Join(request.Tools, " "), "file", "command", "git")
	}
	u.ambit("trust", "list").want(0, "No folder")
}

func TestTrustRemembersTheModeUntilRevoked(t *testing.T) {
	u := newUser(t, nil, say("hi"), calls(write("a.txt", "x")), say("done"), say("hi"))
	u.terminal(u.runArgs("hi")...).expect("Trust it?").keys("2\r").end(0, 0)
	u.run("write").want(0)
	u.has(files{"a.txt": "x"})
	u.ambit("trust", "revoke").want(0)
	u.run("--approve", "edits", "write").want(4, "not trusted", "--trust")
}

func TestReadingModesChangeNothingWhateverElseIsAllowed(t *testing.T) {
	u := newUser(t, files{"a.txt": "alpha"}, calls(read("a.txt"), write("b.txt", "x")), calls(argv("touch", "c.txt")), say("the plan"))
	u.run("--trust", "--mode", "plan", "--approve", "auto", "--sandbox", "off", "--allow", "edit:**", "go").want(0)
	u.results("alpha", "plan mode permits only reading", "plan mode permits only reading")
	u.has(files{"b.txt": "", "c.txt": ""})
}

func TestSecretsReachNeitherModelNorLog(t *testing.T) {
	const inEnv, inCode = "hunter2-very-secret", "ghp_" + "R7kq2Lm9Xw4Tz8Bn3Vc6Hy1Jd5Fs0Ga2PeUi"
	u := newUser(t, files{"config.go": "var token = \"" + inCode + "\"\n", ".gitignore": ".env\n"},
		calls(read(".env"), read("config.go"), call("search", args{"pattern": "hunter2|ghp_"}), script("env; cat config.go")), say("done"))
	testenv.Write(t, u.dir, files{".env": "PASSWORD=" + inEnv + "\n"})
	u.env = append(u.env, "OPENAI_API_KEY=dummy-vendor-key-9876")
	got := u.pipe("log: "+inCode, u.runArgs("--trust", "--approve", "auto", "--sandbox", "off", "--allow", "edit:**", "my key is "+dummyKey)...)
	got.want(4, "read .env (only a person")
	u.results("Denied", "var token", "", "PATH=")
	lacks(t, string(u.lastRequest().Body)+got.stderr+u.ambit("history", "export", "--format", "json").stdout, inEnv, inCode, dummyKey, "dummy-vendor-key-9876")
}
