package automation

import (
	"crypto/sha256"
	"path/filepath"
	"testing"
	"time"

	"ambit/internal/automation/watch"
	"ambit/internal/change"
	"ambit/internal/change/swap"
	"ambit/internal/store"
)

// The journal's part in this is tested with real edits and commands, in package server.
func TestChangeIsARunsOwnOnlyIfNobodyElseCanHaveMadeIt(t *testing.T) {
	t.Parallel()
	dir, start := t.TempDir(), time.Now()
	stamp := func(text string) *store.FileStamp {
		return &store.FileStamp{Size: int64(len(text)), Sum: sha256.Sum256([]byte(text))}
	}
	old := swap.State{Kind: swap.File, Size: 3, Sum: sha256.Sum256([]byte("old"))}
	large := &store.FileStamp{Size: 1 << 30}
	run := store.AutomationRun{Workspace: filepath.Join(dir, "sub"), Started: start, Ended: start.Add(9 * time.Second)}
	run.Work.Unrecorded = []store.TimeSpan{{From: start.Add(4 * time.Second), To: start.Add(6 * time.Second)}}
	run.Work.Idle = []store.TimeSpan{{From: start.Add(7 * time.Second), To: run.Ended}}
	for name, c := range map[string]struct {
		path          string
		before, after *store.FileStamp
		second        time.Duration
		written       *change.Written
		want          string
	}{
		"edited":                         {"sub/a", stamp("old"), stamp("new"), 1, &change.Written{Before: old}, "runs"},
		"dropped, then edited":           {"sub/a", nil, stamp("new"), 1, &change.Written{Before: old}, "others"},
		"saved, then edited":             {"sub/a", stamp("odd"), stamp("new"), 1, &change.Written{Before: old}, "others"},
		"deleted, then dropped again":    {"sub/a", stamp("old"), stamp("old"), 1, &change.Written{Before: old, Overwritten: true}, "others"},
		"found by a scan":                {"sub/a", nil, stamp("new"), 1, &change.Written{Unsure: true}, "unclear"},
		"changed without a record":       {"sub/a", stamp("old"), stamp("new"), 1, &change.Written{Uncovered: true}, "unclear"},
		"that, and saved after the run":  {"sub/a", nil, stamp("new"), 10, &change.Written{Uncovered: true}, "others"},
		"touched while the run waited":   {"sub/a", stamp("old"), stamp("old"), 8, nil, "others"},
		"large and saved while it did":   {"sub/a", large, large, 8, nil, "others"},
		"dropped during the run":         {"sub/a", nil, stamp("new"), 1, nil, "others"},
		"saved at the same size":         {"sub/a", stamp("old"), stamp("new"), 1, nil, "others"},
		"touched during the run":         {"sub/a", stamp("old"), stamp("old"), 1, nil, "touched"},
		"touched after it":               {"sub/a", stamp("old"), stamp("old"), 10, nil, "others"},
		"large and of the same size":     {"sub/a", large, large, 1, nil, "unclear"},
		"dropped during an MCP call":     {"sub/a", nil, stamp("new"), 5, nil, "unclear"},
		"dropped beside the run's reach": {"subway/a", nil, stamp("new"), 5, nil, "others"},
	} {
		written := map[string]change.Written{}
		if c.written != nil {
			written[c.path] = *c.written
		}
		var by authors
		seen := watch.Change{Path: c.path, Before: c.before, After: c.after, Modified: start.Add(c.second * time.Second)}
		names := map[*[]watch.Change]string{&by.runs: "runs", &by.others: "others", &by.unclear: "unclear", &by.touched: "touched"}
		if got := names[by.listFor(seen, written, []store.AutomationRun{run}, dir)]; got != c.want {
			t.Errorf("%s: it counts as %s, want %s", name, got, c.want)
		}
	}
}
