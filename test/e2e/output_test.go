//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestALongLogShowsItsFailureAndIsKeptForTheConversation(t *testing.T) {
	const token = "ghp_" + "k7Tq92LmZx41vBk7Tq92LmZx41vBk7Tq92Lm"
	u := newUser(t, files{"token.txt": token, "test.sh": `for i in $(seq 6000); do
		if [ $i = 3000 ]; then echo "FAIL sum: got 5 with $(cat token.txt)"; else echo "PASS handles_error_$i"; fi; done; exit 1`},
		calls(script("sh test.sh")), calls(script("echo forged > /kept/1; cat /kept/1")), say("done"))
	if ran := u.run("--trust", "--approve", "auto", "go").want(0, "FAIL sum"); len(ran.stderr) > 5000 {
		t.Errorf("the terminal got %d bytes", len(ran.stderr))
	}
	u.results("[… lines 1-2999]\nFAIL sum: got 5 with [REDACTED", "Use read_file or search")
	if told := u.lastRequest().Results[0].Text; len(told) > 400 || !strings.Contains(told, "6000 lines are kept as /kept/1") {
		t.Errorf("the model was told %s", told)
	}
	stored, _ := filepath.Glob(filepath.Join(u.home, "kept", "*", "1"))
	if content, _ := os.ReadFile(stored[0]); strings.Count(string(content), "\n") != 6000 || strings.Contains(string(content), token) {
		t.Errorf("%d bytes are kept", len(content))
	}

	u.model.Add(calls(call("read_file", args{"path": "/kept/1", "offset": 3001, "limit": 1}), call("search", args{"path": "/kept/1", "pattern": "_77$"})), say("done"))
	u.ambit("run", "--resume", "last", "read on").want(0)
	u.results("FAIL", "read_file", "3001\tPASS handles_error_3001", "/kept/1:77:")
	u.model.Add(calls(read("/kept/1")), say("done"))
	u.run("another conversation").want(0)
	u.results("not kept")
}

func TestWhatACommandSavesInItsTemporaryFolderCanBeRead(t *testing.T) {
	for _, level := range []string{"full", "off"} {
		t.Run(level, func(t *testing.T) {
			u := newUser(t, nil, calls(script(`echo saved > "$TMPDIR/note.txt"`)), calls(read("$TMPDIR/note.txt")), say("done"))
			u.run("--trust", "--approve", "auto", "--sandbox", level, "go").want(0)
			u.results("exit 0", "1\tsaved")
		})
	}
}

func TestTheRunsOwnCommandDoesNotMakeItsEditStaleAfterAResume(t *testing.T) {
	u := newUser(t, files{"a.txt": "x = old + 1\n"}, calls(read("a.txt")), calls(script("echo 'x = old + 2' > a.txt")), say("done"),
		calls(edit("a.txt", "old", "new")), say("done"))
	u.run("--trust", "--approve", "auto", "go").want(0)
	u.ambit("run", "--resume", "last", "--approve", "auto", "go on").want(0)
	u.has(files{"a.txt": "x = new + 2\n"})
}
