package change

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestForgottenRunsLoseTheirWordsAndCanStillBeUndone(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"a": "old"})
	before := f.picture()
	private := Origin{Conversation: "private talk", Run: "first", Title: "A private title"}
	must(t, f.Apply(t.Context(), private, f.propose("a", "new")))
	command, err := f.Begin(t.Context(), private, Command{Label: "echo private"})
	must(t, err)
	f.write("b", "made")
	f.finish(command)
	f.edit("second", "c", "other")

	long := f.begin("third", false)
	must(t, Forget(f.folder, "private talk"))
	f.finish(long)

	must(t, filepath.WalkDir(f.folder, func(path string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte("private")) {
			t.Errorf("%s still tells of the conversation", path)
		}
		return err
	}))
	runs := f.runs()
	equal(t, "the titles", []string{runs[0].Title, runs[1].Title}, []string{"Do second", ""})
	f.undo(Selection{})
	f.undo(Selection{})
	f.looksLike(before)
}
