//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"ambit/internal/testenv"
)

const settingsFile = ".claude/settings.json"

func denying(entries ...string) string { return encode(args{"permissions": args{"deny": entries}}) }

func (u *user) everythingSent() string { return string(u.lastRequest().Body) }

func TestADeniedPathIsKeptFromEveryTool(t *testing.T) {
	u := newUser(t, files{settingsFile: denying("Read(./private/**)", "Read(*.ledger)", "Read(./.env)"), "private/plan.txt": "needle-one\n", "open.txt": "needle-open\n", "AGENTS.md": "@private/plan.txt\n"},
		calls(read("private/plan.txt"), read("link"), call("search", args{"pattern": "needle"}), call("list_files", args{}), call("git_status", args{}), call("git_diff", args{})),
		calls(call("move_file", args{"from": "deep", "to": "moved"})),
		calls(script("cat private/* deep/*/* link open.txt .env; echo x > deep/er/a.ledger")),
		say("done"))
	u.needSandbox()
	testenv.Write(t, u.dir, files{".env": "PORT=4817\n", "private/plan.txt": "needle-two\n", "private/unlisted.txt": "x", "deep/er/a.ledger": "needle-three\n"})
	if err := os.Symlink("private/plan.txt", filepath.Join(u.dir, "link")); err != nil {
		t.Fatal(err)
	}
	u.ambit("trust", "--approve", "auto").want(0)
	u.ambit("trust", "grant", "file:private").want(0)
	u.run("--attach", "link", "look").want(2, "off limits under the rule Read(./private/**)")
	u.run("go").want(0)
	u.results("off limits", "off limits", "needle-open", "open.txt", "link", "", "cannot be moved", "hidden from commands by the rule")
	lacks(t, u.everythingSent(), "needle-one", "needle-two", "needle-three", "unlisted.txt", "PORT=4817")
	u.has(files{"deep/er/a.ledger": "needle-three\n"})
}

func TestADeniedCommandBeatsEveryAllowAndOutlastsARetry(t *testing.T) {
	u := newUser(t, nil, refused(), calls(script("true && env touch a")), calls(argv("mkdir", "b")), say("done"))
	u.ambit("trust", "--approve", "auto", "--sandbox", "off").want(0)
	u.ambit("rules", "add", "run-prefix:touch", "run-prefix:mkdir").want(0)
	u.ambit("rules", "deny", "run-prefix:mkdir").want(0)
	u.run("--deny", "run-prefix:touch", "go").want(1)
	u.run("--resume", "last").want(0)
	u.results("Denied by the rule deny:run-prefix:touch", "Denied by the rule deny:run-prefix:mkdir")
	u.has(files{"a": ""})
	u.ambit("trust", "revoke").want(0)
	listed := u.ambit("rules").want(0, "deny:run-prefix:mkdir")
	lacks(t, listed.stdout, "touch")
}

func TestAModelCannotLiftTheRulesOfAFile(t *testing.T) {
	settings := denying("Edit(/db/**)")
	u := newUser(t, files{settingsFile: settings, "db/1.sql": "kept"},
		calls(call("delete_file", args{"path": settingsFile})), calls(script("rm -r .claude; mv .claude x; echo x > db/1.sql")), calls(write("db/2.sql", "x")), say("done"))
	u.needSandbox()
	u.run("--trust", "--approve", "auto", "go").want(4)
	u.results("needs the user's approval", "read-only to commands under the rule", "off limits")
	u.has(files{settingsFile: settings, "db/1.sql": "kept", "db/2.sql": ""})
}

func TestRulesThatCannotBeFollowedAreNamedAndFailClosed(t *testing.T) {
	for name, c := range map[string]struct{ settings, notice string }{
		"a broken file":     {`{"permissions": {"deny": ["Read(a)" "Read(b)"]}}`, "so every tool asks"},
		"a list of objects": {`{"permissions": {"deny": [{"tool": "Read"}]}}`, "lists of strings"},
		"a negation":        {denying("Read(!a)", "Frobnicate"), `Ambit has no tool "Frobnicate"`},
		"an ask rule":       {"\ufeff{\r\n// ours\r\n\"permissions\": {\"ask\": [\"Read(notes.txt)\",], \"allow\": [\"Read\"]}}", "Denied"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, files{".claude/settings.local.json": c.settings, "notes.txt": "needle"}, calls(read("notes.txt")), say("done"))
			u.run("--trust", "go").want(4, c.notice)
			lacks(t, u.everythingSent(), "needle")
		})
	}
}

func TestAChangedGuardBlocksUntilItIsReviewed(t *testing.T) {
	u := newUser(t, files{".assistant/hooks.json": hookFile(files{"PreToolUse write_file": "sh tools/guard.sh"}), "tools/guard.sh": "exit 0\n"},
		calls(script("echo true > tools/guard.sh")), calls(write("a.txt", "x")), say("1"),
		calls(write("a.txt", "x")), say("2"),
		calls(write("b.txt", "x")), say("3"))
	u.trustHooks()
	for range 2 {
		u.run("go").want(0, "has changed since you trusted it")
		contains(t, u.everythingSent(), "blocked until the user has reviewed it")
	}
	u.ambit("hooks", "decline", u.hookHashes()[0]).want(0)
	u.run("go").want(0)
	u.has(files{"a.txt": "", "b.txt": "x"})
}

func savedDenialHolds(s *scene) {
	s.trust("edits")
	s.model.Add(calls(write("before.txt", "x")), s.after("rules deny edit:*.txt", calls(write("after.txt", "x"))), done())
	s.send(message{text: "go"})
	s.has(files{"before.txt": "x", "after.txt": ""})
	s.results("before.txt", "Denied")
	neverAsked(s)
}

func fileDenialHolds(s *scene) {
	testenv.Write(s, s.dir, files{settingsFile: denying("Read(plan.txt)"), "plan.txt": "needle"})
	s.model.Add(calls(call("delegate", args{"agent": "explorer", "task": "look"})), calls(read("plan.txt")), say("nothing"), calls(read("plan.txt")), done())
	s.send(message{text: "go"})
	s.results("nothing", "off limits")
	lacks(s.T, s.sent(), "needle")
}

func TestACommandDoesNotCommitADeniedFileAsEmpty(t *testing.T) {
	u := newUser(t, files{"private/plan.txt": "needle\n", "pay.ledger": "needle\n", "open.txt": "old\n"},
		calls(script("echo new > open.txt; git add -A && git -c user.name=a -c user.email=a@example.com commit -qm one && git show --stat")),
		calls(script("git reset -q --hard && git status --short && echo clean")), say("done"))
	u.needSandbox()
	u.run("--trust", "--approve", "auto", "--deny", "read:private", "--deny", "read:*.ledger", "go").want(0)
	u.results("1 file changed", "clean")
	lacks(t, u.lastRequest().Results[1].Text, "ledger", "private")
	u.has(files{"private/plan.txt": "needle\n", "pay.ledger": "needle\n"})
	contains(t, testenv.Git(t, u.dir, "ls-files", "-v"), "H pay.ledger", "H private/plan.txt")
}
