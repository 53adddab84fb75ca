//go:build unix

package files

import (
	"path/filepath"
	"syscall"
	"testing"
)

func TestAPipeNeverMakesAToolWait(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{"a": "text\n"})
	c.check(syscall.Mkfifo(filepath.Join(c.dir, "pipe"), 0o600))
	c.check(syscall.Mkfifo(filepath.Join(c.dir, ".gitignore"), 0o600))
	for _, each := range []call{readCall("pipe"), editCall("pipe", "a", "b"), writeCall("pipe", ""), deleteCall("pipe"), moveCall("pipe", "b"), searchCall("x").with("path", "pipe")} {
		c.refuses("is a named pipe", each)
	}
	c.refuses("Use list_files", readCall("pipe/é"))
	c.says(searchCall("text"), "a:1:text")
}

func TestANameCannotPassForSeveralLines(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{"a\nb": "text\n"})
	c.says(call{"list_files", args{}}, `"a\nb"`)
	c.says(searchCall("text"), `"a\nb":1:text`)
}
