package automation

import (
	"path/filepath"
	"testing"
	"time"

	"ambit/internal/automation/watch"
	"ambit/internal/store"
)

func TestRunsChangeIsKnownFromAFolderAroundOrInsideItsOwn(t *testing.T) {
	t.Parallel()
	top, now := t.TempDir(), time.Now()
	for _, c := range []struct {
		ranIn, changed, watched, seen string
		own                           bool
	}{
		{".", "sub/a", ".", "sub/a", true},
		{".", "sub/a", "sub", "a", true},
		{"sub", "a", ".", "sub/a", true},
		{"sub", "a", ".", "a", false},
		{"sub", "", ".", "sub/b", true},
		{"sub", "", "subway", "b", false},
	} {
		run := store.AutomationRun{Workspace: filepath.Join(top, c.ranIn), Started: now.Add(-time.Second), Ended: now.Add(time.Second)}
		run.Work.Changed, run.Work.ChangesUnknown = []string{c.changed}, c.changed == ""
		dir := filepath.Join(top, c.watched)
		if madeByRun(run, dir, watch.Change{Path: c.seen, Seen: now, Modified: now}) != c.own || c.own && !overlap(run.Workspace, dir) {
			t.Errorf("%+v", c)
		}
	}
}
