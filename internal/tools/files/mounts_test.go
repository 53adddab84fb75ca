package files

import (
	"os"
	"path/filepath"
	"testing"

	"ambit/internal/kept"
	"ambit/internal/testenv"
)

func TestKeptTextIsReadAndSearchedButNothingElseOfTheDataFolder(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{"a.txt": "a\n"})
	c.config.Home = testenv.Dir(t, map[string]string{"kept/other/1": "another conversation's\n"})
	c.config.Kept = kept.New(filepath.Join(c.config.Home, "kept", "own"))
	defer c.config.Kept.Close()
	c.resume()
	c.refuses("not kept", readCall("/kept/1"))
	path, err := c.config.Kept.Save("one\ntwo\nthree\n")
	c.check(err)

	c.says(readCall(path).with("offset", 2), "2\ttwo\n", "!one")
	c.says(searchCall("thr").with("path", path), "3:three")
	c.says(searchCall("two").with("path", "/kept"), "/kept/1", "!"+c.config.Home)
	c.refuses("not kept", readCall("/kept/2"))
	c.refuses("leads out of /kept", readCall("/kept/../other/1"))
	c.refuses("only read", writeCall(path, "x"))
}

func TestTemporaryFolderIsSeenByEverySpellingAndNoLinkLeadsOut(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{"a.txt": "in the workspace\n"})
	c.refuses("no command has run", readCall("$TMPDIR/out.txt"))
	temp := testenv.Dir(t, map[string]string{"out.txt": "saved\n"})
	outside := testenv.Dir(t, map[string]string{"private.txt": "private\n"})
	root, err := os.OpenRoot(temp)
	c.check(err)
	defer root.Close()
	c.config.Temp = func() (*os.Root, string) { return root, "/tmp" }
	c.resume()

	for _, folder := range []string{"/tmp", "$TMPDIR", "${TMPDIR}", temp} {
		c.says(readCall(folder+"/out.txt"), "1\tsaved")
	}
	c.says(call{"list_files", args{"path": "$TMPDIR"}}, "/tmp/out.txt")
	c.says(readCall(filepath.Join(c.dir, "a.txt")), "in the workspace")
	c.refuses("Did you mean /tmp/out.txt", readCall("/tmp/ot.txt"))
	if err := os.Symlink(outside, filepath.Join(temp, "link")); err != nil {
		t.Skip(err)
	}
	c.refuses("leads out of /tmp", readCall("/tmp/link/private.txt"))
	c.says(searchCall("private").with("path", "/tmp"), "No matches")
}
