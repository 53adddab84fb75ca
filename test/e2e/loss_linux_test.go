package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"ambit/internal/change"
)

func TestATerminalAsksBeforeARunningCommandDestroysWhatCannotBeSaved(t *testing.T) {
	u := newUser(t, files{"huge": ""}, calls(script("echo x > huge")), say("Kept."), calls(script("echo y > huge")), say("Replaced."))
	u.needSandbox()
	if err := os.Truncate(filepath.Join(u.dir, "huge"), change.DefaultQuota+1); err != nil {
		t.Fatal(err)
	}
	asks := u.runArgs("--trust", "--approve", "auto", "go")
	u.terminal(asks...).expect("Undo cannot save huge", "lost for good", "Allow?").keys("r my only copy\r").end(0, 1)
	u.results("The user says: my only copy")
	u.terminal(asks...).expect("Allow?").keys("y\r").end(0, 1)
	u.has(files{"huge": "y\n"})
}
