package app

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"ambit/internal/extension"
	"ambit/internal/testenv"
)

func TestAnAddedFoldersSettingsAreReadAgainOnlyWhenTheyChange(t *testing.T) {
	t.Parallel()
	const name = ".claude/settings.json"
	denying := func(path string) string { return `{"permissions":{"deny":["Read(` + path + `)"]}}` }
	dir, l := testenv.Dir(t, map[string]string{name: denying("a"), "linked": denying("d")}), &extension.Library{Roots: defaultRoots()}
	if _, reliable := statSettings(dir, nil); !reliable {
		t.Skip("this file system's times do not show every change")
	}
	var cache settingsCache
	load := func(want string) *extension.Permissions {
		t.Helper()
		files, err := cache.permissions(l, dir)
		must(t, err)
		last := &files[len(files)-1]
		if got := last.Restrictions[0].Name; got != want+" in "+last.Path {
			t.Fatalf("the rule is %s, want %s", got, want)
		}
		return last
	}
	// A file is read each time until its last write is a moment ago.
	staysLoaded := func(want string) {
		t.Helper()
		for tick := time.Tick(10 * time.Millisecond); ; <-tick {
			if _, settled := statSettings(dir, l.Roots.Permissions); settled {
				break
			}
		}
		if first := load(want); load(want) != first {
			t.Errorf("the file with %s was read again", want)
		}
	}
	staysLoaded("Read(a)")

	file := filepath.Join(dir, name)
	before, err := os.Stat(file)
	must(t, err)
	must(t, os.WriteFile(file, []byte(denying("b")), 0o600))
	must(t, os.Chtimes(file, time.Time{}, before.ModTime()))
	load("Read(b)")
	staysLoaded("Read(b)")

	local := filepath.Join(dir, ".claude/settings.local.json")
	must(t, os.WriteFile(local, []byte(denying("c")), 0o600))
	staysLoaded("Read(c)")
	must(t, os.Remove(local))
	load("Read(b)")

	must(t, os.Symlink("../linked", local))
	load("Read(d)")
	testenv.Write(t, dir, map[string]string{"linked": denying("e")})
	load("Read(e)")
}
