package change

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"ambit/internal/testenv"
)

func TestACommandsChangesAreShownAndUndone(t *testing.T) {
	eachWay(t, func(t *testing.T, open func(testing.TB, map[string]string) *fixture) {
		f := open(t, map[string]string{".gitignore": "*.log\n", "clean": "1\n", "dirty": "1\n", "src/a": "a\n", "src/deep/b": "b\n", "touched": "1\n"})
		f.shell("echo 2 >> dirty; echo 1 > untracked; echo 1 > ignored.log")
		before := f.picture()
		outcome := f.command("r", "echo 2 > clean; echo 3 >> dirty; rm -rf src untracked; echo 2 >> ignored.log; touch touched")
		equal(t, "changes", summaries(outcome.Changes), []string{
			"modify clean", "modify dirty", "modify ignored.log", "delete src/a", "delete src/deep/b", "delete untracked",
		})
		equal(t, "diff", outcome.Changes[0].Diff, "@@ -1 +1 @@\n-1\n+2\n")
		f.undoes(before)
	})
}

func TestWhatTheUserDoesBetweenCommandsIsNotTheRuns(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"a": "1", "b": "1"})
	f.command("r", "printf 2 > a")
	f.write("b", "mine")
	equal(t, "changes", f.reopen().command("r", "true").Changes, nil)
	f.write("c", "mine")
	equal(t, "changes", f.command("r", "true").Changes, nil)
	equal(t, "restored", f.undo(Selection{}).Restored, []string{"a"})
}

func TestASameSizeWriteWithItsTimePutBackIsSeen(t *testing.T) {
	bothWays(t, func(t *testing.T, open func(testing.TB, map[string]string) *fixture) {
		f := open(t, map[string]string{"a": "0"})
		path := filepath.Join(f.work, "a")
		info, err := os.Stat(path)
		must(t, err)
		for i := range 5 {
			f.write("a", "u")
			must(t, os.Chtimes(path, info.ModTime(), info.ModTime()))
			c := f.begin(fmt.Sprint("run", i), false)
			f.write("a", fmt.Sprint(i))
			must(t, os.Chtimes(path, info.ModTime(), info.ModTime()))
			equal(t, "changes", summaries(f.finish(c).Changes), []string{"modify a"})
			f.undo(Selection{})
			equal(t, "content", f.read("a"), "u")
		}
	})
}

func TestIgnoredPackagesAreStatedAndNamed(t *testing.T) {
	bothWays(t, func(t *testing.T, open func(testing.TB, map[string]string) *fixture) {
		const why = "/ (ignored packages or cache)"
		f := open(t, map[string]string{".gitignore": "node_modules/\nout/\n", "node_modules/x": "1", "out/__pycache__/y": "1"})
		equal(t, "stated", f.stated(), []string{"node_modules" + why, "out/__pycache__" + why})
		equal(t, "named when idle", f.command("idle", "true").Uncovered, nil)

		outcome := f.command("r", "echo 2 >> node_modules/x; mkdir -p web/node_modules; echo 1 > web/node_modules/z")
		equal(t, "named", outcome.Uncovered, []string{"node_modules" + why, "web/node_modules" + why})
		mentions(t, f.undo(Selection{}).Notes, "not covered", "web/node_modules/")
		f.shell("test -s web/node_modules/z")
	})
}

func TestAPlainUndoStopsAtARunThatChangedOnlyUncoveredFiles(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{".gitignore": "out/\n", "out/CACHEDIR.TAG": "1", "a": "0"})
	f.edit("first", "a", "1")
	f.edit("good", "a", "2")
	f.command("last", "rm -r out")
	for range 2 {
		_, err := f.Undo(t.Context(), Selection{})
		equal(t, "nothing to do", errors.Is(err, ErrNothingToDo), true)
		mentions(t, err, "run last changed only", "out/", "`ambit undo good`")
		equal(t, "content", f.read("a"), "2")
	}
	_, err := f.Undo(t.Context(), Selection{Run: "last"})
	mentions(t, err, "run last changed only", "out/")

	f.undo(Selection{Run: "good"})
	equal(t, "the run after going past it", f.undo(Selection{}).Run.ID, "first")
	f.nothingToUndo()
}

func TestACommandCannotChangeWhatItAnswersFor(t *testing.T) {
	bothWays(t, func(t *testing.T, open func(testing.TB, map[string]string) *fixture) {
		f := open(t, map[string]string{".gitignore": "deps/\n", "deps/lib": "1", "node_modules/a": "1"})
		before := f.picture()
		f.command("r", `echo node_modules/ > .gitignore; echo 2 > node_modules/a; echo 1 > node_modules/b`)
		equal(t, "stated afterwards", f.stated(), []string{"node_modules/ (ignored packages or cache)"})
		equal(t, "changes of the next", f.command("r", "true").Changes, nil)
		f.undoes(before)
	})
}

func TestAmbitsOwnFolderIsLeftOut(t *testing.T) {
	t.Parallel()
	work := testenv.Dir(t, map[string]string{"a": "1", ".local/ambit/ambit.db": "private"})
	f := attach(t, work, filepath.Join(work, ".local", "ambit", "changes"), 0)
	equal(t, "changes", summaries(f.command("r", "echo 2 > a; echo more >> .local/ambit/ambit.db").Changes), []string{"modify a"})
	equal(t, "copies", len(f.copies()), 2)
	mentions(t, NewProposal(f.Journal).Write(".local/ambit/ambit.db", nil), "own data folder")
}

func TestTheTreeNamesWhatASandboxGuards(t *testing.T) {
	t.Parallel()
	f := repo(t, map[string]string{".gitignore": "private/\n", "test/fixture.key": "k", "AGENTS.md": "", ".claude/a/b": ""})
	f.shell("mkdir .ssh private; touch .env .ssh/id private/.env; git init -q nested")
	c := f.begin("r", false)
	tree := c.Tree()
	equal(t, "sensitive", tree.Sensitive, []TreeEntry{{".env", 0, false}, {".ssh", os.ModeDir, false}, {"private/.env", 0, false}, {"test/fixture.key", 0, true}})
	equal(t, "steering", tree.ControlFiles, []TreeEntry{{".claude", os.ModeDir, true}, {"AGENTS.md", 0, true}})
	equal(t, "git", tree.Git, []TreeEntry{{".git", os.ModeDir, false}, {"nested/.git", os.ModeDir, false}})
	f.finish(c)
}

func TestABackgroundCommandOverlapsOtherWork(t *testing.T) {
	bothWays(t, func(t *testing.T, open func(testing.TB, map[string]string) *fixture) {
		f := open(t, map[string]string{"edited": "0", "formatted": "0", "built": "0"})
		before := f.picture()
		server := f.begin("serve", true)
		f.write("early", "by the server")
		other := f.reopen()
		equal(t, "notices about a live command", f.recovered(), nil)
		other.edit("work", "edited", "1", "new/file", "1")
		equal(t, "changes of a command", summaries(other.command("work", "printf 1 > formatted").Changes), []string{"modify formatted"})
		f.write("built", "by the server")

		equal(t, "restored without asking", other.undo(Selection{}).Restored, []string{"edited", "formatted", "new/file"})
		equal(t, "its own changes", summaries(f.finish(server).Changes), []string{"modify built", "create early"})
		_, err := f.Undo(t.Context(), Selection{Keep: []string{"early"}})
		mentions(t, err, "built changed while a background command ran", "--yes")
		f.undo(Selection{Confirmed: true})
		f.looksLike(before)
	})
}

func TestAWatcherRewritingAnEditNeedsConfirmation(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"a": "0"})
	first, second := f.begin("r", true), f.begin("r", true)
	f.edit("r", "a", "1")
	f.write("a", "1, formatted")
	f.finish(first)
	f.edit("r", "a", "2")
	f.finish(second)
	_, err := f.Undo(t.Context(), Selection{})
	mentions(t, err, "--yes")
	equal(t, "conflicts", f.undo(Selection{Confirmed: true}).Conflicts, nil)
	equal(t, "content", f.read("a"), "0")
}

func TestUndoSparesWhatWasMovedFromAnUncoveredPlace(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{".gitignore": "out/\ndeps/\n", "out/CACHEDIR.TAG": "", "out/report": "only copy", "deps/pyvenv.cfg": "", "deps/lib/a": "1"})
	outcome := f.command("r", "mv out/report report; mv deps vendor; echo 1 > made")
	mentions(t, outcome.Uncovered, "report (ignored packages", "vendor/ (ignored packages")
	equal(t, "restored", f.undo(Selection{}).Restored, []string{"made"})
	equal(t, "files", f.read("report")+f.read("vendor/lib/a"), "only copy1")
}
