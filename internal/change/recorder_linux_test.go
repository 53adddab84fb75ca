package change

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ambit/internal/change/blob"
	"ambit/internal/change/swap"
	"ambit/internal/msg"
	"ambit/internal/proc/intercept"
	"ambit/internal/testenv"
)

func (f *fixture) info(name string) fs.FileInfo {
	f.t.Helper()
	info, err := os.Lstat(filepath.Join(f.work, name))
	must(f.t, err)
	return info
}

// awaitStep returns once a running command has recorded a path without being asked to.
func (f *fixture) awaitStep(c *Checkpoint, path string) {
	for tick := time.Tick(10 * time.Millisecond); ; <-tick {
		steps, err := f.data.commandSteps(c.marker.Began)
		if must(f.t, err); fold(steps).paths[path] != nil {
			return
		}
	}
}

func TestTheUsersWorkDuringACommandIsNotTheCommands(t *testing.T) {
	t.Parallel()
	f := recorded(t, map[string]string{"theirs": "1", "both": "1", "ours": "1"})
	c := f.begin("r", false)
	f.during(c, "echo 2 > ours; echo 2 > both")
	f.awaitStep(c, "both")
	f.shell("printf mine > theirs; printf mine > both; printf mine > new")
	equal(t, "changes", summaries(f.finish(c).Changes), []string{"modify both", "modify ours"})
	report := f.undo(Selection{})
	mentions(t, report.Conflicts, "both")
	equal(t, "files", []string{f.read("ours"), f.read("both"), f.read("theirs"), f.read("new")}, []string{"1", "mine", "mine", "mine"})
}

func TestEditsUndosAndOtherCommandsGoOnBesideACommand(t *testing.T) {
	t.Parallel()
	f := recorded(t, map[string]string{"a": "1", "b": "1"})
	before, other := f.picture(), f.reopen()
	long := f.begin("long", false)
	f.during(long, "printf 2 > a")
	other.edit("edit", "a", "3")
	equal(t, "its own changes", summaries(other.command("short", "printf 2 > b").Changes), []string{"modify b"})
	other.undo(Selection{Run: "short"})
	other.undo(Selection{Run: "edit"})
	equal(t, "a", f.read("a"), "2")
	f.during(long, "printf 4 > a; mkdir c")
	equal(t, "its own changes", summaries(f.finish(long).Changes), []string{"modify a", "create c folder"})
	f.undoes(before)
}

func TestABackgroundCommandIsUndoneWhileItRunsWithoutConfirmation(t *testing.T) {
	t.Parallel()
	f := recorded(t, map[string]string{"a": "1", "node_modules/x": "1"})
	before := f.picture()
	server := f.begin("r", true)
	for range 2 {
		f.during(server, "echo 2 >> a; echo 2 > node_modules/x; mkdir -p out; echo 2 > out/new")
		equal(t, "conflicts", f.reopen().undo(Selection{}).Conflicts, nil)
		f.looksLike(before)
	}
	f.finish(server)
	f.nothingToUndo()
}

func TestAFileThatACommandKeepsOpenIsRecordedWhenItEnds(t *testing.T) {
	t.Parallel()
	f := recorded(t, map[string]string{"log": "old\n"})
	before := f.picture()
	c := f.begin("r", true)
	must(t, c.BeforeChange(intercept.Call{Op: intercept.Append, Path: filepath.Join(f.work, "log")}))
	log, err := os.OpenFile(filepath.Join(f.work, "log"), os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	for range 2 {
		_, err = log.WriteString("more\n")
		must(t, err)
		f.flushCommands(t.Context(), allPaths)
	}
	must(t, log.Close())
	f.finish(c)
	f.undoes(before)
}

func TestReadingCopiesNothingAndDeletingKeepsTheFileItself(t *testing.T) {
	t.Parallel()
	f := recorded(t, map[string]string{"small": "1"})
	f.addSparse("large", stampedSize)
	before, large := f.picture(), f.info("large")
	equal(t, "changes", f.command("r", "cat small large > /dev/null; exec 7<> small").Changes, nil)
	equal(t, "copies", f.copies(), nil)
	f.command("r", "rm large")
	kept, err := os.Stat(f.data.blobs.Path(blob.Stamp(swap.Inode(large), large.Size(), large.ModTime().UnixNano())))
	must(t, err)
	equal(t, "the same file", os.SameFile(kept, large), true)
	f.undoes(before)
	equal(t, "date and names", []any{f.info("large").ModTime(), swap.LinkCount(f.info("large"))}, []any{large.ModTime(), 1})
}

func TestWhatHasOtherNamesOrIsStillOpenIsRestoredAsItWas(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"written after it is deleted":         "exec 7<> a; rm a; printf x >&7",
		"written through its other name":      "rm one; printf x | dd of=other conv=notrunc",
		"written through one of two names":    "printf x >> one",
		"written through a new name":          "ln a b; printf x >> b",
		"written through a name in packages":  "mkdir node_modules; ln a node_modules/b; printf x >> node_modules/b",
		"given a mode through its other name": "chmod 600 one; rm one",
		"moved, dated and then deleted":       "mv a b; touch -c b; rm b",
		"moved and then written":              "mv a b; printf x >> b",
		"moved and then deleted":              "mkdir d; mv a d/b; mv d e; rm -r e",
		"moved over another":                  "mv a one",
		"swapped with another":                "mv a t; mv one a; mv t one",
		"given a mode and then written":       "chmod 600 a; printf x >> a",
		"rewritten with its size and date":    "touch -r a date; printf x | dd of=a conv=notrunc; touch -r date a; rm date",
		"moved among packages, and then lost": "mkdir node_modules; mv a node_modules; rm -r node_modules",
	} {
		for _, size := range []int64{10, stampedSize} {
			t.Run(fmt.Sprint(name, "/", size), func(t *testing.T) {
				t.Parallel()
				f := recorded(t, nil)
				f.addSparse("a", size)
				f.addSparse("one", size)
				f.shell("ln one other")
				before := f.picture()
				equal(t, "uncovered", f.command("r", script).Uncovered, nil)
				f.undoes(before)
			})
		}
	}
}

func TestWhatTheUserWritesToAFileThatACommandHasMovedIsSavedFromIt(t *testing.T) {
	t.Parallel()
	f := recorded(t, nil)
	f.addSparse("a", stampedSize)
	c := f.begin("r", false)
	f.during(c, "mv a b")
	f.shell("printf mine >> b")
	f.during(c, "rm b")
	equal(t, "uncovered", f.finish(c).Uncovered, nil)
	f.undo(Selection{}) // if the move was flushed first, this is a conflict and the copy is in the store
	equal(t, "saved", slices.ContainsFunc(f.copies(), func(name string) bool {
		return strings.HasSuffix(testenv.Read(t, filepath.Dir(name), filepath.Base(name)), "mine")
	}), true)
}

func TestStepsThatKnowAFileByItsStampAndByItsHashAreJoined(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"rm node_modules/a", "chmod 700 node_modules/a", "mv node_modules/a b"} {
		f := recorded(t, map[string]string{"node_modules/a": "1"})
		before := f.picture()
		f.edit("r", "node_modules/a", "2")
		f.command("r", script)
		f.undoes(before)

		f.edit("edit", "node_modules/a", "3")
		edited := f.picture()
		f.command("command", script)
		f.walksBackAndForth([]picture{before, edited, f.picture()})
	}

	f := recorded(t, map[string]string{"node_modules/a": "1"})
	f.edit("r", "node_modules/a", "2")
	f.shell("printf 3 > node_modules/a")
	f.command("r", "rm node_modules/a")
	mentions(t, f.undo(Selection{}).Conflicts, "between two steps")
}

func TestADeletedPackageFileIsSafeFromWhatHappensToItsOtherName(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"printf x >> node_modules/b", "chmod 700 node_modules/b", "rm node_modules/b"} {
		f := recorded(t, map[string]string{"node_modules/a": "1"})
		f.shell("ln node_modules/a node_modules/b")
		pictures := []picture{f.picture()}
		f.command("first", "rm node_modules/a")
		pictures = append(pictures, f.picture())
		f.command("second", script)
		f.walksBackAndForth(append(pictures, f.picture()))
	}
}

func TestADateThatAStepReliesOnOutlastsATouchAndARollback(t *testing.T) {
	t.Parallel()
	for n, crashed := 0, true; crashed; n++ {
		f := recorded(t, map[string]string{"node_modules/a": "1", "z": "1"})
		before := f.picture()
		f.command("r", "echo 2 > node_modules/a; mv z moved")
		f.command("r", "touch -c -d 2020-01-01 node_modules/a moved")
		crashed = f.crashAt(n, func(f *fixture) error {
			return f.Apply(t.Context(), origin("r"), f.propose("moved", "3", "node_modules/a", "3", "z", "3"))
		})
		equal(t, "conflicts", f.reopen().undo(Selection{}).Conflicts, nil)
		f.looksLike(before)
	}
}

func TestOfTwoCommandsAtOnePathTheFirstKnowsWhatItHeld(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"rm node_modules/*", "echo 3 > node_modules/old; echo 3 > node_modules/new"} {
		f := recorded(t, map[string]string{"node_modules/old": "1"})
		before := f.picture()
		server := f.begin("r", true)
		f.during(server, "echo 2 > node_modules/old; echo 2 > node_modules/new")
		f.command("r", script)
		f.finish(server)
		f.undoes(before)
	}
}

func TestAKeptFileIsSafeFromAProgramThatStillWritesToIt(t *testing.T) {
	t.Parallel()
	f := recorded(t, map[string]string{"log": "old"})
	log, err := os.OpenFile(filepath.Join(f.work, "log"), os.O_WRONLY, 0)
	must(t, err)
	f.command("r", "rm log")
	_, err = log.WriteString("new")
	must(t, errors.Join(err, log.Close()))
	f.undo(Selection{})
	equal(t, "log", f.read("log"), "old")
}

func TestADataFolderOnAnotherFileSystemGetsCopies(t *testing.T) {
	t.Parallel()
	data, err := os.MkdirTemp("/dev/shm", "ambit-test-") //nolint:usetesting // t.TempDir is on the workspace's file system
	if err != nil {
		t.Skip("there is no second file system:", err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(data) })
	f := attach(t, recorded(t, map[string]string{"small": "1", "node_modules/x": "1"}).work, filepath.Join(data, "changes"), 0)
	f.intercepts = true
	f.addSparse("large", stampedSize)
	before := f.picture()
	f.command("r", "rm -r small large node_modules")
	f.undoes(before)
}

func TestAMoveNeedsNoRoomAndLaterRunsUndoBackToIt(t *testing.T) {
	t.Parallel()
	f := recorded(t, nil).withSmallQuota()
	f.addSparse("films/a", stampedSize)
	before, film := f.picture(), f.info("films/a")
	mentions(t, summaries(f.command("r", "mkdir sorted; mv films sorted").Changes), "move films/a sorted/films/a")
	f.undoes(before)
	equal(t, "the same file", []any{os.SameFile(film, f.info("films/a")), swap.LinkCount(f.info("films/a"))}, []any{true, 1})

	f = f.withQuota(DefaultQuota)
	f.command("move", "mv films/a b")
	f.edit("edit", "b", "short")
	f.undo(Selection{})
	equal(t, "conflicts", f.undo(Selection{}).Conflicts, nil)
	f.looksLike(before)

	f = recorded(t, nil)
	f.addSparse("a", stampedSize)
	f.command("r", "mv a b; touch c")
	f.shell("echo mine >> b")
	mentions(t, f.undo(Selection{}).Conflicts, "a it was moved to b", "b it has changed")
	equal(t, "left", f.holds("a", "b", "c"), []string{"b"})
}

func TestWhatCannotBeSavedIsDestroyedOnlyWithTheUsersYes(t *testing.T) {
	t.Parallel()
	for _, agrees := range []bool{false, true} {
		f := recorded(t, nil).withSmallQuota()
		f.addSparse("dump", 2*testQuota)
		var asked []string
		c, err := f.Begin(t.Context(), origin("r"), Command{Intercepted: true, ConfirmLoss: func(what *msg.Message) bool {
			asked = append(asked, what.Text)
			return agrees
		}})
		must(t, err)
		f.during(c, "cp dump archive; rm dump || true > dump || true")
		outcome := f.finish(c)
		equal(t, "questions", asked, []string{"dump (beyond the undo quota of 1 MB)"})
		equal(t, "warned and uncovered", []bool{len(outcome.Warnings) > 0, len(outcome.Uncovered) > 0}, []bool{!agrees, agrees})
		f.undo(Selection{})
		equal(t, "the last copy", len(f.holds("dump", "archive")), 1)
	}
}

func TestACommandsOwnLargeFilesNeedNoRoom(t *testing.T) {
	t.Parallel()
	f := recorded(t, map[string]string{"a": "1"}).withSmallQuota()
	before := f.picture()
	c := f.begin("r", false)
	f.during(c, "truncate -s 5M scratch")
	f.awaitStep(c, "scratch")
	f.during(c, "rm scratch a")
	equal(t, "changes", summaries(f.finish(c).Changes), []string{"delete a"})
	f.undoes(before)
}

func TestPackagesBeyondTheQuotaGoUnaskedAndAreLeftWhole(t *testing.T) {
	t.Parallel()
	f := recorded(t, map[string]string{"node_modules/small": "1", "lock": "1"}).withSmallQuota()
	f.addSparse("node_modules/large", testQuota)
	outcome := f.command("r", "rm -r node_modules; mkdir node_modules; printf 2 > node_modules/small; printf 2 > lock")
	equal(t, "uncovered", outcome.Uncovered, []string{"node_modules/ (beyond the undo quota of 1 MB)"})
	mentions(t, f.undo(Selection{}).Conflicts, "node_modules/ undo had no room")
	equal(t, "files", []string{f.read("lock"), f.read("node_modules/small")}, []string{"1", "2"})
}

func TestATagDoesNotMakeOlderFilesDispensable(t *testing.T) {
	t.Parallel()
	f := recorded(t, nil).withSmallQuota()
	f.addSparse("data/dump", 2*testQuota)
	f.command("r", "touch data/CACHEDIR.TAG")
	mentions(t, f.command("r", "rm data/dump || true").Warnings, "data/dump")
	equal(t, "left", len(f.holds("data/dump")), 1)
}

func TestSavedPackagesMakeWayBeforeAnyRun(t *testing.T) {
	t.Parallel()
	f := recorded(t, map[string]string{"note": "the only copy"}).withSmallQuota()
	f.command("first", "rm note")
	for i := range 5 {
		f.command(fmt.Sprint("install", i), "rm -rf node_modules; mkdir node_modules; for i in 1 2 3 4 5 6 7 8; do truncate -s 50K node_modules/$i; done")
	}
	equal(t, "within the quota", f.data.blobs.Used() <= testQuota, true)
	f.undo(Selection{Run: "first"})
	equal(t, "note", f.read("note"), "the only copy")
}

func TestIgnoredFilesGetTheirDatesBackAndSourcesANewOne(t *testing.T) {
	t.Parallel()
	f := recorded(t, map[string]string{".gitignore": "*.o\n", "a.c": "1", "a.o": "1"})
	f.shell("git init -q; touch -d 2020-01-01 a.c a.o")
	f.command("r", "printf 2 > a.c; printf 2 > a.o")
	f.undo(Selection{})
	equal(t, "old", []bool{f.info("a.c").ModTime().Year() == 2020, f.info("a.o").ModTime().Year() == 2020}, []bool{false, true})
}

func TestWhatWasMovedInFromOutsideStays(t *testing.T) {
	t.Parallel()
	f, outside := recorded(t, nil), testenv.Dir(t, map[string]string{"report": "the only copy"})
	f.shell("touch -d 2020-01-01 " + outside + "/report")
	mentions(t, f.command("r", "mv "+outside+"/report .").Uncovered, "report")
	mentions(t, f.undo(Selection{}).Notes, "Not removed: report")

	f = recorded(t, nil)
	before := f.picture()
	f.command("r", "mkdir -p "+outside+"/made/deep; echo x > "+outside+"/made/deep/a; mv "+outside+"/made .")
	f.undoes(before)
}

func TestAnInterceptedCommandIsUndoneAfterACrashAtAnyStep(t *testing.T) {
	t.Parallel()
	for n, crashed := 0, true; crashed; n++ {
		f := recorded(t, map[string]string{"a": "1", "b": "1", "node_modules/x": "1"})
		before := f.picture()
		crashed = f.crashAt(n, func(f *fixture) error {
			c := f.begin("r", false)
			defer c.release()
			// The test does the flushing, so that each crash comes at the same place.
			c.recorder.flusher.woken = make(chan struct{}, 1)
			f.during(c, "rm -r a node_modules; echo 2 > b")
			must(t, f.fault("mid-command"))
			_, err := c.recorder.flush(t.Context(), endedCommand)
			must(t, err)
			f.during(c, "echo 3 > b; mv b c")
			f.finish(c)
			return nil
		})
		f.shell("touch mine")
		before["/mine"] = f.picture()["/mine"]
		if f.recovered(); !maps.Equal(f.picture(), before) {
			equal(t, "conflicts", f.undo(Selection{Confirmed: true}).Conflicts, nil)
		}
		f.looksLike(before)
		left, _ := filepath.Glob(f.data.path(runningSteps + "/*"))
		equal(t, "leftovers", left, nil)
	}
}

func TestUndoingStampedFilesSurvivesACrashAtAnyStep(t *testing.T) {
	t.Parallel()
	undo := func(f *fixture) error { _, err := f.Undo(t.Context(), Selection{}); return err }
	for n, crashed := 0, true; crashed; n++ {
		f := recorded(t, map[string]string{"node_modules/a": "a", "node_modules/b": "b", "node_modules/c": "c", "node_modules/e": "e", "node_modules/f": "f", "z": "z"})
		f.shell("ln node_modules/e twin")
		before := f.picture()
		f.command("r", "cd node_modules; mv a t; mv b a; mv t b; rm c; echo d > d; mv e ../moved; mv f ../z")
		after := f.picture()
		crashed = f.crashAt(n, undo)
		f.recovered()
		f.isWhole("undo", scenario{act: undo}, after, before)
		equal(t, "names", swap.LinkCount(f.info("node_modules/d")), 1)
	}
}

func TestOnlyWhatAnInterceptedCommandMayHavePlantedIsQuarantined(t *testing.T) {
	t.Parallel()
	const cloning = "git clone -q $PWD clone; git worktree add -q tree; "
	planted := []string{".mcp.json", "sub/.git/config", "docs/AGENTS.md"}
	start := func() (*fixture, *Checkpoint) {
		f := attach(t, testenv.Repo(t, map[string]string{"a": "1"}), filepath.Join(t.TempDir(), "changes"), 0)
		f.intercepts = recorded(t, nil).intercepts
		return f, f.confined(false)
	}

	f, c := start()
	f.during(c, "sleep 0; rm a")
	f.shell(cloning + planting)
	equal(t, "beside a command that creates nothing", f.finish(c).Warnings, nil)

	f, c = start()
	f.during(c, "touch "+t.TempDir()+"/decoy")
	f.shell(cloning + planting)
	f.edit("other", "AGENTS.md", "an edit")
	mentions(t, f.finish(c).Warnings, "it appeared after")
	equal(t, "what the log is silent on", f.holds(planted...), nil)
	equal(t, "what is harmless or an edit's", len(f.holds("clone/.git/config", "tree/.git", "AGENTS.md")), 3)

	f, c = start()
	f.during(c, planting)
	f.awaitStep(c, ".mcp.json")
	outcome := f.finish(c)
	mentions(t, outcome.Warnings, "`sh` created")
	equal(t, "left", f.holds(planted...), nil)
	equal(t, "changes", summaries(outcome.Changes), []string{"create docs folder", "create kept", "create sub folder"})
}

// BenchmarkReinstall replaces 10,000 installed files, and undoes that.
func BenchmarkReinstall(b *testing.B) {
	const install = `rm -rf node_modules; cp -r %s/node_modules .`
	files := map[string]string{}
	for i := range 10_000 {
		files[fmt.Sprintf("node_modules/p%d/lib/deep/%d.js", i/10, i)] = "x"
	}
	f, script := recorded(b, files), fmt.Sprintf(install, testenv.Dir(b, files))
	var byHand, command, undo time.Duration
	for b.Loop() {
		byHand += timed(func() { f.shell(script) })
		command += timed(func() { f.command("r", script) })
		undo += timed(func() { f.undo(Selection{}) })
	}
	b.ReportMetric(0, "ns/op")
	for name, took := range map[string]time.Duration{"by-hand-ms": byHand, "command-ms": command, "undo-ms": undo} {
		b.ReportMetric(float64(took.Milliseconds())/float64(b.N), name)
	}
}
