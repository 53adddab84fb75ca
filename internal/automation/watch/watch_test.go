package watch

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ambit/internal/testenv"
)

func folderOf(t *testing.T, dir string, patterns ...string) *Folder {
	t.Helper()
	f, err := NewFolder(dir, t.TempDir(), WatchedFiles{Patterns: patterns, QuietMS: 20})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestChangesAreThoseOfWatchedFilesHoweverTheyAreMade(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t, map[string]string{".gitignore": "build/\ninbox/\n", "notes/a.md": "a", "notes/b.md": "b"})
	f := folderOf(t, dir, " *.md ", "inbox/", "!inbox/old/")
	known, err := f.List(t.Context(), nil)
	testenv.Write(t, dir, map[string]string{"notes/before.md": "while nothing watched"})
	w, startErr := f.Start(t.Context(), known)
	if err := errors.Join(err, startErr); err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	expect := func(want ...string) {
		t.Helper()
		var got []string
		for len(got) < len(want) {
			err := w.Wait(t.Context())
			now, settled, lookErr := w.Look(t.Context(), known)
			if err = errors.Join(err, lookErr); err != nil {
				t.Fatal(err)
			} else if !settled {
				continue
			}
			for _, change := range w.Compare(known, now) {
				got = append(got, string(change.Op)+" "+change.Path)
			}
			known = now
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	expect("create notes/before.md")
	testenv.Write(t, dir, map[string]string{
		"build/out.md": "x", "main.go": "x", "inbox/.env": "x", "inbox/old/x": "x", "notes/a.md~": "saved",
		"inbox/big.pdf": "", "inbox/big.x1Y2.pdf.part": "half", "inbox/other.pdf.download/other.pdf": "half",
	})
	if err := errors.Join(os.Rename(filepath.Join(dir, "notes/a.md~"), filepath.Join(dir, "notes/a.md")), os.Remove(filepath.Join(dir, "notes/b.md"))); err != nil {
		t.Fatal(err)
	}
	expect("delete notes/b.md", "modify notes/a.md")
	if err := os.Rename(filepath.Join(dir, "inbox/big.x1Y2.pdf.part"), filepath.Join(dir, "inbox/big.pdf")); err != nil {
		t.Fatal(err)
	}
	expect("create inbox/big.pdf")
	if err := os.Rename(testenv.Dir(t, map[string]string{"deep/한글.txt": "x"}), filepath.Join(dir, "inbox/moved")); err != nil {
		t.Fatal(err)
	}
	expect("create inbox/moved/deep/한글.txt")
	testenv.Write(t, dir, map[string]string{"inbox/moved/deep/한글.txt": "longer"})
	expect("modify inbox/moved/deep/한글.txt")
}

func TestWhatAPatternNamesIsWatchedAlthoughItIsIgnored(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t, map[string]string{
		".gitignore": "tmp/\nnode_modules/\n*.pdf\nscans/*\n", "drop/.gitignore": "*\n", "drop/a": "x", "drop/sub/b": "x",
		"scans/sub/c": "x", "tmp/in/d": "x", "tmp/other/e": "x", "src/f.js": "x", "src/g.pdf": "x", "src/node_modules/h.js": "x",
	})
	for pattern, want := range map[string]string{
		"drop/":   "drop/.gitignore drop/a drop/sub/b",
		"scans/":  "scans/sub/c",
		"tmp/in/": "tmp/in/d",
		"tmp":     "tmp/in/d tmp/other/e",
		"src/":    "src/f.js src/g.pdf",
		"*.pdf":   "src/g.pdf",
		"*.js":    "src/f.js",
		"*":       ".gitignore src/f.js",
	} {
		files, err := folderOf(t, dir, pattern).List(t.Context(), nil)
		if got := strings.Join(slices.Sorted(maps.Keys(files)), " "); err != nil || got != want {
			t.Errorf("%s watches %q, want %q: %v", pattern, got, want, err)
		}
	}
}

func TestPatternThatCouldNeverFireIsRefused(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t, map[string]string{"real/a": "x"})
	if err := os.Symlink("real", filepath.Join(dir, "link")); err != nil {
		t.Skip(err)
	}
	for pattern, refused := range map[string]bool{".git/refs/": true, ".ssh/*": true, "./.env": true, "link/": true, "link/sub/*.md": true, "real/": false, "later/": false} {
		if err := folderOf(t, dir, pattern).Check(); (err != nil) != refused {
			t.Errorf("%s gives %v", pattern, err)
		}
	}
}

func TestPatternsStayInTheWorkspace(t *testing.T) {
	t.Parallel()
	for _, patterns := range [][]string{nil, {""}, {"!*.md"}, {"../*"}, {"/etc/*"}, {"src/[a"}} {
		if (WatchedFiles{Patterns: patterns}).Check() == nil {
			t.Errorf("%q is taken", patterns)
		}
	}
}
