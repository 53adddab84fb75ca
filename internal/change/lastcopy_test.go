package change

import "testing"

func withUncoveredFiles(t *testing.T) *fixture {
	f := plain(t, map[string]string{
		".gitignore": "data/\nnode_modules/\nenv/\n", "a": "a", "node_modules/lib/index.js": "1", "env/pyvenv.cfg": "", "env/bin/tool": "1",
	}).withSmallQuota()
	f.writeSparse("dump", 2*testQuota)
	f.writeSparse("data/set/rows", 2*testQuota)
	return f
}

func TestUndoLeavesNewFilesIfTheRunDestroyedWhatItCannotRestore(t *testing.T) {
	t.Parallel()
	for script, destroyed := range map[string]string{"rm dump": "dump", ": > dump": "dump", "rm data/set/rows": "data/set/rows"} {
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
	for _, script := range []string{"rm -r node_modules env", "echo more >> dump", "mv dump moved; mv data/set data/renamed"} {
		f := withUncoveredFiles(t)
		f.command("r", "echo 1 > made; "+script)
		f.undo(Selection{})
		f.shell("test ! -e made; test -s dump; test -s data/set/rows")
	}
}
