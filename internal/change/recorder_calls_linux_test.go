package change

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"ambit/internal/msg"
	"ambit/internal/proc/intercept"
	"ambit/internal/testenv"
	"ambit/internal/workspace/dirfd"
)

// heldAfterwards runs a script whose first change to a path is held once the recorder has seen it, until meanwhile returns.
func (f *fixture) heldAfterwards(c *Checkpoint, name, script string, meanwhile func()) {
	f.t.Helper()
	var once sync.Once
	cmd := exec.CommandContext(f.t.Context(), testenv.Program(f.t, "sh"), "-ec", script)
	cmd.Dir = f.work
	_, err := runIntercepted(cmd, func(call intercept.Call) error {
		err := c.BeforeChange(call)
		if call.Path == filepath.Join(f.work, name) {
			once.Do(meanwhile)
		}
		return err
	})
	must(f.t, err)
}

func TestACallThatHasNotBeenCarriedOutIsNeverFlushed(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{"data/a": "echo new > data/a", "data": "mv data moved", "data/b": "rm data/b"} {
		f := recorded(t, map[string]string{"data/a": "1", "data/b": "2"})
		before := f.picture()
		c := f.begin("r", false)
		f.heldAfterwards(c, name, script, func() {
			c.recorder.mutex.Lock()
			for _, p := range c.recorder.pending {
				p.called = p.called.Add(-time.Hour)
			}
			c.recorder.mutex.Unlock()
			f.flushCommands(t.Context(), allPaths)
		})
		f.finish(c)
		f.undoes(before)
	}
}

func TestAFileThatACommandOnlyOpenedIsTheUsersAgainOnceItIsClosed(t *testing.T) {
	t.Parallel()
	f := recorded(t, map[string]string{"db": "1"})
	c := f.begin("r", false)
	f.during(c, "exec 7<> db")
	f.flushCommands(t.Context(), sourcePaths)
	f.write("db", "mine")
	equal(t, "changes", f.finish(c).Changes, nil)
}

func TestOtherWorkGoesOnWhileTheUserIsAskedAboutALoss(t *testing.T) {
	t.Parallel()
	f := recorded(t, map[string]string{"a": "1"}).withSmallQuota()
	f.addSparse("dump", 2*testQuota)
	var c *Checkpoint
	c, err := f.Begin(t.Context(), origin("r"), Command{Intercepted: true, ConfirmLoss: func(*msg.Message) bool {
		_, err := c.recorder.flush(t.Context(), allPaths)
		return err == nil
	}})
	must(t, err)
	f.during(c, "rm a dump")
	mentions(t, f.finish(c).Uncovered, "dump")
}

func TestALargeFileThatIsOnlyOpenedIsCopiedOnce(t *testing.T) {
	t.Parallel()
	f := recorded(t, nil)
	f.addSparse("db", stampedSize)
	for stat, _ := (&statReader{root: f.root}).stat("db"); stat.Racy(time.Now().UnixNano()); {
		time.Sleep(dirfd.CoarseClock)
	}
	before := f.picture()
	var copies []fs.FileInfo
	for range 2 {
		f.command("r", "exec 7<> db")
		kept, err := os.Stat(f.copies()[0])
		must(t, err)
		copies = append(copies, kept)
	}
	equal(t, "the same copy", os.SameFile(copies[0], copies[1]), true)
	f.command("r", "printf x | dd of=db conv=notrunc")
	f.undoes(before)
}

func TestARunCanDeleteItsOwnFileBeyondTheQuotaButNotAMovedOne(t *testing.T) {
	t.Parallel()
	f := recorded(t, nil).withSmallQuota()
	f.addSparse("theirs", stampedSize)
	f.command("r", "truncate -s 5M scratch; mv theirs moved")
	mentions(t, f.command("r", "rm scratch; rm moved || true").Warnings, "moved")
	equal(t, "left", f.holds("scratch", "moved"), []string{"moved"})
}

func TestUndoLeavesAFileThatItCouldNotKeepForRedo(t *testing.T) {
	eachWay(t, func(t *testing.T, open func(testing.TB, map[string]string) *fixture) {
		f := open(t, nil).withSmallQuota()
		f.command("r", "truncate -s 5M film; touch small")
		mentions(t, f.undo(Selection{}).Conflicts, "film it is too large for undo to keep")
		equal(t, "left", f.holds("film", "small"), []string{"film"})
		f.undo(Selection{Run: "r", Paths: []string{"film"}})
		equal(t, "left", f.holds("film"), nil)
	})
}

func TestALargeFileOfTheUsersStaysTheirsHoweverItIsSaved(t *testing.T) {
	t.Parallel()
	f := recorded(t, nil)
	for _, name := range []string{"db", "table", "program"} {
		f.addSparse(name, 2<<20)
	}
	f.command("r", "printf x | dd of=db conv=notrunc; sed -i s/table/x/ table; truncate -s 2M new download; chmod +x new; mv new program")
	known := (&restoration{lock: &writeLock{Journal: f.Journal}}).provenance()
	h, err := f.data.find("r")
	must(t, err)
	for name, want := range map[string]bool{"db": false, "table": false, "program": true, "download": true} {
		equal(t, name+" is a product", known.isProduct(h.paths[name].After.Sum), want)
	}
}

func TestDroppingWhatACommandMadeIsToldUnlessItIsAProgram(t *testing.T) {
	t.Parallel()
	f := recorded(t, nil).withSmallQuota()
	for i := range 4 {
		f.command(fmt.Sprint("r", i), fmt.Sprintf("rm -f export program; yes %d | head -c 300000 > export; yes p%[1]d | head -c 300000 > program; chmod +x program", i))
	}
	mentions(t, f.recovered(), "large files that commands had made: export.")
}

func TestAScanAsksBeforeEmptyingANewRepository(t *testing.T) {
	t.Parallel()
	f := repo(t, map[string]string{"a": "1"})
	f.command("r", "git clone -q . clone")
	_, err := f.Undo(t.Context(), Selection{})
	mentions(t, err, "clone/a", "--yes")
}

func TestDeletingWhatFilledTheDiskFreesItAndKeepsTheUsersFiles(t *testing.T) {
	t.Parallel()
	f := recorded(t, nil)
	f.addSparse("theirs", stampedSize)
	before := f.picture()
	f.command("r", "rm theirs; truncate -s 5M filler")
	f.freeSpace = func(string) (uint64, bool) { return 0, true }
	f.command("r", "rm filler")
	_, err := os.Stat(filepath.Join(f.folder, reserveFile))
	equal(t, "copies, and the reserve is gone", []any{len(f.copies()), errors.Is(err, fs.ErrNotExist)}, []any{1, true})
	f.undo(Selection{})
	f.looksLike(before)
}

func TestAFileThatOneCommandMovesAndTwoRewriteComesBackAsItWas(t *testing.T) {
	t.Parallel()
	for _, otherEndsFirst := range []bool{true, false} {
		f := recorded(t, map[string]string{"node_modules/a": "original"})
		before := f.picture()
		server := f.begin("r", true)
		f.during(server, "mv node_modules/a moved")
		other := f.begin("r", false)
		f.during(other, "echo second > moved")
		if otherEndsFirst {
			f.finish(other)
		}
		f.during(server, "echo and third > moved")
		f.finish(server)
		if !otherEndsFirst {
			f.finish(other)
		}
		f.undoes(before)
	}
}

func TestAFlushThatWaitsForTheLockRecordsWhatIsThereByThen(t *testing.T) {
	t.Parallel()
	f := recorded(t, map[string]string{"node_modules/a": "original"})
	before := f.picture()
	server, other := f.begin("r", true), f.begin("r", false)
	f.during(server, "chmod 600 node_modules/a")
	w, err := f.acquireLock(t.Context(), "r", nil)
	must(t, err)
	var flushing sync.WaitGroup
	flushing.Go(func() {
		if _, err := server.recorder.flush(t.Context(), endedCommand); err != nil {
			t.Error(err)
		}
	})
	f.during(other, "echo second > node_modules/a")
	_, err = other.recorder.writeStep(t.Context(), w, DuringCommand, other.recorder.take(endedCommand))
	must(t, err)
	w.release()
	flushing.Wait()
	f.finish(other)
	f.finish(server)
	f.undoes(before)
}
