package change

import (
	"os"
	"path/filepath"
	"testing"

	"ambit/internal/change/blob"
)

func withUncoveredFiles(t *testing.T) *fixture {
	f := plain(t, map[string]string{
		".gitignore": "data/\nnode_modules/\nenv/\n", "data/set/rows": "rows", "data/other": "other", "dump": "", "a": "a",
		"node_modules/lib/index.js": "1", "env/pyvenv.cfg": "", "env/bin/tool": "1",
	})
	must(t, os.Truncate(filepath.Join(f.work, "dump"), blob.MaxSize+1))
	return f
}

func TestUndoLeavesNewFilesIfTheRunDestroyedWhatItCannotRestore(t *testing.T) {
	t.Parallel()
	for script, destroyed := range map[string]string{"rm dump": "dump", ": > dump": "dump", "rm -r data": "data/", "rm data/set/rows": "data/"} {
		f := withUncoveredFiles(t)
		f.edit("r", "written", "by a tool")
		f.command("r", "mkdir out; echo packed > out/archive; mv a b")
		f.command("r", script)
		report := f.undo(Selection{})
		equal(t, script+": restored", report.Restored, []string{"a", "b", "written"})
		mentions(t, report.Notes, "Not removed: out/archive. Undo cannot bring back "+destroyed+",")
		equal(t, "archive", f.read("out/archive"), "packed\n")
		equal(t, "removed by name", f.undo(Selection{Paths: []string{"out/archive"}}).Restored, []string{"out/archive"})
		f.shell("test ! -e out")
	}
}

func TestUndoRemovesNewFilesIfNothingWasDestroyed(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"rm -r node_modules env", "echo more >> dump; echo 1 > data/other; echo 1 > data/new", "mv dump moved; mv data/set data/renamed"} {
		f := withUncoveredFiles(t)
		f.command("r", "echo 1 > made; "+script)
		equal(t, script+": restored", f.undo(Selection{}).Restored, []string{"made"})
	}
}
