package change

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"ambit/internal/change/clone"
	"ambit/internal/change/swap"
)

// withoutClones makes a test the same on every file system.
func withoutClones() cloner { return cloner{possible: func(*os.File, string) bool { return false }} }

// withClones uses real clones where the temporary folder has them, and else copies that stand in for them.
func (f *fixture) withClones() *fixture {
	probe, err := os.Create(filepath.Join(f.t.TempDir(), "probe"))
	must(f.t, err)
	defer probe.Close()
	if clone.Possible(probe, f.t.TempDir()) {
		f.cloner = systemCloner()
		return f
	}
	f.cloner.possible = func(*os.File, string) bool { return true }
	f.cloner.file = func(source *os.File, to string) error {
		file, err := os.Create(to)
		if err == nil {
			_, err = io.Copy(file, source)
		}
		return errors.Join(err, file.Close())
	}
	return f
}

const clonedSize = 2 * testQuota

func withClonedFiles(t *testing.T) *fixture {
	f := plain(t, map[string]string{".gitignore": "data/\n"}).withSmallQuota().withClones()
	f.writeSparse("video", clonedSize)
	f.writeSparse("data/rows", clonedSize)
	return f
}

func TestClonesProtectMoreThanTheQuotaAndCostItNothing(t *testing.T) {
	t.Parallel()
	f := withClonedFiles(t)
	before := f.picture()
	equal(t, "stated", f.stated(), nil)
	f.command("ls", "ls")
	equal(t, "copies and clones", []int{len(f.copies()), len(f.data.cloneNames())}, []int{1, 2})
	equal(t, "links", swap.LinkCount(f.stat("video")), 1)

	equal(t, "uncovered", f.command("r", "rm -r data; echo spoilt 1<> video").Uncovered, nil)
	equal(t, "clones", len(f.data.cloneNames()), 1)
	f.undoes(before)
}

func TestAMoveOfAClonedFileKeepsNoCopy(t *testing.T) {
	t.Parallel()
	f := withClonedFiles(t)
	was := f.stat("video")
	equal(t, "changes", summaries(f.command("r", "mv video data").Changes), []string{"move video data/video"})
	equal(t, "copies", len(f.copies()), 1)
	f.undo(Selection{})
	equal(t, "the same file", os.SameFile(was, f.stat("video")), true)
}

func TestAWriteToAClonedFileWithItsTimePutBackIsSeen(t *testing.T) {
	t.Parallel()
	f := withClonedFiles(t)
	before, c := f.picture(), f.begin("r", false)
	// The change time shows it only once the clock has moved on.
	for was := f.changeTime("video"); f.changeTime("video") == was; {
		f.shell("echo spoilt 1<> video; touch -r data/rows video data/rows")
	}
	equal(t, "changes", summaries(f.finish(c).Changes), []string{"modify video binary"})
	equal(t, "conflicts", f.undo(Selection{}).Conflicts, nil)
	f.looksLike(before)
}

func (f *fixture) changeTime(name string) int64 {
	f.t.Helper()
	files := statReader{root: f.root}
	defer files.close()
	stat, err := files.stat(name)
	must(f.t, err)
	if stat.Ctime == 0 {
		f.t.Skip("this system has no change time")
	}
	return stat.Ctime
}

func TestClonesThatAreDroppedOrDamagedAreMadeAgain(t *testing.T) {
	t.Parallel()
	f := withClonedFiles(t)
	before := f.picture()
	server := f.begin("serve", true)
	must(t, f.DropClones())
	equal(t, "clones while a command runs", len(f.data.cloneNames()), 2)
	f.finish(server)
	must(t, f.DropClones())
	equal(t, "clones afterwards", len(f.data.cloneNames()), 0)

	f.command("idle", "true")
	for name := range f.data.cloneNames() {
		must(t, os.Truncate(filepath.Join(f.data.path(clonesFolder), name), 1))
	}
	f.command("r", "rm -r data video")
	f.undoes(before)
}

func TestAClonedFileComesBackAfterACrash(t *testing.T) {
	t.Parallel()
	f := withClonedFiles(t)
	before, c := f.picture(), f.begin("r", true)
	f.shell("rm -r data video")
	c.release()
	mentions(t, f.recovered(), "Found changed since: data, data/rows, video")
	f.undo(Selection{Confirmed: true})
	f.looksLike(before)
}

func TestAFileThatCannotBeClonedAfterAllIsCopiedOrAskedAbout(t *testing.T) {
	t.Parallel()
	f := withClonedFiles(t)
	f.cloner.file = func(*os.File, string) error { return errors.ErrUnsupported }
	f.write("data/note", "small")
	mentions(t, f.tryWith(f.coverage(), "rm -r data"), "there is no copy of data/ (too much to copy), video")
	equal(t, "unprotected", places(f.coverage()), []string{"data/", "video"})
	f.command("r", "rm -r data")
	f.undo(Selection{})
	equal(t, "content", f.read("data/note"), "small")
}
