package change

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"ambit/internal/proc/sandbox"
)

// confined begins a command that may not create .mcp.json.
func (f *fixture) confined(background bool) *Checkpoint {
	f.t.Helper()
	c := f.begin("r", background)
	must(f.t, c.EnterSandbox(sandbox.Watchlist{Folder: f.t.TempDir(), Watches: []sandbox.Watch{{Dir: f.work, Name: ".mcp.json"}}, Writable: []string{f.work}}, true))
	return c
}

func (f *fixture) holds(names ...string) (found []string) {
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(f.work, name)); !errors.Is(err, fs.ErrNotExist) {
			found = append(found, name)
		}
	}
	return found
}

const planting = "git init -q sub; git -C sub config core.fsmonitor ./run; mkdir docs; touch .mcp.json docs/AGENTS.md kept"

func TestEveryKindOfNewRepositoryIsDisarmed(t *testing.T) {
	t.Parallel()
	f := repo(t, map[string]string{".gitignore": "private/\n", "test/a": ""})
	c := f.confined(false)
	f.during(c, "git init -q private/new; git -C private/new config alias.s status; git init -q --bare --template= bare; echo 'gitdir: ../bare' > test/.git")
	mentions(t, f.finish(c).Warnings, "Quarantined bare/HEAD, private/new/.git/config, test/.git: `sh` created")
}

func TestWhatAKilledCommandPlantedIsQuarantinedAtTheNextStart(t *testing.T) {
	eachWay(t, func(t *testing.T, open func(testing.TB, map[string]string) *fixture) {
		for _, background := range []bool{false, true} {
			f := open(t, nil)
			c := f.confined(background)
			f.during(c, planting)
			c.release()
			mentions(t, f.recovered(), "Quarantined .mcp.json", "sub/.git/config", "docs/AGENTS.md", "kept")
			equal(t, "left", f.holds(".mcp.json", "sub/.git/config", "docs/AGENTS.md", "kept"), []string{"kept"})
			equal(t, "later notices", f.recovered(), nil)
			equal(t, "conflicts", f.undo(Selection{Confirmed: true}).Conflicts, nil)
		}
	})
}

func TestAnUnconfinedCommandNeverMeetsWhatABackgroundOnePlanted(t *testing.T) {
	eachWay(t, func(t *testing.T, open func(testing.TB, map[string]string) *fixture) {
		f := open(t, nil)
		server := f.confined(true)
		f.during(server, planting)
		other := f.reopen()
		_, err := other.Begin(t.Context(), origin("push"), Command{Unsandboxed: true})
		mentions(t, err, "not run", "Quarantined", "sub/.git/config")
		equal(t, "left", f.holds(".mcp.json", "sub/.git/config", "docs/AGENTS.md"), nil)

		c, err := other.Begin(t.Context(), origin("push"), Command{Unsandboxed: true})
		must(t, err)
		f.shell("git init -q wanted; git -C wanted config alias.s status")
		other.finish(c)
		equal(t, "warnings", f.finish(server).Warnings, nil)
	})
}

func TestAPlainRepositoryMadeBesideABackgroundCommandStays(t *testing.T) {
	t.Parallel()
	f := plain(t, nil)
	server := f.confined(true)
	f.during(server, `for r in bare mine linked helper local quoted; do git init -q $r; done
		git -C mine remote add origin https://me:hush@example.invalid/mine.git; git -C mine config user.name 'A Name'
		ln linked/.git/config alias; git -C helper remote add origin 'ext::run'; git -C local remote add origin ../elsewhere
		printf '[core] fsmonitor = run\n' >> quoted/.git/config`)
	mentions(t, f.finish(server).Warnings, "mine/.git leads to https://example.invalid/mine.git.",
		"Quarantined helper/.git/config, linked/.git/config, local/.git/config, quoted/.git/config:")
	equal(t, "left", len(f.holds("bare/.git/config", "mine/.git/config")), 2)
}
