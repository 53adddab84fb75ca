package files

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"testing"

	"ambit/internal/tool"
)

// commandSaves changes the file a as one of the conversation's commands would.
func (c *conversation) commandSaves(content string) {
	c.Helper()
	const name = "a"
	sum := func(content []byte) string {
		sum := sha256.Sum256(content)
		return hex.EncodeToString(sum[:])
	}
	before, err := os.ReadFile(filepath.Join(c.dir, name))
	c.check(err)
	c.userSaves(name, content)
	c.tools["read_file"].OnFilesChanged([]tool.FileChange{{Op: tool.Modify, Path: name, Before: sum(before), After: sum([]byte(content))}})
}

func TestOwnCommandsDoNotMakeAnEditStale(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{"a": "x = old + 1\ny = old + 1\nlimit = 10\n"})
	c.do(readCall("a"))
	c.commandSaves("x = old + 2\ny = old + 1\nlimit = 10\n")
	c.commandSaves("x = old + 2\ny = old + 2\nlimit = 100\n")
	c.says(editCall("a", "x = old", "x = new"), "1\tx = old + 2")
	c.do(editCall("a", "old", "new"))
	c.refuses("3\tlimit = 100", editCall("a", "limit = 10", "limit = 20"))
	c.holds("a", "x = new + 2\ny = new + 2\nlimit = 100\n")
	c.do(deleteCall("a"))
}

func TestTheUsersChangeStaysStaleAfterACommands(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{"a": "x = old + 1\ny\n"})
	c.do(readCall("a"))
	c.userSaves("a", "x = old + 2\ny\n")
	c.commandSaves("x = old + 2\nz\n")
	c.refuses("stale", writeCall("a", "x = new + 1\nz\n"))
	c.refuses("stale", editCall("a", "old", "new"))
}

func TestWholeFileIsReplacedOnceACommandsLinesAreShown(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{"a": "one\n"})
	c.do(readCall("a"))
	c.commandSaves("one\nadded\n")
	c.refuses("2\tadded", writeCall("a", "two\n"))
	c.do(writeCall("a", "two\n"))
}

func TestLinesShownByAnErrorOrASearchCountAsSeen(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{"a": "x = old + 1\ny = was + 1\nlimit = 10\n"})
	c.do(readCall("a"))
	c.userSaves("a", "x = old + 2\ny = was + 2\nlimit = 100\n")
	c.refuses("1\tx = old + 2", editCall("a", "old", "new"))
	c.do(editCall("a", "old", "new"))
	c.do(searchCall("was"))
	c.do(editCall("a", "was", "is"))
	for range 2 {
		c.refuses("stale", editCall("a", "limit = 10", "limit = 20"))
		c.refuses("stale", writeCall("a", "other\n"))
	}
	c.holds("a", "x = new + 2\ny = is + 2\nlimit = 100\n")
}

func TestAMissBlamesAChangeOnlyIfSomeoneElseMadeIt(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{"a": "x = 1\n"})
	c.do(readCall("a"))
	c.commandSaves("x = 2\n")
	c.refuses("a: old", editCall("a", "nope", "y"))
	c.userSaves("a", "x = 3\n")
	c.refuses("changed since you last read it", editCall("a", "nope", "y"))
}
