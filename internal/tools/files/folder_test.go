package files

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"ambit/internal/change"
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
	c.check(os.Truncate(filepath.Join(c.dir, "large", "dump"), change.DefaultQuota))
	c.refuses("already exists", moveCall("src", "taken"))
	c.refuses("into itself", moveCall("src", "src/inner"))
	c.refuses("Git's own data", moveCall("src", "sub/.git"))
	c.refuses("belongs to Git", deleteCall("nested"))
	c.refuses("over its quota", deleteCall("large"))
	c.refuses("workspace itself", deleteCall("."))
	c.refuses("already", moveCall("src", "one"), moveCall("src", "two"))
	c.refuses("is a folder", moveCall("src", "one"), writeCall("one", "x"))
	c.holds("src/a", "a")
}

func TestEachFileOfAFolderIsJudgedByItself(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{".ssh/id": "key", "docs/AGENTS.md": "rules"})
	flags := map[string]tool.FileChange{}
	for _, file := range c.mustPrepare(moveCall(".ssh", "plain"), deleteCall("docs")).Effects.Files {
		flags[file.Path] = file
	}
	if !flags["plain/id"].Sensitive || !flags["docs/AGENTS.md"].ControlFile {
		t.Errorf("the effects are %+v", flags)
	}
	c.refuses("sensitive", moveCall(".ssh", "plain"), editCall("plain/id", "key", "x"))
}

func TestAFileTooLargeToEditIsMovedAndDeleted(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{"video": ""})
	c.check(os.Truncate(filepath.Join(c.dir, "video"), 1<<30))
	c.do(moveCall("video", "clips/video"))
	c.lacks("video")
	c.do(deleteCall("clips/video"))
	c.lacks("clips/video")
}

func manyFiles(folder string, count int) map[string]string {
	files := map[string]string{}
	for i := range count {
		files[fmt.Sprintf("%s/%d/%d", folder, i/100, i)] = fmt.Sprint(i)
	}
	return files
}

func TestALargeFolderIsOneChangeWithTheFlagsOfAllItsFiles(t *testing.T) {
	t.Parallel()
	files := manyFiles("src", 30)
	for i := range change.ListedInFolder {
		files[fmt.Sprintf("src/a%d/AGENTS.md", i)] = "rules"
	}
	files["src/edited"], files["src/z/.env"] = "1\n", "KEY=1"
	c := begin(t, files)
	c.do(readCall("src/edited"))
	action := c.mustPrepare(moveCall("src", "lib"), editCall("lib/edited", "1", "2"))
	changes := action.Effects.Files
	if folder := changes[0]; folder.Name() != "lib/" || folder.From != "src" || folder.Files != 31 || !folder.Sensitive || !folder.ControlFile {
		t.Errorf("the folder is shown as %+v", folder)
	}
	if last := changes[len(changes)-1]; len(changes) != change.ListedInFolder+2 || last.Path != "lib/edited" || last.Diff == "" {
		t.Errorf("%d changes end with %+v", len(changes), last)
	}
	_, err := c.run(action)
	c.check(err)
	c.holds("lib/z/.env", "KEY=1")
	c.lacks("src")

	approved := c.mustPrepare(deleteCall("lib/0"))
	c.userSaves("lib/0/7", "newer")
	if again := c.mustPrepare(deleteCall("lib/0")); len(again.Effects.Files) != 1 || again.Effects.Hash() == approved.Effects.Hash() {
		t.Errorf("after a change in the folder, the effects are %+v", again.Effects)
	}
	if _, err := c.run(approved); err == nil {
		t.Error("a file was deleted that had changed since the approval")
	}
}

func BenchmarkFolder(b *testing.B) {
	for _, count := range []int{5000, 50000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			c := begin(b, manyFiles("src", count))
			b.ReportAllocs()
			for b.Loop() {
				c.do(moveCall("src", "lib"))
				c.do(moveCall("lib", "src"))
			}
		})
	}
}
