package change

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"ambit/internal/change/blob"
	"ambit/internal/msg"
	"ambit/internal/testenv"
)

func TestProposalIsAnOverlayWithANetEffect(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"a": "1\n", "b": "2\n", "c": "3\n", "same": "4\n", ".env": "KEY=old\n"})
	before := f.picture()
	p := f.propose("a", "secret\n", "c", "-", "same", "4\n", "brief", "x", "brief", "-", ".env", "KEY=new\n", "AGENTS.md", "hi\n")
	must(t, p.Move("b", "via"))
	must(t, p.Move("via", "deep/b"))
	must(t, p.Write("deep/b", []byte("2\n2\n")))
	content, err := p.Read("a")
	must(t, err)
	equal(t, "staged content", string(content), "secret\n")
	if _, err := p.Read("c"); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("reading a deleted file: %v", err)
	}

	changes := p.Changes(strings.NewReplacer("secret", "[hidden]").Replace)
	equal(t, "changes", summaries(changes), []string{"modify a", "delete c", "modify .env", "create AGENTS.md", "move b deep/b"})
	equal(t, "diff", changes[0].Diff, "@@ -1 +1 @@\n-1\n+[hidden]\n")
	equal(t, "sensitive", []any{changes[2].Sensitive, changes[2].Diff}, []any{true, ""})
	equal(t, "steers", changes[3].ControlFile, true)
	equal(t, "lines added by the move", []int{changes[4].Added, changes[4].Removed}, []int{1, 0})
	f.looksLike(before)

	must(t, f.Apply(t.Context(), origin("r"), p))
	equal(t, "moved content", f.read("deep/b"), "2\n2\n")
	f.undoes(before)
}

func TestDiffsObeyAByteOrderMarkAndNameBinaries(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"wide": "\xff\xfea\x00\n\x00", "raw": "\x00\x01"})
	changes := f.propose("wide", "\xff\xfeb\x00\n\x00", "raw", "\x00\x02").Changes(unmasked)
	equal(t, "diff", changes[0].Diff, "@@ -1 +1 @@\n-a\n+b\n")
	equal(t, "binary", changes[1].Note+changes[1].Diff, "binary")
}

func TestProposalRefusesWhatItCannotDoSafely(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"file": "x", "dir/in": "y", "huge": ""})
	must(t, os.Truncate(filepath.Join(f.work, "huge"), blob.MaxSize+1))
	p := f.propose("new", "z")
	for name, want := range map[string]string{
		"../out": "not a path inside", "/abs": "not a path inside", ".git/config": "belongs to Git", "sub/.GIT/x": "belongs to Git",
		"dir": "is a folder", "file/under": "not a folder", "new/under": "cannot both be files", "huge": "64 MB",
	} {
		mentions(t, p.Write(name, nil), want)
	}
	if err := p.Move("file", "dir/in"); !errors.Is(err, fs.ErrExist) {
		t.Fatalf("moving onto a file: %v", err)
	}
	equal(t, "changes", summaries(p.Changes(unmasked)), []string{"create new"})
}

func TestApplyRefusesFilesChangedSinceTheProposal(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"edited": "echo mine > edited", "deleted": "rm deleted", "created": "echo mine > created",
		"dir": "mv dir elsewhere; ln -s elsewhere dir",
	} {
		f := plain(t, map[string]string{"edited": "1", "deleted": "2", "dir/x": "3", "other": "4"})
		p := f.propose("other", "new", "edited", "new", "deleted", "-", "created", "new", "dir/x", "new")
		f.shell(script)
		before := f.picture()
		err := f.Apply(t.Context(), origin("r"), p)
		if !errors.Is(err, ErrStale) {
			t.Fatalf("%s: %v", script, err)
		}
		mentions(t, err, name, "read it again")
		f.looksLike(before)
		equal(t, "runs", len(f.runs()), 0)
	}
}

func TestASaveWhileTheJournalSyncsIsKept(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"a": "1", "b": "2"})
	f.fault = func(step string) error {
		if step == "stage" && f.read("b") == "2" {
			f.write("b", "the user's")
		}
		return nil
	}
	if err := f.Apply(t.Context(), origin("r"), f.propose("a", "new", "b", "new")); !errors.Is(err, ErrStale) {
		t.Fatal(err)
	}
	equal(t, "files", f.read("a")+" "+f.read("b"), "1 the user's")
	equal(t, "entries", len(f.picture()), 3)
}

func TestAFileCanBecomeAFolder(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"pkg": "code"})
	before := f.picture()
	p := NewProposal(f.Journal)
	must(t, p.Move("pkg", "pkg/main"))
	must(t, f.Apply(t.Context(), origin("r"), p))
	equal(t, "content", f.read("pkg/main"), "code")
	f.undoes(before)
}

func TestWritersTakeTurns(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"count": "0"})
	var writers sync.WaitGroup
	for i := range 8 {
		j := f.Journal
		if i%2 == 0 {
			j = f.reopen().Journal
		}
		writers.Go(func() {
			for err := error(ErrStale); errors.Is(err, ErrStale); {
				if err = increment(t.Context(), j, fmt.Sprint("run", i)); err != nil && !errors.Is(err, ErrStale) {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	equal(t, "count", f.read("count"), "8")
	for range 8 {
		equal(t, "conflicts", f.undo(Selection{}).Conflicts, nil)
	}
	equal(t, "count", f.read("count"), "0")
}

func increment(ctx context.Context, j *Journal, run string) error {
	p := NewProposal(j)
	text, err := p.Read("count")
	if err != nil {
		return err
	}
	n, _ := strconv.Atoi(string(text))
	return errors.Join(p.Write("count", []byte(strconv.Itoa(n+1))), j.Apply(ctx, origin(run), p))
}

func TestWaitingForTheTurnCanBeCancelled(t *testing.T) {
	t.Parallel()
	f := plain(t, nil)
	running := f.begin("first", false)
	ctx, cancel := context.WithCancel(t.Context())
	_, err := f.reopen().Begin(ctx, origin("second"), Command{Progress: func(notice *msg.Message) {
		mentions(t, notice.Text, "Waiting")
		cancel()
	}})
	if !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	f.write("made", "by the live command")
	equal(t, "notices about a live command", f.recovered(), nil)
	outcome, err := running.Finish(ctx, unmasked)
	must(t, err)
	equal(t, "changes after cancelling", summaries(outcome.Changes), []string{"create made"})
}

func TestDataOfANewerAmbitIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	f := plain(t, nil)
	f.edit("r", "a", "1")
	testenv.Write(t, f.folder, map[string]string{"format": "2\n"})
	before := pictureOf(t, f.folder)
	mentions(t, f.Apply(t.Context(), origin("r"), f.propose("a", "2")), "newer Ambit")
	_, err := Open(Config{Dir: f.folder, Workspace: openWorkspace(t, f.work)})
	mentions(t, err, "newer Ambit")
	equal(t, "data", pictureOf(t, f.folder), before)
}

func TestOpeningAndReadingWriteNothing(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"a": "1"})
	equal(t, "notices", f.recovered(), nil)
	equal(t, "runs", f.runs(), nil)
	_, err := f.Coverage(t.Context())
	must(t, err)
	if _, err := os.Stat(f.folder); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("the data folder: %v", err)
	}
}

func TestFoldersAreMovedAndDeletedWholeAndUndone(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"src/a": "a", "src/deep/b": "b", "old/c": "c", "reused/d": "d"})
	f.shell("mkdir src/empty old/empty; chmod 750 src/deep; ln -s a src/link")
	before := f.picture()
	p := f.propose("src/new", "new")
	must(t, p.MoveFolder("src", "lib/src"))
	must(t, p.DeleteFolder("old"))
	must(t, p.DeleteFolder("reused"))
	must(t, p.Write("reused/e", []byte("e")))
	equal(t, "changes", summaries(p.Changes(unmasked)), []string{
		"move src/a lib/src/a", "move src/deep/b lib/src/deep/b", "move src/link lib/src/link symbolic link", "create lib/src/new",
		"delete old/c", "delete reused/d", "create reused/e", "delete old/empty folder", "move src/empty lib/src/empty folder",
	})
	must(t, f.Apply(t.Context(), origin("r"), p))
	f.shell(`test "$(echo * reused/* lib/src/*)" = "lib reused reused/e lib/src/a lib/src/deep lib/src/empty lib/src/link lib/src/new"`)
	equal(t, "the moved folder", f.picture()["/lib/src/deep"], before["/src/deep"])
	f.undoes(before)
}

func TestAFolderThatGainsAFileAfterApprovalIsLeftWhole(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"old/a": "a"})
	p := NewProposal(f.Journal)
	must(t, p.DeleteFolder("old"))
	f.write("old/mine", "mine")
	before := f.picture()
	mentions(t, f.Apply(t.Context(), origin("r"), p), "still holds mine")
	f.looksLike(before)
}
