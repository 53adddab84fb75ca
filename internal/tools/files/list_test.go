package files

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAListingMarksWhatItDoesNotEnter(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{".gitignore": "dist\n", "dist/a.js": "built", "src/ui/a.ts": "", ".env": "", ".ssh/id": "", ".git/HEAD": ""})
	c.link("here", ".")
	c.check(os.Mkdir(filepath.Join(c.dir, "empty"), 0o755))
	want := ".env (sensitive)\n.gitignore\n.ssh/ (sensitive)\nempty/\nhere (link)\nsrc/ui/a.ts\n[Left out: 1 ignored path. Name one as path to see it.]\n"
	if got := c.do(call{"list_files", args{}}); got != want {
		t.Errorf("got %q", got)
	}
	c.says(call{"list_files", args{"path": "dist"}}, "dist/a.js")
	c.says(call{"list_files", args{"path": "empty"}}, "nothing to list")
	c.says(call{"list_files", args{"glob": "*.rs"}}, "No file matches")
	c.says(searchCall("built"), "No matches", "1 ignored path")
	c.says(searchCall("BUILT").with("path", "dist").with("ignore_case", true), "dist/a.js:1:built")
}

func TestLargeResultsSayWhatWasCut(t *testing.T) {
	t.Parallel()
	files := map[string]string{"z.txt": "", "program": "\x00hit"}
	for i := range maxListed + 100 {
		files[fmt.Sprintf("src/part%d/%03d.go", i%2, i)] = "hit" + strings.Repeat(" wide", 100)
	}
	c := begin(t, files)
	c.says(call{"list_files", args{}}, "src/part0/ (300 files)\nsrc/part1/ (300 files)\nz.txt\n", "602 files in all")
	c.says(call{"list_files", args{"glob": "*.go"}}, "src/part0/000.go", "100 more are not shown")
	c.says(searchCall("hit"), "src/part0/000.go:1:hit", "Only the first", "!program")
	c.says(searchCall("hit").with("path", "program"), "Not searched: program (not text)")
}
