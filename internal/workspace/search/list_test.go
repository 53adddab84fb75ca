package search

import (
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"ambit/internal/redact"
	"ambit/internal/testenv"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

// openFinder returns a Finder, and name resolved in dir.
func openFinder(t testing.TB, dir, name string) (*Finder, workspace.Path) {
	t.Helper()
	w, err := workspace.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.Close() })
	start, err := w.Resolve(name)
	if err != nil {
		t.Fatal(err)
	}
	environ := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	return &Finder{Git: git.New(dir, environ), Masker: redact.New([]byte("test key"))}, start
}

// checkListed compares the files under name that are neither ignored nor sensitive.
func checkListed(t *testing.T, dir, name, pattern, want string) {
	t.Helper()
	finder, start := openFinder(t, dir, name)
	glob, err := ParseGlob(pattern)
	if err != nil {
		t.Fatal(err)
	}
	listing, err := finder.List(t.Context(), start, glob)
	var names []string
	for _, entry := range listing.Entries {
		if !entry.Mode.IsDir() && !entry.Ignored && !entry.Sensitive && path.Base(entry.Rel) != ".gitignore" {
			names = append(names, path.Join(listing.Dir.Rel, entry.Rel))
		}
	}
	if got := strings.Join(names, " "); err != nil || got != want {
		t.Errorf("under %q with %q: got %q, %v; want %q", name, pattern, got, err, want)
	}
}

func TestIgnoreRulesHoldWithAndWithoutGit(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		".gitignore": "\uFEFF*.log\r\n# note\r\nbuild/  \r\n/top\r\n", "a.go": "", "a.log": "", "top": "", ".env": "", ".ssh/config": "",
		"src/.gitignore": "!keep.log\ngen", "src/keep.log": "", "src/b.log": "", "src/top": "", "src/gen/c.go": "", "gen": "",
		"build/out.log": "", "build/deep/.gitignore": "*.tmp", "build/deep/x.tmp": "", "build/deep/y": "",
	}
	for _, dir := range []string{testenv.Dir(t, files), testenv.Repo(t, files)} {
		checkListed(t, dir, ".", "", "a.go gen src/keep.log src/top")
		checkListed(t, dir, "src", "", "src/keep.log src/top")
		checkListed(t, dir, "build", "", "build/deep/y build/out.log")
		checkListed(t, dir, "build/deep", "", "build/deep/y")
		checkListed(t, dir, "a.log", "", "a.log")
	}
}

func TestAnIgnoreFileInUTF16IsUnderstood(t *testing.T) {
	t.Parallel()
	checkListed(t, testenv.Dir(t, map[string]string{".gitignore": "\xFF\xFEa\x00\r\x00\n\x00", "a": "", "b": ""}), ".", "", "b")
}

func TestGitDecidesInItsRepositoryAndNotInANestedOne(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t, map[string]string{"tracked.log": "", "sub/a": ""})
	testenv.Write(t, dir, map[string]string{
		".gitignore": "*.log\nscratch/\n", ".git/info/exclude": "mine\n", "mine": "", "sub/new.log": "", "sub/new/b": "", "sub/new/c.log": "",
		"nested/.gitignore": "*.o\n", "nested/a.o": "", "nested/a.log": "", "scratch/work/a.log": "",
	})
	testenv.Git(t, filepath.Join(dir, "nested"), "init", "--quiet")
	checkListed(t, dir, ".", "", "nested/a.log sub/a sub/new/b tracked.log")
	checkListed(t, filepath.Join(dir, "sub"), ".", "", "a new/b")
	checkListed(t, filepath.Join(dir, "scratch"), ".", "", "work/a.log")
	checkListed(t, filepath.Join(dir, "scratch/work"), ".", "", "a.log")
}

func TestGlobs(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t, map[string]string{"a.go": "", "src/b.go": "", "src/ui/c.ts": "", "src/\u1112\u1161\u11ab": ""})
	checkListed(t, dir, ".", "*.go", "a.go src/b.go")
	checkListed(t, dir, ".", "./*.go", "a.go")
	checkListed(t, dir, ".", "src/**/*.{go,ts}", "src/b.go src/ui/c.ts")
	checkListed(t, dir, "src", "src/*.go", "src/b.go")
	checkListed(t, dir, "src", "ui/", "src/ui/c.ts")
	checkListed(t, dir, ".", "!src/**", "a.go")
	checkListed(t, dir, ".", "한", "src/\u1112\u1161\u11ab")
	if _, err := ParseGlob("[a"); err == nil {
		t.Error("an unclosed class is accepted")
	}
}

func TestEntriesComeInTheOrderOfTheirPaths(t *testing.T) {
	t.Parallel()
	const want = "a-b/x a.go a/b.c/x a/b/x a/c a0 b/x"
	files := map[string]string{}
	for name := range strings.FieldsSeq(want) {
		files[name] = ""
	}
	checkListed(t, testenv.Dir(t, files), ".", "", want)
}
