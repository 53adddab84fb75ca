package change

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"ambit/internal/msg"
	"ambit/internal/testenv"
	"ambit/internal/workspace"
)

// twoFolders is a workspace and a folder beside it, each with a file named a.
type twoFolders struct {
	*testing.T
	data, own, other string
}

func newTwoFolders(t *testing.T) twoFolders {
	t.Helper()
	t.Parallel()
	top := testenv.Dir(t, map[string]string{"one/a": "old", "two/a": "old"})
	return twoFolders{t, filepath.Join(top, "home", "changes"), filepath.Join(top, "one"), filepath.Join(top, "two")}
}

func (f twoFolders) open(dir string, writable ...string) *Journal {
	f.Helper()
	w, err := workspace.Open(dir)
	f.must(err)
	f.Cleanup(func() { w.Close() })
	for _, other := range writable {
		f.must(w.AddWritable(other))
	}
	j, err := Open(Config{Dir: f.data, Workspace: w})
	f.must(err)
	return j
}

func (f twoFolders) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// stage has each of the folders' a hold a text.
func (f twoFolders) stage(j *Journal, text string, dirs ...string) *Proposals {
	f.Helper()
	all := j.Folders().NewProposals()
	for _, dir := range dirs {
		f.must(all.Write(filepath.Join(dir, "a"), []byte(text)))
	}
	return all
}

func (f twoFolders) write(j *Journal, run string, dirs ...string) {
	f.Helper()
	f.must(f.stage(j, run, dirs...).Apply(f.Context(), Origin{Conversation: "c", Run: run, Call: "call"}))
}

func (f twoFolders) hold(own, other string) {
	f.Helper()
	for dir, want := range map[string]string{f.own: own, f.other: other} {
		if got, _ := os.ReadFile(filepath.Join(dir, "a")); string(got) != want {
			f.Errorf("%s holds %q, want %q", dir, got, want)
		}
	}
}

func TestUndoGoesBackThroughAWorkspacesOwnRunsInEveryFolder(t *testing.T) {
	f := newTwoFolders(t)
	j := f.open(f.own, f.other)
	f.write(j, "first", f.own, f.other)
	f.write(j, "second", f.other)
	f.write(j, "third", f.own)
	theirs := f.open(f.other).Folders().NewProposals()
	f.must(theirs.Write("b", []byte("theirs")))
	f.must(theirs.Apply(t.Context(), Origin{Run: "theirs"}))

	later := f.open(f.own)
	for _, want := range [][2]string{{"first", "second"}, {"first", "first"}, {"old", "old"}} {
		_, err := later.Undo(t.Context(), Selection{})
		f.must(err)
		f.hold(want[0], want[1])
	}
	if _, err := later.Undo(t.Context(), Selection{}); !errors.Is(err, ErrNothingToDo) {
		t.Errorf("a run of the other folder's own was undone: %v", err)
	}
	report, err := later.Redo(t.Context(), Selection{})
	f.must(err)
	if want := []string{"a", filepath.ToSlash(f.other) + "/a"}; !slices.Equal(report.Restored, want) {
		t.Errorf("restored %q, want %q", report.Restored, want)
	}
}

func TestAStaleFileInOneFolderStopsTheChangesInAll(t *testing.T) {
	f := newTwoFolders(t)
	all := f.stage(f.open(f.own, f.other), "new", f.own, f.other)
	testenv.Write(t, f.other, map[string]string{"a": "the user's"})
	if err := all.Apply(t.Context(), Origin{Run: "r"}); !errors.Is(err, ErrStale) {
		t.Errorf("got %v", err)
	}
	f.hold("old", "the user's")
}

func TestAnEditThatEndsBetweenTwoFoldersIsNotCalledApplied(t *testing.T) {
	f := newTwoFolders(t)
	j := f.open(f.own, f.other)
	j.Folders()[1].fault = func(string) error { return errors.New("the disk failed") }
	err := f.stage(j, "new", f.own, f.other).Apply(t.Context(), Origin{Run: "r", Call: "call"})
	if err == nil || msg.Of(err).Code != "undo.partly_applied" {
		t.Fatalf("got %v", err)
	}
	later := f.open(f.own)
	if applied, err := later.Applied(t.Context(), "r", "call"); applied || err != nil {
		t.Errorf("applied: %v, %v", applied, err)
	}
	_, err = later.Undo(t.Context(), Selection{})
	f.must(err)
	f.hold("old", "old")

	f.write(f.open(f.own, f.other), "whole", f.own, f.other)
	if applied, err := later.Applied(t.Context(), "whole", "call"); !applied || err != nil {
		t.Errorf("applied: %v, %v", applied, err)
	}
}

func TestUndoNamesAnAddedFolderThatIsGone(t *testing.T) {
	f := newTwoFolders(t)
	f.write(f.open(f.own, f.other), "run", f.own, f.other)
	f.must(os.Rename(f.other, f.other+"-moved"))
	later := f.open(f.own)
	report, err := later.Undo(t.Context(), Selection{})
	f.must(err)
	f.hold("old", "")
	if notes := strings.Join(msg.Texts(report.Notes), "\n"); !strings.Contains(notes, f.other) {
		t.Errorf("the notes are %q", notes)
	}

	f.must(os.Rename(f.other+"-moved", f.other))
	_, err = later.Undo(t.Context(), Selection{})
	f.must(err)
	f.hold("old", "old")
}

func TestRewindCoversAddedFolders(t *testing.T) {
	f := newTwoFolders(t)
	j := f.open(f.own, f.other)
	f.write(j, "first", f.other)
	position, err := j.Position(t.Context(), "c")
	f.must(err)
	f.write(j, "second", f.own, f.other)
	if detail, err := j.ShowConversation(t.Context(), "c", []Position{position}, strings.Clone); err != nil || len(detail.Files) != 2 {
		t.Errorf("got %+v, %v", detail, err)
	}
	_, err = j.Rewind(t.Context(), RewindRequest{Origin: Origin{Conversation: "c", Run: "back"}, To: position, Later: []Position{position}})
	f.must(err)
	f.hold("old", "first")
}

func TestWorkspacesThatAddEachOtherDoNotDeadlock(t *testing.T) {
	f := newTwoFolders(t)
	var both sync.WaitGroup
	for _, j := range []*Journal{f.open(f.own, f.other), f.open(f.other, f.own)} {
		both.Go(func() {
			for range 10 {
				all, err := j.Folders().Begin(t.Context(), Origin{Run: j.workspace}, Command{Label: "scanned"})
				if err == nil {
					_, err = all.Finish(t.Context(), strings.Clone)
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	both.Wait()
}

func TestUndoKeepsWhatWasMovedOutOfAFolderThatIsGone(t *testing.T) {
	f := newTwoFolders(t)
	all, err := f.open(f.own, f.other).Folders().Begin(t.Context(), Origin{Run: "r"}, Command{Label: "move"})
	f.must(err)
	testenv.Write(t, f.own, map[string]string{"moved": "old"})
	f.must(os.Remove(filepath.Join(f.other, "a")))
	_, err = all.Finish(t.Context(), strings.Clone)
	f.must(errors.Join(err, os.RemoveAll(f.other)))
	_, err = f.open(f.own).Undo(t.Context(), Selection{})
	f.must(err)
	if _, err := os.Stat(filepath.Join(f.own, "moved")); err != nil {
		t.Errorf("the only copy is gone: %v", err)
	}
}
