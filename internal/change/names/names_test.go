package names

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"ambit/internal/testenv"
	"ambit/internal/workspace"
)

// skipped stands for Ambit's data folder.
const skipped = "a/home"

// rig is an Index of a real folder.
type rig struct {
	*Index
	t   testing.TB
	dir string
	// ignore lists the ignored folders.
	ignore []string
}

func newRig(t testing.TB, files ...string) *rig {
	r := open(t, testenv.Dir(t, nil))
	r.create(files...)
	return r
}

func open(t testing.TB, dir string) *rig {
	root, err := os.OpenRoot(dir)
	must(t, err)
	t.Cleanup(func() { _ = root.Close() })
	return &rig{Index: New(root, skipped), t: t, dir: dir}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r *rig) path(rel string) string { return filepath.Join(r.dir, rel) }

func (r *rig) create(files ...string) {
	for _, name := range files {
		testenv.Write(r.t, r.dir, map[string]string{name: ""})
	}
}

// numbered fills in a pattern with the numbers below count.
func numbered(pattern string, count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprintf(pattern, i))
	}
	return names
}

func (r *rig) update() []Entry {
	r.t.Helper()
	entries, err := r.Update(r.t.Context(), func(folder string) bool { return slices.Contains(r.ignore, folder) })
	must(r.t, err)
	return entries
}

func (r *rig) expect(kind Kind, want ...string) {
	r.t.Helper()
	var got []string
	for _, e := range r.update() {
		if e.Kind&kind != 0 {
			got = append(got, e.Path)
		}
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("kind %d: got %q, want %q", kind, got, want)
	}
}

// listAfresh is what an Index should hold, found the plain way and from whole paths.
func (r *rig) listAfresh() (entries []Entry) {
	must(r.t, fs.WalkDir(r.root.FS(), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		var kind Kind
		switch folder := "/" + path.Dir(name) + "/"; {
		case name == skipped:
		case strings.EqualFold(d.Name(), ".git"):
			kind = Git
		case !strings.Contains(folder, "/node_modules/"):
			if workspace.Sensitive(name) {
				kind |= Sensitive
			}
			if workspace.IsControlFile(name) && !workspace.IsControlFile(path.Dir(name)) {
				kind |= ControlFile
			}
		}
		if kind != 0 {
			entries = append(entries, Entry{name, d.Type(), kind})
		}
		if !d.IsDir() {
			return nil
		}
		if kind == Git || name == skipped {
			return fs.SkipDir
		}
		has := func(part string) bool {
			_, err := r.root.Lstat(path.Join(name, part))
			return err == nil
		}
		if has("HEAD") && (has("commondir") || has("objects") && has("refs")) {
			entries = append(entries, Entry{name, fs.ModeDir, Bare})
		}
		return nil
	}))
	return entries
}

func (r *rig) expectCurrent(after string) {
	r.t.Helper()
	if got, want := r.update(), r.listAfresh(); !slices.Equal(got, want) {
		r.t.Fatalf("after %s:\n got %v\nwant %v", after, got, want)
	}
}

func TestOnlyTheNamesThatASandboxGuardsAreKept(t *testing.T) {
	t.Parallel()
	r := newRig(t, "main.go", "a/.env", "a/home/.env", "a/.docker/config.json", "a-b/config.json", ".ssh/deep/id", ".claude/x/AGENTS.md",
		".github/hooks/x", "sub/.GIT/.env", "node_modules/x/.env", "node_modules/x/.git", "bare/HEAD", "bare/objects/x", "bare/refs/x", "half/HEAD", "half/refs")
	r.expect(Sensitive, ".ssh", ".ssh/deep", ".ssh/deep/id", "a/.docker/config.json", "a/.env")
	r.expect(ControlFile, ".claude", ".github/hooks")
	r.expect(Git, "node_modules/x/.git", "sub/.GIT")
	r.expect(Bare, "bare")
}

func TestACancelledUpdateLosesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, "a/b/.env", "c/d/.env")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := r.Update(ctx, func(folder string) bool {
		if folder == "a" {
			cancel()
		}
		return false
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want the cancellation", err)
	}
	r.expect(Sensitive, "a/b/.env", "c/d/.env")
}

func TestAnIgnoredFolderIsListedWithinItsAllowance(t *testing.T) {
	t.Parallel()
	r := newRig(t, append(numbered("data/%d/x", 300), "data/7/deep/er/.env")...)
	r.ignore = []string{"data"}
	r.expect(Sensitive|Unlisted, "data/7/deep/er/.env")
}

func TestOfALargeIgnoredFolderTheTopIsListed(t *testing.T) {
	t.Parallel()
	r := newRig(t, append(numbered("data/wide/%d", topShare), "data/wide/.env", "data/.env", "data/narrow/deep/.env")...)
	// Its allowance has been spent.
	r.top.children = []*folder{newFolder(r.top, "data")}
	r.top.children[0].allowance = new(atomic.Int64)
	r.ignore = []string{"data"}
	r.expect(Sensitive|Unlisted, "data/.env", "data/narrow/deep/.env", "data/wide")
}

// eachWay runs a test with the times of folders and, where there are any, with watches.
func eachWay(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Parallel()
	t.Run("times", func(t *testing.T) { test(t, newRig(t)) })
	t.Run("watches", func(t *testing.T) {
		r := newRig(t)
		r.checksLeft = 0
		test(t, r)
	})
}

func TestWhatWasLeftOutIsListedOnceItIsSmallOrNoLongerIgnored(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		r.ignore = []string{"node_modules", "target"}
		r.create(slices.Concat(numbered("node_modules/%d", topShare), numbered("target/%d/x", topShare/2), []string{"node_modules/.git", "target/CACHEDIR.TAG", "target/0/a/.git"})...)
		r.expect(Git|Unlisted, "node_modules", "target/0")
		must(t, os.Remove(r.path("node_modules/0")))
		r.expect(Git|Unlisted, "node_modules/.git", "target/0")
		r.ignore = nil
		r.expect(Git|Unlisted, "node_modules/.git", "target/0/a/.git")
	})
}

func TestACommandCannotPutANameOutOfSight(t *testing.T) {
	eachWay(t, func(_ *testing.T, r *rig) {
		r.create("known/.env")
		r.update()
		r.ignore = []string{"known", "new"}
		r.create(slices.Concat(numbered("known/%d", 2*topShare), numbered("new/%d", 2*topShare), []string{"known/CACHEDIR.TAG", "new/CACHEDIR.TAG", "new/a/.git"})...)
		r.expect(Sensitive|Git|Unlisted, "known/.env", "new/a/.git")
	})
}

func TestAFolderThatCannotBeListedIsNamed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix permissions")
	}
	eachWay(t, func(t *testing.T, r *rig) {
		r.create("a/b/.env")
		r.expect(Sensitive|Locked, "a/b/.env")
		for _, mode := range []fs.FileMode{0, 0o300, 0o600} {
			must(t, os.Chmod(r.path("a"), mode))
			r.expect(Sensitive|Locked, "a")
			must(t, os.Chmod(r.path("a"), 0o700))
			r.expect(Sensitive|Locked, "a/b/.env")
		}
	})
}
