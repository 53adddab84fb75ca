package change

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"ambit/internal/change/blob"
	"ambit/internal/msg"
	"ambit/internal/testenv"
)

// longAgo dates files that a test has just made.
var longAgo = time.Date(2020, time.March, 1, 12, 0, 0, 0, time.UTC)

// writeSparse makes an old file that starts with its name.
func (f *fixture) writeSparse(name string, size int64) {
	f.write(name, name)
	path := filepath.Join(f.work, name)
	must(f.t, os.Truncate(path, size))
	must(f.t, os.Chtimes(path, longAgo, longAgo))
}

// holdsSparse checks that a file is as writeSparse made it.
func (f *fixture) holdsSparse(name string, size int64) {
	f.t.Helper()
	file, err := os.Open(filepath.Join(f.work, name))
	must(f.t, err)
	defer file.Close()
	info, err := file.Stat()
	must(f.t, err)
	start, err := io.ReadAll(io.LimitReader(file, int64(len(name))))
	must(f.t, err)
	equal(f.t, "file", []any{string(start), info.Size()}, []any{name, size})
}

func (f *fixture) stat(name string) os.FileInfo {
	f.t.Helper()
	info, err := os.Stat(filepath.Join(f.work, name))
	must(f.t, err)
	return info
}

func TestIgnoredFoldersAreRestored(t *testing.T) {
	eachWay(t, func(t *testing.T, open func(testing.TB, map[string]string) *fixture) {
		f := open(t, map[string]string{".gitignore": "\uFEFFdata/\r\nout/\r\n", "app/main": "1"})
		files := map[string]string{"data/deep/er/only": "ten bytes.", "app/data/rows": "rows"}
		for i := range 300 {
			files[fmt.Sprint("data/", i)] = ""
		}
		testenv.Write(t, f.work, files)
		before := f.picture()
		equal(t, "stated", f.stated(), nil)
		equal(t, "uncovered", f.command("r", "rm -r data; echo more >> app/data/rows; touch app/data/new; mkdir -p out/a; echo 1 > out/a/b").Uncovered, nil)
		f.undoes(before)
	})
}

func TestAScanRestoresALargeFileWithoutHashingIt(t *testing.T) {
	t.Parallel()
	const size = blob.MaxSize + 1
	f := plain(t, nil)
	f.writeSparse("dump", size)
	equal(t, "stated", f.stated(), nil)
	outcome := f.command("r", "echo packed > dump.gz; echo spoilt 1<> dump; rm dump")
	equal(t, "uncovered", outcome.Uncovered, nil)
	mentions(t, outcome.Changes[0].Before, blob.Stamp(0, 0, 0).String()[:16])
	equal(t, "restored", f.undo(Selection{}).Restored, []string{"dump", "dump.gz"})
	f.holdsSparse("dump", size)
}

func TestAMovedIgnoredFolderGoesBack(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{".gitignore": "/app/data/\n", "app/data/rows": "only copy", "app/.env": "A=1"})
	before := f.picture()
	f.command("r", "mv app/data datasets")
	f.undoes(before)
}

func TestUndoRemovesWhatACommandMadeBeyondTheQuota(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{".gitignore": "out/\n", "out/old": "1"}).withSmallQuota()
	before, c := f.picture(), f.begin("r", false)
	f.writeSparse("video", blob.MaxSize+1)
	f.writeSparse("out/binary", 2*testQuota)
	equal(t, "uncovered", f.finish(c).Uncovered, nil)
	f.staysUnderQuota()
	equal(t, "restored", f.undo(Selection{}).Restored, []string{"out/binary"})
	equal(t, "restored", f.undo(Selection{Paths: []string{"video"}}).Restored, []string{"video"})
	f.looksLike(before)
}

func TestAMoveOfWhatHasNoCopyIsUndoneByAMove(t *testing.T) {
	t.Parallel()
	const size = blob.MaxSize + 1
	f := plain(t, map[string]string{".gitignore": "data/\n", "note": "1"}).withSmallQuota()
	moved := map[string]os.FileInfo{"note": f.stat("note")}
	for _, name := range []string{"video", "data/rows", "locked", "newer", "older"} {
		f.writeSparse(name, size)
		moved[name] = f.stat(name)
	}
	delete(moved, "older")
	outcome := f.command("r", "mkdir sorted; mv video note data sorted; chmod 400 locked; mv newer older")
	equal(t, "uncovered", outcome.Uncovered, []string{"older (too much to copy)"})
	mentions(t, summaries(outcome.Changes), "move video sorted/video", "move data/rows sorted/data/rows", "modify locked mode")
	equal(t, "conflicts", f.undo(Selection{}).Conflicts, nil)
	for name, was := range moved {
		now := f.stat(name)
		equal(t, name, []any{os.SameFile(was, now), now.ModTime(), now.Mode()}, []any{true, was.ModTime(), was.Mode()})
	}
	f.shell("test ! -e sorted; test ! -e older")
	f.staysUnderQuota()
}

func TestAPlantedTagTakesNoFolderOutOfCover(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{".gitignore": "data/\nenv/\n", "data/rows": "only copy", "env/pyvenv.cfg": "", "env/bin/tool": "1"})
	f.command("plant", "touch data/CACHEDIR.TAG data/pyvenv.cfg")
	equal(t, "stated", f.reopen().stated(), []string{"env/ (ignored packages or cache)"})
	equal(t, "uncovered", f.reopen().command("r", "rm -r data env").Uncovered, []string{"env/ (ignored packages or cache)"})
	f.undo(Selection{})
	equal(t, "content", f.read("data/rows"), "only copy")
}

func TestTheUsersFilesAreCopiedBeforePackagesAndLeaveRoomForNewWork(t *testing.T) {
	t.Parallel()
	files := map[string]string{".gitignore": "data/\n", "draft": bulk("draft", 200), "data/rows": bulk("rows", 300)}
	for i := range 20 {
		files[fmt.Sprint("node_modules/", i)] = bulk(i, 30)
	}
	f := plain(t, files).withSmallQuota()
	coverage := f.coverage()
	equal(t, "unprotected", coverage.Unprotected, nil)
	equal(t, "packages", msg.Texts(coverage.Packages), []string{"node_modules/ (too much to copy)"})
	f.command("idle", "true")
	f.write("later", bulk("later", 60))
	f.command("r", "rm -r draft data later")
	equal(t, "restored", f.undo(Selection{}).Restored, []string{"data/rows", "draft", "later"})
}

func TestReadingALargeFolderCopiesLittle(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"note": "1"})
	for i := range 3 {
		f.writeSparse(fmt.Sprint("videos/", i), maxCopiedBytes)
	}
	f.command("ls", "ls")
	equal(t, "copies", len(f.copies()), 1)
}

func TestADamagedCopyOfAnIgnoredFileIsMadeAgain(t *testing.T) {
	t.Parallel()
	for _, damage := range []func(string) error{os.Remove, func(path string) error { return os.Truncate(path, 1) }} {
		f := plain(t, map[string]string{".gitignore": "data/\n", "data/rows": "only copy"})
		before := f.picture()
		f.command("idle", "true")
		for _, path := range f.copies() {
			must(t, damage(path))
		}
		f.command("r", "rm -r data")
		f.undoes(before)
	}
}
