package files

import (
	"strconv"
	"strings"
	"testing"
)

// withAndWithoutResume runs a test in one process, and again with a new one at each call of pause.
func withAndWithoutResume(t *testing.T, files map[string]string, test func(c *conversation, pause func())) {
	t.Helper()
	t.Run("in one process", func(t *testing.T) { test(begin(t, files), func() {}) })
	t.Run("resumed", func(t *testing.T) {
		c := begin(t, files)
		test(c, c.resume)
	})
}

func TestReplacingAFileNeedsAReadOfItsCurrentRevision(t *testing.T) {
	t.Parallel()
	withAndWithoutResume(t, map[string]string{"a": "one\n"}, func(c *conversation, pause func()) {
		c.do(editCall("a", "one", "two"))
		pause()
		c.refuses("have not read it", writeCall("a", "model\n"))
		c.do(readCall("a"))
		c.userSaves("a", "two\nuser\n")
		pause()
		c.refuses("Read it again", writeCall("a", "model\n"))
		c.refuses("Read it again", deleteCall("a"))
		c.says(editCall("a", "two", "three"), "changed elsewhere")
		pause()
		c.refuses("Read it again", writeCall("a", "model\n"))
		c.holds("a", "three\nuser\n")
		c.do(readCall("a"))
		c.do(moveCall("a", "b"))
		pause()
		c.do(writeCall("b", "model\n"))
		c.holds("b", "model\n")
	})
}

func TestReplacingAFileDropsNoLineThatWasNotRead(t *testing.T) {
	t.Parallel()
	const file = "one\r\npassword = \"hunter22\"\r\nthree\r\n"
	withAndWithoutResume(t, map[string]string{"a": file, "b": file}, func(c *conversation, pause func()) {
		c.do(readCall("a").with("limit", 1))
		c.do(readCall("b").with("limit", 1))
		pause()
		c.refuses("only part of it", writeCall("a", "uno\n"))
		c.do(readCall("a").with("offset", 2))
		c.do(editCall("a", "three", "tres\nfour"))
		pause()
		c.do(writeCall("a", "uno\n"))
		c.do(writeCall("a", "eins\n"))
		c.holds("a", "eins\r\n")
		c.do(deleteCall("b"), writeCall("b", "new\n"))
		c.holds("b", "new\n")
	})
}

func TestASaveWhileApprovalIsPendingWins(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{"a": "one\n"})
	c.do(readCall("a"))
	action := c.mustPrepare(writeCall("b", "new"), writeCall("a", "model\n"))
	c.userSaves("a", "user\n")
	if _, err := c.run(action); err == nil || !strings.Contains(err.Error(), "read it again") {
		t.Errorf("got %v", err)
	}
	c.holds("a", "user\n")
	c.lacks("b")
}

func TestAnEditToALineThatTheUserChangedIsStale(t *testing.T) {
	t.Parallel()
	withAndWithoutResume(t, map[string]string{"a": "limit = 10\nname = x\nsize = 1\n"}, func(c *conversation, pause func()) {
		c.do(readCall("a"))
		c.userSaves("a", "limit = 100\nname = x\nsize = 1\n")
		for range 2 {
			pause()
			c.refuses("are now:\n1\tlimit = 100", editCall("a", "limit = 10", "limit = 20"))
		}
		c.do(editCall("a", "= x", "= y", "= y", "= z"))
		pause()
		c.do(editCall("a", "= z", "= w"))
		c.refuses("stale", editCall("a", "limit = 10", "limit = 20"))
		c.do(editCall("a", "limit = 100", "limit = 20"))
		c.holds("a", "limit = 20\nname = w\nsize = 1\n")
	})
}

func TestALineThatTheUserPutBackIsStaleToo(t *testing.T) {
	t.Parallel()
	withAndWithoutResume(t, map[string]string{"a": "limit = 100\n"}, func(c *conversation, pause func()) {
		c.do(readCall("a"))
		c.do(editCall("a", "100", "10"))
		c.userSaves("a", "limit = 100\n")
		pause()
		c.refuses("stale", editCall("a", "limit = 10", "limit = 20"))
	})
}

func TestPagesOfOneRevisionAddUp(t *testing.T) {
	t.Parallel()
	withAndWithoutResume(t, map[string]string{"a": "a = 1\nb = 2\nc = 3\n"}, func(c *conversation, pause func()) {
		c.do(readCall("a").with("limit", 1))
		c.do(readCall("a").with("offset", 3))
		c.userSaves("a", "# new\na = 1\nb = 2\nc = 3\n")
		pause()
		c.refuses("stale", editCall("a", "2", "5"))
		c.do(editCall("a", "1", "4", "3", "6"))
	})
}

func TestADraftThatDidNotRunTeachesNothing(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{"a": "one\n"})
	c.do(readCall("a"))
	c.mustPrepare(writeCall("a", "two\n"), writeCall("b", "same\n"))
	c.userSaves("b", "same\n")
	c.refuses("have not read it", writeCall("b", "x"))
	c.do(writeCall("a", "three\n"))
}

func TestMemoryIsBoundedAndKeepsEveryRevision(t *testing.T) {
	t.Parallel()
	m, lines := newTracker(), linesOf(numbered(maxPageLines, "%d\n"))
	for i := range 3000 {
		m.note(seenUpdate{Path: strconv.Itoa(i), seenFile: seenFile{Revision: "r", Lines: lines}})
	}
	held := 0
	for _, file := range m.files {
		held += len(file.Lines)
	}
	if held > maxTracked || held != m.hashes || m.lookUp("0").Revision != "r" || len(m.lookUp("2999").Lines) != maxPageLines {
		t.Errorf("%d hashes are held, and %d counted", held, m.hashes)
	}
	if size := len(seenUpdate{Path: "a", seenFile: seenFile{Lines: lines}}.encode()); size > 6*maxPageLines {
		t.Errorf("a page's memo takes %d bytes", size)
	}
}
