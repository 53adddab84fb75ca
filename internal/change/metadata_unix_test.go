//go:build linux || darwin

package change

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"ambit/internal/msg"
	"ambit/internal/testenv"
)

// otherGroup is a group that this user can give a file to, besides the default.
func otherGroup(t *testing.T) int {
	if os.Geteuid() == 0 {
		return 4242
	}
	groups, _ := os.Getgroups()
	for _, group := range groups {
		if group != os.Getegid() {
			return group
		}
	}
	t.Log("this user has one group only")
	return os.Getegid()
}

func metadata(t *testing.T, path string) string {
	var stat unix.Stat_t
	must(t, unix.Stat(path, &stat))
	value := make([]byte, 64)
	n, err := unix.Getxattr(path, "user.note", value)
	must(t, err)
	return fmt.Sprintf("%o %d %s", stat.Mode, stat.Gid, value[:n])
}

func TestModeGroupAndAttributesSurvive(t *testing.T) {
	t.Parallel()
	for _, mode := range []os.FileMode{0o755, 0o600} {
		f := plain(t, map[string]string{"a": "1"})
		path := filepath.Join(f.work, "a")
		must(t, os.Chown(path, -1, otherGroup(t)))
		must(t, os.Chmod(path, mode))
		if unix.Setxattr(path, "user.note", []byte("kept"), 0) != nil {
			testenv.Missing(t, "a temporary folder with extended attributes")
		}
		want := metadata(t, path)

		f.edit("edit", "a", "2")
		equal(t, "after an edit", metadata(t, path), want)
		p := NewProposal(f.Journal)
		must(t, p.Move("a", "b"))
		must(t, f.Apply(t.Context(), origin("move"), p))
		equal(t, "after a move", metadata(t, filepath.Join(f.work, "b")), want)
		f.edit("delete", "b", "-")
		for range 3 {
			f.undo(Selection{})
		}
		equal(t, "after undo", metadata(t, path)+f.read("a"), want+"1")
		f.command("command", "echo 3 > a")
		f.undo(Selection{})
		equal(t, "after undoing a command", metadata(t, path)+f.read("a"), want+"1")
	}
}

func TestNewFilesGetTheUsualMode(t *testing.T) {
	t.Parallel()
	f := plain(t, nil)
	f.shell("mkdir usual; printf x > usual/file")
	f.edit("r", "new/file", "x")
	p := f.picture()
	equal(t, "modes", []string{p["/new"], p["/new/file"]}, []string{p["/usual"], p["/usual/file"]})
}

func TestHardLinksAreNeverSplitSilently(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"a": "1", "b": "2"})
	pending := f.propose("b", "new")
	f.shell("ln a a2; ln b b2")
	mentions(t, NewProposal(f.Journal).Write("a", []byte("new")), "hard links")
	edited := NewProposal(f.Journal)
	must(t, errors.Join(edited.Move("a", "c"), edited.Write("c", []byte("new"))))
	mentions(t, f.Apply(t.Context(), origin("r"), edited), "hard links")
	f.move("move", "a", "c")
	f.shell("test c -ef a2")
	f.undo(Selection{})
	f.shell("test a -ef a2")
	mentions(t, f.Apply(t.Context(), origin("r"), pending), "hard links")

	before := f.picture()
	f.command("r", "echo more >> a; chmod 700 b")
	mentions(t, f.undo(Selection{}).Notes, "no longer hard links: a, a2.")
	f.looksLike(before)
	f.shell("test b -ef b2")
}

func TestLinksAreMovedAndDeletedButNotWrittenThrough(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"target": "1"})
	f.shell("ln -s target link; ln -s /nowhere dangling")
	before := f.picture()
	p := f.propose("target", "2", "dangling", "-")
	mentions(t, p.Write("link", nil), "symbolic link")
	must(t, p.Move("link", "renamed"))
	must(t, f.Apply(t.Context(), origin("r"), p))
	f.shell("test -L renamed")
	equal(t, "through the link", f.read("renamed"), "2")
	f.undoes(before)
}

func TestUndoDoesNotFollowALinkThatReplacedAFolder(t *testing.T) {
	t.Parallel()
	outside := testenv.Dir(t, nil)
	for _, target := range []string{outside, "other"} {
		f := plain(t, map[string]string{"dir/a": "1", "other/b": "2"})
		f.edit("r", "dir/a", "-")
		f.shell("rmdir dir; ln -s '" + target + "' dir")
		before := f.picture()
		equal(t, "conflicts", f.undo(Selection{}).Conflicts, []Conflict{{"dir/a", msg.Plain("dir is not a folder")}})
		f.looksLike(before)
	}
	equal(t, "entries outside", len(pictureOf(t, outside)), 1)
}

func TestSavedDataIsOwnerOnlyAndKeptOnce(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"a": "same", "b": "same", "c": "other"})
	f.edit("r", "a", "other")
	f.command("r", "cp b d; rm c")
	defer f.finish(f.begin("r", true))
	equal(t, "copies", len(f.copies()), 2)
	for path, what := range pictureOf(t, f.folder) {
		if mode, _, _ := strings.Cut(what, " "); !strings.HasSuffix(mode, "------") {
			t.Errorf("%s has mode %s", path, mode)
		}
	}
}

func TestPipesAreNeverOpened(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"file": "1"})
	f.shell("mkfifo .gitignore")
	before := f.picture()
	mentions(t, NewProposal(f.Journal).Write(".gitignore", nil), "not a regular file")
	equal(t, "uncovered", f.command("r", "rm file; mkfifo file").Uncovered, []string{"file (not a regular file)"})
	mentions(t, f.undo(Selection{}).Conflicts, "move it away")
	f.shell("rm file")
	f.undo(Selection{Run: "r"})
	f.looksLike(before)
}

func TestReadOnlyFoldersAreRestored(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"old/a": "1"})
	t.Cleanup(func() {
		_, _ = os.Chmod(filepath.Join(f.work, "old"), 0o755), os.Chmod(filepath.Join(f.work, "new"), 0o755)
	})
	f.shell("chmod 555 old")
	before := f.picture()
	f.command("r", "chmod u+w old; rm -r old; mkdir new; echo 2 > new/b; chmod 444 new/b; chmod 555 new")
	f.undoes(before)
}

func TestARenameInCaseOnlyNeverLosesTheFile(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"readme": "text"})
	f.command("r", "mv readme README")
	f.shell("test -e readme || ln README readme") // both names answer, as where case is ignored
	mentions(t, f.undo(Selection{}).Conflicts, "only the case")
	equal(t, "content", f.read("README"), "text")
}

// identities gives each file's inode, date and number of links.
func (f *fixture) identities(names ...string) (all []string) {
	for _, name := range names {
		var stat unix.Stat_t
		must(f.t, unix.Stat(filepath.Join(f.work, name), &stat))
		all = append(all, fmt.Sprint(stat.Ino, stat.Mtim, stat.Nlink))
	}
	return all
}

func TestAMoveIsUndoneAndRedoneByAMove(t *testing.T) {
	eachWay(t, func(t *testing.T, open func(testing.TB, map[string]string) *fixture) {
		f := open(t, map[string]string{"a": "same", "b": "same", "c": "other", "d": "by the tool"})
		f.shell("touch -t 200101010000 a c d; touch -t 200202020000 b")
		want := f.identities("a", "b", "c", "d")
		f.command("r", "mkdir 1 2; mv a 2/; mv b 1/; mv c renamed")
		p := NewProposal(f.Journal)
		must(t, p.Move("d", "3/d"))
		must(t, f.Apply(t.Context(), origin("r"), p))
		equal(t, "moved", f.identities("2/a", "1/b", "renamed", "3/d"), want)
		f.undo(Selection{})
		equal(t, "undone", f.identities("a", "b", "c", "d"), want)
		f.redo(Selection{})
		equal(t, "redone", f.identities("2/a", "1/b", "renamed", "3/d"), want)
	})
}

func TestAMovedFileWithOtherLinksIsCopiedWithItsDate(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"a": "same", "b": "same"})
	f.shell("touch -t 200101010000 a b")
	f.command("r", "ln a link; rm b")
	f.undo(Selection{})
	f.shell(`test ! a -ef b; test ! b -nt a; test "$(cat b)" = same`)
}

func TestAFileRestoredOverAnotherGetsANewDate(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"a": "old", "built": ""})
	f.shell("touch -t 200101010000 a; touch -t 200202020000 built")
	f.command("r", "mv a a.bak; echo new > a")
	f.undo(Selection{})
	f.shell("test a -nt built")
}
