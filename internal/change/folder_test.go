package change

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func (f *fixture) move(run, from, to string) {
	f.t.Helper()
	p := NewProposal(f.Journal)
	move := p.Move
	if info, err := f.root.Lstat(from); err == nil && info.IsDir() {
		move = p.MoveFolder
	}
	must(f.t, move(from, to))
	must(f.t, f.Apply(f.t.Context(), origin(run), p))
}

// withMedia returns a workspace whose folder media has more files than are listed, and one of the given size.
func withMedia(t *testing.T, size int64) (*fixture, os.FileInfo) {
	files := map[string]string{"media/video": ""}
	for i := range ListedInFolder {
		files[fmt.Sprint("media/stills/", i)] = fmt.Sprint(i)
	}
	f := plain(t, files)
	must(t, os.Truncate(filepath.Join(f.work, "media", "video"), size))
	video, err := f.root.Lstat("media/video")
	must(t, err)
	return f, video
}

func (f *fixture) hasFile(name string, want os.FileInfo) {
	f.t.Helper()
	got, err := f.root.Lstat(name)
	must(f.t, err)
	equal(f.t, name+" is the same file", os.SameFile(got, want), true)
}

func TestAFolderBeyondTheQuotaIsMovedWithoutCopiesButNotDeleted(t *testing.T) {
	t.Parallel()
	f, video := withMedia(t, 2*DefaultQuota)
	f.move("r", "media", "archive/media")
	f.hasFile("archive/media/video", video)
	equal(t, "conflicts", f.undo(Selection{}).Conflicts, nil)
	f.hasFile("media/video", video)
	equal(t, "copies", f.copies(), nil)
	mentions(t, NewProposal(f.Journal).DeleteFolder("media"), "media was not deleted", "over its quota of 2 GB")
	mentions(t, NewProposal(f.Journal).Delete("media/video"), "over its quota")
}

func TestADeletedFolderIsKeptByLinks(t *testing.T) {
	t.Parallel()
	f, video := withMedia(t, 1<<20)
	before := f.picture()
	p := NewProposal(f.Journal)
	must(t, p.DeleteFolder("media"))
	must(t, f.Apply(t.Context(), origin("r"), p))
	linked := false
	for _, name := range f.copies() {
		kept, err := os.Lstat(name)
		linked = linked || err == nil && os.SameFile(kept, video)
	}
	equal(t, "kept by link", linked, true)
	f.undoes(before)
}

func TestAMoveJoinsTheStepsBeforeAndAfterIt(t *testing.T) {
	bothWays(t, func(t *testing.T, open func(testing.TB, map[string]string) *fixture) {
		f := open(t, map[string]string{"src/a": "a", "src/b": "b", "src/c": "c", "src/d": "d", "src/e": "e", "src/f": "f", "src/g": "g"})
		before := f.picture()
		f.edit("r", "src/a", "edited")
		f.command("r", "echo more >> src/b")
		f.move("r", "src", "lib")
		f.edit("r", "lib/c", "edited", "lib/d", "-")
		f.command("r", "echo more >> lib/e; rm lib/f; mv lib/g g")
		f.undoes(before)
	})
}

func TestAFileIsWrittenAgainWhereItWasMovedFrom(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"a": "same"})
	before := f.picture()
	p := NewProposal(f.Journal)
	must(t, errors.Join(p.Move("a", "b"), p.Write("a", []byte("same"))))
	must(t, f.Apply(t.Context(), origin("r"), p))
	equal(t, "the copy", f.picture()["/b"], before["/a"])
	f.undoes(before)
}

func TestAMovedFileThatTheUserHasChangedStaysAndTheRestGoesBack(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"src/a": "a", "src/b": "b", "src/c": "c"})
	f.move("r", "src", "lib")
	f.write("lib/a", "the user's")
	f.write("lib/b", "the user's")
	f.edit("r", "lib/b", "edited")
	equal(t, "conflicts", len(f.undo(Selection{}).Conflicts), 4)
	equal(t, "files", []string{f.read("lib/a"), f.read("lib/b"), f.read("src/c")}, []string{"the user's", "edited", "c"})
}

func TestAMoveIsUndoneAfterALaterRunThatChangedTheFile(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"src/a": "a", "src/b": "b", "src/c": "c"})
	before := f.picture()
	f.move("move", "src", "lib")
	f.edit("change", "lib/a", "edited")
	f.command("change", "echo more >> lib/b; rm lib/c")
	f.undo(Selection{})
	f.undoes(before)
}
