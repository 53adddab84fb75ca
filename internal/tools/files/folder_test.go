package files

import (
	"os"
	"path/filepath"
	"testing"

	"ambit/internal/edit"
	"ambit/internal/tool"
)

func TestAFolderIsMovedAndDeleted(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{"src/a": "1\n", "src/deep/b": "b", "other/c": "c"})
	c.link("door", "other")
	c.do(readCall("src/a"))
	c.says(moveCall("src/", "lib/"), "Moved the folder src to lib (2 files)")
	c.lacks("src")
	c.do(writeCall("lib/a", "2\n"), deleteCall("door"))
	c.holds("other/c", "c")

	c.userSaves("lib/a", "mine\n")
	c.refuses("stale", deleteCall("lib"))
	c.do(readCall("lib/a"))
	c.says(deleteCall("lib"), "Deleted the folder lib (2 files)")
	c.lacks("lib")
}

func TestAFolderThatCannotGoWholeIsRefused(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{"src/a": "a", "taken/b": "b", "nested/.git/HEAD": "ref", "large/dump": ""})
	c.check(os.Truncate(filepath.Join(c.dir, "large", "dump"), 1<<30))
	c.refuses("already exists", moveCall("src", "taken"))
	c.refuses("into itself", moveCall("src", "src/inner"))
	c.refuses("Git's own data", moveCall("src", "sub/.git"))
	c.refuses("belongs to Git", deleteCall("nested"))
	c.refuses("use a command", deleteCall("large"))
	c.refuses("workspace itself", deleteCall("."))
	c.refuses("already", moveCall("src", "one"), moveCall("src", "two"))
	c.refuses("is a folder", moveCall("src", "one"), writeCall("one", "x"))
	c.holds("src/a", "a")
}

func TestEachFileOfAFolderIsJudgedByItself(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{".ssh/id": "key", "docs/AGENTS.md": "rules"})
	flags := map[string]tool.FileChange{}
	for _, change := range c.mustPrepare(moveCall(".ssh", "plain"), deleteCall("docs")).Effects.Files {
		flags[change.Path] = change
	}
	if !flags["plain/id"].Sensitive || !flags["docs/AGENTS.md"].ControlFile {
		t.Errorf("the effects are %+v", flags)
	}
	c.refuses("sensitive", moveCall(".ssh", "plain"), editCall("plain/id", "key", "x"))
}

func TestAFileTooLargeToEditIsMovedAndDeleted(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{"video": ""})
	c.check(os.Truncate(filepath.Join(c.dir, "video"), edit.MaxSize+1))
	c.do(moveCall("video", "clips/video"))
	c.lacks("video")
	c.do(deleteCall("clips/video"))
	c.lacks("clips/video")
}
