package watch

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"ambit/internal/testenv"
)

func TestChangesAreThoseOfWatchedFilesHoweverTheyAreMade(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t, map[string]string{".gitignore": "build/\n", "notes/a.md": "a", "notes/b.md": "b"})
	w, err := Start(t.Context(), dir, t.TempDir(), WatchedFiles{Patterns: []string{" *.md ", "inbox/", "!inbox/old/"}, QuietMS: 20})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	expect := func(want ...string) {
		t.Helper()
		var got []string
		for len(got) < len(want) {
			err := w.Wait(t.Context())
			changes, takeErr := w.Take(t.Context())
			if err = errors.Join(err, takeErr); err != nil {
				t.Fatal(err)
			}
			for _, change := range changes {
				got = append(got, string(change.Op)+" "+change.Path)
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	testenv.Write(t, dir, map[string]string{"build/out.md": "x", "main.go": "x", "inbox/.env": "x", "inbox/big.pdf.part": "x", "inbox/old/x": "x", "notes/a.md~": "saved"})
	if err := errors.Join(os.Rename(filepath.Join(dir, "notes/a.md~"), filepath.Join(dir, "notes/a.md")), os.Remove(filepath.Join(dir, "notes/b.md"))); err != nil {
		t.Fatal(err)
	}
	expect("delete notes/b.md", "modify notes/a.md")
	if err := os.Rename(testenv.Dir(t, map[string]string{"deep/한글.txt": "x"}), filepath.Join(dir, "inbox/moved")); err != nil {
		t.Fatal(err)
	}
	expect("create inbox/moved/deep/한글.txt")
	testenv.Write(t, dir, map[string]string{"inbox/moved/deep/한글.txt": "longer"})
	expect("modify inbox/moved/deep/한글.txt")
}

func TestPatternsStayInTheWorkspace(t *testing.T) {
	t.Parallel()
	for _, patterns := range [][]string{nil, {""}, {"!*.md"}, {"../*"}, {"/etc/*"}, {"src/[a"}} {
		if (WatchedFiles{Patterns: patterns}).Check() == nil {
			t.Errorf("%q is taken", patterns)
		}
	}
}
