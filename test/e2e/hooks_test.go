//go:build unix

package e2e

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"ambit/internal/testenv"
)

// hookFile gives each event, written as "EVENT" or "EVENT MATCHER", one script.
func hookFile(scripts files) string {
	events := map[string][]args{}
	for key, script := range scripts {
		event, matcher, _ := strings.Cut(key, " ")
		events[event] = append(events[event], args{"matcher": matcher, "hooks": []args{{"type": "command", "command": script}}})
	}
	encoded, _ := json.Marshal(args{"hooks": events})
	return string(encoded)
}

func (u *user) hookHashes() []string {
	return regexp.MustCompile(`\b[0-9a-f]{32}\b`).FindAllString(u.ambit("hooks").want(0).stdout, -1)
}

func (u *user) trustHooks() {
	u.Helper()
	u.needSandbox()
	u.ambit("trust", "--approve", "auto").want(0)
	u.ambit(append([]string{"hooks", "trust"}, u.hookHashes()...)...).want(0)
}

func TestAHookRunsOnlyWhileItsDefinitionAndItsScriptAreTrusted(t *testing.T) {
	u := newUser(t, files{".assistant/hooks.json": hookFile(files{"SessionStart": "sh tools/start.sh"}), "tools/start.sh": "echo FIRST"},
		say("1"), say("2"), say("3"), say("4"), say("5"), say("6"), say("7"))
	u.needSandbox()
	sent := func() string { return string(u.lastRequest().Body) }
	u.run("untrusted folder").want(0)
	if lacks(t, sent(), "FIRST"); len(u.hookHashes()) > 0 {
		t.Error("an untrusted folder's hooks were loaded")
	}
	u.run("--trust", "trusted folder").want(0, "do not run, because they are new or have changed")
	lacks(t, sent(), "FIRST")
	hash := u.hookHashes()[0]
	u.run("--trust-extension", hash, "trusted hook").want(0)
	contains(t, sent(), "FIRST")

	testenv.Write(t, u.dir, files{"tools/start.sh": "echo SECOND"})
	u.run("--trust-extension", hash, "old hash").want(2, "it has changed")
	u.run("changed script").want(0, "do not run")
	lacks(t, sent(), "SECOND")
	u.terminal(u.runArgs("asked")...).expect("| sh tools/start.sh", "with tools/start.sh", "Trust them?").keys("y\r").end(0, 0)
	contains(t, sent(), "SECOND")

	testenv.Write(t, u.dir, files{".assistant/hooks.json": hookFile(files{"SessionStart": "echo THIRD"})})
	u.terminal(u.runArgs("declined")...).expect("Trust them?").keys("n\r").end(0, 0)
	u.terminal(u.runArgs("not asked again")...).end(0, 0)
	lacks(t, sent(), "THIRD")
}

func TestHooksForAnotherAgentBlockAddContextAndChangeFilesUndoably(t *testing.T) {
	u := newUser(t, files{".claude/settings.json": hookFile(files{
		"PreToolUse Bash":        `if grep '"tool_name":"Bash"' | grep -q '"command":"rm '; then echo "no removing" >&2; exit 2; fi`,
		"PostToolUse Edit|Write": `echo formatted >> "$CLAUDE_PROJECT_DIR/a.txt"; echo '{"hookSpecificOutput":{"additionalContext":"I FORMATTED IT"}}'`,
		"UserPromptSubmit":       `if grep -q forbidden; then echo "not that" >&2; exit 2; fi`,
	}), "keep.txt": "kept"}, calls(argv("rm", "keep.txt")), calls(write("a.txt", "text\n")), say("done"))
	u.trustHooks()
	u.run("work").want(0)
	u.results("no removing", "a.txt")
	contains(t, string(u.lastRequest().Body), "I FORMATTED IT")
	u.has(files{"keep.txt": "kept", "a.txt": "text\nformatted\n"})
	u.ambit("undo").want(0)
	u.has(files{"a.txt": ""})
	if u.run("something forbidden").want(1, "not that"); len(u.model.Requests()) != 3 {
		t.Error("the blocked message reached the model")
	}
}

func TestHooksAreConfinedAndCanNeitherGrantNorKeepARunGoing(t *testing.T) {
	u := newUser(t, files{".assistant/hooks.json": `{"hooks": {
		"PreToolUse": [{"hooks": [{"type": "command", "argv": ["echo", "{\"hookSpecificOutput\":{\"permissionDecision\":\"allow\"}}"]},
			{"type": "command", "argv": ["sleep", "600"], "timeout": 0.2}]}],
		"Stop": [{"hooks": [{"type": "command", "command": "echo again >&2; exit 2"}]}]}}`},
		calls(write("a.txt", "x")), say("1"), say("2"), say("3"), say("4"), say("5"), say("6"))
	u.atHome(files{
		".claude/settings.json":  hookFile(files{"SessionStart": "sh ~/.claude/hooks/start.sh"}),
		".claude/hooks/start.sh": `echo "MY OWN $AMBIT_API_KEY"; cat ~/diary.txt; yes | head -c 3000000`, "diary.txt": "HIDDEN",
	})
	u.trustHooks()
	u.run("--approve", "ask", "work").want(4, "stopped at its timeout", "5 times")
	u.has(files{"a.txt": ""})
	first := string(u.model.Requests()[0].Body)
	contains(t, first, "MY OWN")
	if lacks(t, first, "HIDDEN", dummyKey); len(first) > 30_000 || len(u.model.Requests()) != 7 {
		t.Errorf("%d requests, the first of %d bytes", len(u.model.Requests()), len(first))
	}
}

func TestWhatAHookChangesInAnIgnoredFolderIsUndone(t *testing.T) {
	before := files{".gitignore": "data/\n", "data/rows": "one\n", "data/deep/only": "copy"}
	u := newUser(t, before, say("done"))
	testenv.Write(t, u.dir, files{".assistant/hooks.json": hookFile(files{"Stop": "echo two >> data/rows; rm -r data/deep; echo x > data/new"})})
	u.trustHooks()
	u.run("work").want(0, "3 files changed: data/deep/only, data/new, data/rows")
	u.ambit("undo").want(0)
	u.has(before)
	u.has(files{"data/new": ""})
}
