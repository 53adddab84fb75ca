package change

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"ambit/internal/msg"
)

func (f *fixture) nothingTo(restore func(*Journal) (Report, error)) {
	f.t.Helper()
	if _, err := restore(f.Journal); !errors.Is(err, ErrNothingToDo) {
		f.t.Fatalf("got %v, want nothing to do", err)
	}
}

func (f *fixture) nothingToUndo() {
	f.t.Helper()
	f.nothingTo(func(j *Journal) (Report, error) { return j.Undo(f.t.Context(), Selection{}) })
}

func (f *fixture) nothingToRedo() {
	f.t.Helper()
	f.nothingTo(func(j *Journal) (Report, error) { return j.Redo(f.t.Context(), Selection{}) })
}

func TestUndoWalksBackThroughRunsAndRedoForward(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"a": "0"})
	f.nothingToUndo()
	pictures := []picture{f.picture()}
	for _, run := range []string{"one", "two", "three"} {
		f.edit(run, "a", run+" begun")
		f.command(run, "echo "+run+" > a; mkdir -p "+run+"/empty")
		pictures = append(pictures, f.picture())
	}
	f.command("idle", "true")
	f.nothingToRedo()
	for range 2 {
		for i := 2; i >= 0; i-- {
			equal(t, "extent", f.undo(Selection{}).Run.Undone, WhollyUndone)
			f.looksLike(pictures[i])
		}
		f.nothingToUndo()
		for i := 1; i <= 3; i++ {
			equal(t, "extent", f.redo(Selection{}).Run.Undone, NotUndone)
			f.looksLike(pictures[i])
		}
		f.nothingToRedo()
	}
}

func TestUndoLeavesWhatTheUserDidSince(t *testing.T) {
	eachWay(t, func(t *testing.T, open func(testing.TB, map[string]string) *fixture) {
		f := open(t, map[string]string{"a": "1", "b": "1", "c": "1", "d": "1", "older": "1"})
		f.edit("earlier", "older", "2")
		f.edit("r", "a", "2", "b", "2", "c", "-", "d", "2", "new/x", "2", "new/deep/y", "2")
		f.shell("printf mine > b; printf mine > c; rm d; printf mine > new/mine")

		report := f.undo(Selection{})
		equal(t, "restored", report.Restored, []string{"a", "new/deep/y", "new/x"})
		equal(t, "conflicts", report.Conflicts, []Conflict{{"b", msg.Plain("it has changed since")}, {"c", msg.Plain("it has changed since")}, {"d", msg.Plain("it has been deleted since")}})
		equal(t, "extent", report.Run.Undone, PartlyUndone)
		mentions(t, report.Notes, "not removed: new/", "ambit undo r")
		f.shell(`test "$(cat a b c new/*)" = 1mineminemine; test ! -e d; test ! -e new/deep`)

		equal(t, "the next run undone", f.undo(Selection{}).Run.ID, "earlier")
		f.shell("printf 2 > b; rm c new/mine; printf 1 > d")
		equal(t, "extent", f.undo(Selection{Run: "r"}).Run.Undone, WhollyUndone)
		f.shell(`test "$(cat a b c d)" = 1111; test ! -e new`)
	})
}

func TestAChangeBetweenTwoStepsOfARunIsAConflict(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"a": "start\n", "b": "start\n"})
	f.edit("r", "a", "first\n", "b", "first\n")
	f.shell("echo mine >> a")
	f.command("r", "echo second >> a; echo second >> b")
	mentions(t, f.undo(Selection{}).Conflicts, "{a someone else changed it between")
	equal(t, "files", f.read("a")+f.read("b"), "first\nmine\nsecond\nstart\n")
}

func TestRedoLeavesWhatTheUserDidSince(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"a": "1", "b": "1"})
	f.edit("r", "a", "2", "b", "2")
	f.undo(Selection{})
	f.write("a", "mine")
	equal(t, "conflicts", f.redo(Selection{}).Conflicts, []Conflict{{"a", msg.Plain("it has changed since")}})
	equal(t, "files", f.read("a")+f.read("b"), "mine2")
	f.nothingToRedo()
}

func TestSingleFilesCanBeUndoneOrKept(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"src/a": "1", "src/b": "1", "c": "1", "C2": "1", "d": "1"})
	f.edit("older", "d", "2")
	f.command("run-1234", "chmod 750 src; rm -r src; printf 2 > c; printf 2 > C2")

	_, err := f.Undo(t.Context(), Selection{Keep: []string{"c2"}})
	mentions(t, err, "no change to c2")
	equal(t, "restored", f.undo(Selection{Paths: []string{"./src/a"}}).Restored, []string{"src/a"})
	equal(t, "the run of a named file", f.undo(Selection{Paths: []string{"d"}}).Run.ID, "older")
	equal(t, "restored", f.undo(Selection{Keep: []string{"c"}}).Restored, []string{"C2", "src/b"})
	equal(t, "files", f.read("src/a")+f.read("src/b")+f.read("c")+f.read("d"), "1121")
	f.nothingToUndo()

	equal(t, "redone", f.redo(Selection{Run: "run-1", Paths: []string{"src/"}}).Restored, []string{"src/a", "src/b"})
	f.shell("test ! -e src")
	if _, err := f.Undo(t.Context(), Selection{Run: "absent"}); !errors.Is(err, ErrUnknownRun) {
		t.Fatal(err)
	}
}

func TestALostCopyIsAnErrorThatChangesNothing(t *testing.T) {
	t.Parallel()
	for _, lose := range []func(string) error{os.Remove, func(path string) error { return os.WriteFile(path, []byte("odd"), 0o600) }} {
		f := plain(t, map[string]string{"a": "old"})
		f.edit("r", "a", "new", "created", "x")
		must(t, lose(f.data.path(filepath.Join("copies", fmt.Sprintf("%x", sha256.Sum256([]byte("old")))))))
		before := f.picture()
		report, err := f.Undo(t.Context(), Selection{})
		mentions(t, err, "a cannot be restored", "missing or damaged")
		equal(t, "restored", report.Restored, nil)
		f.looksLike(before)
		equal(t, "restored", f.undo(Selection{Keep: []string{"a"}}).Restored, []string{"created"})
	}
}

func TestUndoSavesAgainWhatItIsAboutToReplace(t *testing.T) {
	t.Parallel()
	f := plain(t, nil)
	before := f.picture()
	f.edit("r", "created", "x")
	must(t, os.WriteFile(f.copies()[0], []byte("y"), 0o600))
	f.undoes(before)
}

func TestADamagedRecordSpoilsOnlyItsRun(t *testing.T) {
	t.Parallel()
	f := plain(t, nil)
	f.edit("sound", "a", "1")
	f.edit("damaged", "b", "1")
	names, err := f.data.list(doneSteps)
	must(t, err)
	must(t, os.Truncate(f.data.stepPath(doneSteps, names[1]), 40))
	runs := f.runs()
	equal(t, "runs", []any{runs[0].Damaged, runs[1].ID}, []any{true, "sound"})
	_, err = f.Undo(t.Context(), Selection{})
	mentions(t, err, "damaged", "name an earlier run")
	equal(t, "restored", f.undo(Selection{Run: "sound"}).Restored, []string{"a"})
}

func TestUndoSaysThatACommitRemains(t *testing.T) {
	t.Parallel()
	f := repo(t, map[string]string{"a": "1", "b": "1"})
	f.edit("uncommitted", "a", "2")
	f.shell("echo mine > b; git commit -qm Other b")
	equal(t, "notes after unrelated work was committed", f.undo(Selection{}).Notes, nil)

	f.edit("committed", "a", "3")
	f.command("committed", "git commit -qam Work")
	head := f.git("rev-parse", "HEAD")
	mentions(t, f.undo(Selection{}).Notes, "commit "+head[:10]+" remains")
	equal(t, "state", f.git("rev-parse", "HEAD")+f.read("a")+f.read("b"), head+"1mine\n")
}

func TestShowGivesNetChangesAndHowTheyWereMade(t *testing.T) {
	t.Parallel()
	f := repo(t, map[string]string{"edited": "1\n", "moved": "stays the same\n", "script": "x\n", "back": "1\n", ".env": "A=1\n"})
	f.edit("r", "edited", "2\n", "back", "2\n")
	f.edit("r", "edited", "3\n", "back", "1\n")
	f.command("r", "mkdir dir empty; mv moved dir/; chmod 755 script; ln -s edited link; echo A=2 > .env")
	f.undo(Selection{Paths: []string{"script"}})

	detail, err := f.Show(t.Context(), "r", unmasked)
	must(t, err)
	var lines []string
	for _, file := range detail.Files {
		lines = append(lines, fmt.Sprintf("%s %s%s [%s] %s %t +%d", file.Op, file.From, file.Path, file.Note, file.How, file.Undone, file.Added))
	}
	equal(t, "files", lines, []string{
		"modify .env [] command false +0", "move moveddir/moved [] command false +0", "modify edited [] edit false +1",
		"create empty [folder] command false +0", "create link [symbolic link] command false +1", "modify script [mode 0644 to 0755] command true +0",
	})
	equal(t, "diff", detail.Files[2].Diff, "@@ -1 +1 @@\n-1\n+3\n")
	run := f.runs()[0]
	equal(t, "run", []any{run.ID, run.Conversation, run.Title, run.Files, run.Undone}, []any{"r", "talk", "Do r", 6, PartlyUndone})
}

func TestUndoSinceAPositionLeavesTheRunWholeForUndoAndRedo(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"both": "0", "early": "0", "late": "0", "back": "0"})
	pictures, positions := []picture{f.picture()}, []Position{0}
	for _, script := range []string{
		"echo 1 > both; echo 1 > early; echo 1 > back; mkdir brief; echo 1 > brief/file",
		"echo 2 > both; echo 2 > late; printf 0 > back; rm -r brief",
		"echo 3 > both; mv early moved",
	} {
		f.command("r", script)
		pictures, positions = append(pictures, f.picture()), append(positions, PositionAt(time.Now()))
	}
	for _, rewinds := range [][]int{{1}, {2}, {2, 1}} {
		for _, undoesRest := range []bool{false, true} {
			for _, to := range rewinds {
				equal(t, "conflicts", len(f.undo(Selection{Run: "r", Since: positions[to]}).Conflicts), 0)
				f.looksLike(pictures[to])
				equal(t, "extent", f.runs()[0].Undone, PartlyUndone)
				f.nothingTo(func(j *Journal) (Report, error) {
					return j.Undo(t.Context(), Selection{Run: "r", Since: positions[to]})
				})
			}
			if undoesRest {
				equal(t, "extent", f.undo(Selection{}).Run.Undone, WhollyUndone)
				f.looksLike(pictures[0])
				f.nothingTo(func(j *Journal) (Report, error) { return j.Undo(t.Context(), Selection{Run: "r", Since: positions[1]}) })
			}
			equal(t, "extent", f.redo(Selection{}).Run.Undone, NotUndone)
			f.looksLike(pictures[3])
			f.nothingToRedo()
		}
	}
}

func TestUndoSinceAPositionLeavesWhatAnEarlierBackgroundCommandWrote(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"a": "0"})
	server := f.begin("r", true)
	since := PositionAt(time.Now())
	f.write("server.log", "started")
	f.edit("r", "a", "1")
	equal(t, "restored", f.undo(Selection{Run: "r", Since: since}).Restored, []string{"a"})
	equal(t, "log", f.read("server.log"), "started")
	f.finish(server)
}

func TestALostCopyIsMadeAgainBeforeACommandReliesOnIt(t *testing.T) {
	t.Parallel()
	for _, lose := range []func(string) error{os.Remove, func(path string) error { return os.Truncate(path, 2) }} {
		for _, others := range []int{0, alwaysChecked} {
			files := map[string]string{"note": "only copy"}
			for i := range others {
				files[fmt.Sprint(i)] = ""
			}
			f := plain(t, files)
			f.command("idle", "true")
			must(t, lose(f.data.path(filepath.Join("copies", fmt.Sprintf("%x", sha256.Sum256([]byte("only copy")))))))
			if others > 0 {
				f = f.reopen()
			}
			f.command("r", "rm note")
			f.undo(Selection{})
			equal(t, "note", f.read("note"), "only copy")
		}
	}
}
