package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ambit/internal/testenv"
)

// openSample opens base/project, with base/docs added, among links that lead in and out.
func openSample(t *testing.T) (w *Workspace, base string) {
	t.Helper()
	base = testenv.Dir(t, map[string]string{
		"project/src/a.go": "a", "project/.env": "e", "project/plain": "p", "project-other/b": "b", "docs/guide": "g",
		"project/shot\u202fPM/\u1112\u1161\u11ab.txt": "", "project/x\u00a0y": "", "project/x\u202fy": "",
	})
	for link, target := range map[string]string{
		"project/near": "src/a.go", "project/absolute": filepath.Join(base, "project/src"), "project/out": "../project-other",
		"project/dangling": "../project-other/new", "project/loop": "loop", "project/manual": "../docs", "alias": "project",
		"project/notes": ".env", "project/.env.local": "plain", "project/hop": ".env.local",
	} {
		if err := os.Symlink(target, filepath.Join(base, link)); err != nil {
			testenv.Missing(t, "symbolic links")
		}
	}
	w, err := Open(filepath.Join(base, "alias"), filepath.Join(base, "docs"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.Close() })
	return w, base
}

func TestNamesResolveToTheRealFile(t *testing.T) {
	t.Parallel()
	w, base := openSample(t)
	for name, want := range map[string]Path{
		"":                                    {Rel: "."},
		"./src//../src/new/b.go":              {Rel: "src/new/b.go"},
		"../project/plain":                    {Rel: "plain"},
		filepath.Join(base, "alias/src/a.go"): {Rel: "src/a.go"},
		"near":                                {Rel: "src/a.go", Via: "near"},
		"absolute/new.go":                     {Rel: "src/new.go", Via: "absolute/new.go"},
		"manual/guide":                        {Rel: "guide", Via: "manual/guide", ReadOnly: true},
		"../docs/guide":                       {Rel: "guide", ReadOnly: true},
	} {
		got, err := w.Resolve(name)
		if err != nil || got.Rel != want.Rel || got.Via != want.Via || got.ReadOnly != want.ReadOnly || got.Abs != filepath.Join(got.Root.Name(), got.Rel) {
			t.Errorf("%q: got %+v, %v", name, got, err)
		}
	}
	if link, err := w.ResolveEntry("out"); err != nil || link.Rel != "out" {
		t.Errorf("the link itself: got %+v, %v", link, err)
	}
}

func TestNamesThatLeaveAreRefused(t *testing.T) {
	t.Parallel()
	w, base := openSample(t)
	for _, name := range []string{"..", "../project-other/b", filepath.Join(base, "project-other/b"), "out/b", "out/new/file", "dangling", "missing/../out/b", "out/../x"} {
		if got, err := w.Resolve(name); !errors.Is(err, ErrOutside) {
			t.Errorf("%q: got %+v, %v", name, got, err)
		}
	}
	for name, want := range map[string]string{"loop": "loop", "a\x00": "NUL", "~/a": "not expanded", strings.Repeat("a/", 3000): "limit", "x y": "several names"} {
		if _, err := w.Resolve(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v", name, err)
		}
	}
}

func TestALookAlikeNameMeansTheOneOnDisk(t *testing.T) {
	t.Parallel()
	w, _ := openSample(t)
	got, err := w.Resolve("shot PM/한.txt")
	if err != nil || !got.Lookalike || !strings.HasPrefix(got.Rel, "shot\u202fPM/") {
		t.Fatalf("got %+v, %v", got, err)
	}
	if _, err := os.Stat(got.Abs); err != nil {
		t.Error(err)
	}
}

func TestEveryNameOnTheWayCanMakeAPathSensitive(t *testing.T) {
	t.Parallel()
	w, _ := openSample(t)
	for name, want := range map[string]bool{"notes": true, ".env.local": true, "hop": true, "plain": false, "near": false} {
		if got, err := w.Resolve(name); err != nil || got.Is(Sensitive) != want {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestOpenRefusesALinkThatTookTheFilesPlace(t *testing.T) {
	t.Parallel()
	w, _ := openSample(t)
	path, err := w.Resolve("plain")
	if err = errors.Join(err, os.Remove(path.Abs), os.Symlink(".env", path.Abs)); err != nil {
		t.Fatal(err)
	}
	if _, _, err := path.Open(); err == nil || !strings.Contains(err.Error(), "symbolic link") {
		t.Errorf("got %v", err)
	}
}

func TestOpenNamesAFolderThatCannotBeUsed(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t, map[string]string{"file": ""})
	for _, name := range []string{"file", "missing"} {
		if _, err := Open(dir, filepath.Join(dir, name)); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
