package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ambit/internal/proc"
	"ambit/internal/testenv"
)

func TestWorkspaceTempAndCacheAreWritableAndLast(t *testing.T) {
	at(t, confined, func(t *testing.T, r *rig) {
		r.allows(`mkdir a b && echo 1 >a/f && mv a/f b/f && ln b/f a/hard && echo 2 >"$TMPDIR/t" && mkdir -p "$XDG_CACHE_HOME" && echo 3 >"$XDG_CACHE_HOME/c" && echo >/dev/null`)
		r.equal(r.allows(`cat b/f "$TMPDIR/t" "$XDG_CACHE_HOME/c" >/dev/stdout`), "1\n2\n3")
		r.equal(testenv.Read(t, r.workspace, "b/f"), "1\n")
	})
}

func TestNothingOutsideIsReadOrWritten(t *testing.T) {
	at(t, confined, func(t *testing.T, r *rig) {
		if err := os.Symlink(r.path("work-other"), r.path("work/out")); err != nil {
			t.Fatal(err)
		}
		r.run(r.command(`echo x >~/notes.txt; echo x >~/new; echo x >../work-other/file.txt`))
		r.equal(testenv.Read(t, r.home, "notes.txt")+testenv.Read(t, r.root, "work-other/file.txt"), "private notesneighbour")
		r.equal(exists(r.path("home/new")), false)
		r.stops(`cat ~/notes.txt`, `cat ~/.ambit/vault`, `cat ../work-other/file.txt`, `cat out/file.txt`, `cat $ROOT/temp/.keep`,
			`echo x >../work-other/new`, `echo x >out/linked`, `echo x >../beside`, `ln ../work-other/file.txt hard`)
	})
}

func TestHostsVolatileFoldersAreEmpty(t *testing.T) {
	at(t, mounted, func(_ *testing.T, r *rig) {
		r.equal(r.allows(`find /var ~ -type f -o -type s | wc -l; find /run -type s | wc -l`), "0\n0")
	})
}

func TestCommandHasNoCapabilitiesOrStrayDescriptors(t *testing.T) {
	at(t, confined, func(_ *testing.T, r *rig) {
		r.equal(r.allows(`grep -E '^(CapEff|CapPrm|NoNewPrivs)' /proc/self/status | tr -d '\t0' | xargs`), "CapPrm: CapEff: NoNewPrivs:1")
		r.equal(strings.Fields(r.allows(`ls /proc/$$/fd; true`)), []string{"0", "1", "2"})
	})
}

func TestWhatOnlyRootMayReadIsHidden(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t, map[string]string{"open": "x", "closed": "x", "keys/key": "x"})
	for name, mode := range map[string]os.FileMode{"closed": 0o640, "keys": 0o700} {
		if err := os.Chmod(filepath.Join(dir, name), mode); err != nil {
			t.Fatal(err)
		}
	}
	g := &baseConfig{layoutBase: &layout{rules: map[string]rule{dir: {path: dir, access: ReadOnly}}}}
	g.hideRestricted(dir, 2)
	for name, want := range map[string]Access{"open": ReadOnly, "closed": Hidden, "keys/key": Hidden} {
		if got := g.layoutBase.at(filepath.Join(dir, name)).access; got != want {
			t.Errorf("%s has access %d, want %d", name, got, want)
		}
	}
}

func TestAddedFolderIsReadOnly(t *testing.T) {
	at(t, confined, func(t *testing.T, r *rig) {
		testenv.Write(t, r.root, map[string]string{"work-other/.env": "KEY=value"})
		r.config.Added, r.guard.Hidden = []string{r.path("work-other")}, []string{r.path("work-other/.env")}
		r.equal(r.allows(`cat ../work-other/file.txt`), "neighbour")
		r.stops(`echo x >>../work-other/file.txt`, `grep value ../work-other/.env`)
	})
}

func TestFolderGrantsApplyFromTheNextCommand(t *testing.T) {
	at(t, confined, func(t *testing.T, r *rig) {
		r.stops(`cat ../work-other/file.txt`)
		r.grants = []string{"folder:" + r.path("work-other")}
		r.allows(`cat ../work-other/file.txt`)
		r.stops(`touch ../work-other/new`)
		r.grants = []string{"folder-rw:" + r.path("work-other"), "folder:" + r.path("gone")}
		r.allows(`printf written >../work-other/file.txt`)
		r.equal(testenv.Read(t, r.root, "work-other/file.txt"), "written")
		r.grants = nil
		r.stops(`cat ../work-other/file.txt`)
	})
}

func TestNoGrantOpensAmbitsData(t *testing.T) {
	at(t, confined, func(_ *testing.T, r *rig) {
		r.grants = []string{"folder:" + r.home, "folder:" + r.config.Home, "folder:" + r.path("home/.ambit/vault")}
		r.equal(r.allows(`cat ~/notes.txt`), "private notes")
		r.stops(`cat ~/.ambit/vault`)
		r.grants = []string{"folder:" + r.home, "folder-rw:" + r.config.Home}
		r.stops(`cat ~/.ambit/vault`)
	})
}

func TestGrantDoesNotFollowALinkThatACommandMade(t *testing.T) {
	at(t, confined, func(_ *testing.T, r *rig) {
		r.grants = []string{"folder:" + r.path("work/data")}
		r.allows(`ln -s ../work-other data`)
		r.stops(`cat data/file.txt`)
	})
}

func TestAmbitsDataIsHiddenInsideTheWorkspace(t *testing.T) {
	at(t, mounted, func(t *testing.T, r *rig) {
		testenv.Write(t, r.workspace, map[string]string{"state/ambit/vault": "the vault"})
		r.config.Home = r.path("work/state/ambit")
		r.allows(`mkdir -p "$XDG_CACHE_HOME" && touch state/other`)
		r.stops(`cat state/ambit/vault`, `touch state/ambit/new`, `mv state moved && mv moved state`)
	})
}

func TestLandlockAloneIsNotClaimedWhereItWouldShowAmbitsData(t *testing.T) {
	t.Parallel()
	r := newRig(t, reduced)
	r.config.Home = r.path("work/state")
	r.setenv("PATH=/nowhere")
	s := New(r.config)
	defer s.Close()
	if _, _, err := s.Level(t.Context()); err == nil || !strings.Contains(err.Error(), "AMBIT_HOME") {
		t.Fatalf("got %v, want a refusal that says what to move", err)
	}
}

func TestToolchainsUnderHomeWorkWithoutTheirCredentials(t *testing.T) {
	at(t, confined, func(t *testing.T, r *rig) {
		programs := map[string]string{
			".cargo/bin/crate":                  "#!/bin/sh\ncat ~/.cargo/registry/src/lib",
			".nvm/versions/node/v1/bin/runtime": "#!/bin/sh\ncat ~/.nvm/versions/node/v1/share/data",
			"sdk/go/bin/compiler":               "#!/bin/sh\ncat ~/sdk/go/src/std",
			"envs/ml/bin/interpreter":           "#!/bin/sh\ncat ~/pythons/3/lib/os",
			"apps/linter/bin/lint":              "#!/bin/sh\ncat ~/apps/linter/lib/rules",
		}
		testenv.Write(t, r.home, programs)
		testenv.Write(t, r.home, map[string]string{
			".cargo/registry/src/lib": "1", ".cargo/credentials.toml": "token", ".nvm/versions/node/v1/share/data": "2", ".nvm/.npmrc": "token",
			"sdk/go/src/std": "3", "sdk/go/pkg/tool/link": "", "envs/ml/pyvenv.cfg": "home = " + r.path("home/pythons/3/bin") + "\n",
			"pythons/3/bin/python": "", "pythons/3/lib/os": "4", "apps/linter/lib/rules": "5", "apps/linter/pyvenv.cfg": "",
			".local/bin/.keep": "", ".local/share/keyrings/login": "token", "bin/.keep": "",
		})
		for name := range programs {
			if err := os.Chmod(filepath.Join(r.home, name), 0o755); err != nil {
				t.Fatal(err)
			}
		}
		if err := os.Symlink("../../apps/linter/bin/lint", r.path("home/.local/bin/lint")); err != nil {
			t.Fatal(err)
		}
		path := beneath(r.home, ". bin .local/bin .cargo/bin .nvm/versions/node/v1/bin sdk/go/bin envs/ml/bin")
		r.setenv("PATH=" + strings.Join(append(path, r.root, os.Getenv("PATH")), ":"))
		r.equal(r.allows(`crate && runtime && compiler && interpreter && lint`), "12345")
		r.stops(`grep token ~/.cargo/credentials.toml`, `grep token ~/.nvm/.npmrc`, `cat ~/.local/share/keyrings/login`, `cat ~/notes.txt`,
			`cat ../work-other/file.txt`, `touch ~/.cargo/bin/planted`, `touch ~/.cargo/registry/planted`)
	})
}

func TestLinkInTempCannotRedirectALaterMount(t *testing.T) {
	at(t, []setting{full}, func(t *testing.T, r *rig) {
		later := testenv.Dir(t, map[string]string{"file": "later"})
		top := strings.Join(strings.SplitN(later, "/", 4)[:3], "/")
		if !within(top, "/tmp") {
			t.Skip("skipped: needs temporary folders under /tmp")
		}
		r.allows(`ln -s "$PWD" ` + proc.Join([]string{top}))
		r.grants = []string{"folder:" + later}
		r.equal(r.allows(`cat `+proc.Join([]string{later + "/file"})+`; ls`), "latermain.txt")
	})
}

func TestTempFolderGoesOnCloseAndAfterACrash(t *testing.T) {
	t.Parallel()
	r := newRig(t, full)
	testenv.Write(t, r.path("temp"), map[string]string{privatePrefix + "dead/lock": "", privatePrefix + "dead/blank": ""})
	r.allows(`mkdir -p "$TMPDIR/a/b" && chmod 0 "$TMPDIR/a/b" "$TMPDIR/a"`)
	second := New(r.config)
	if _, _, err := second.Level(t.Context()); err != nil {
		t.Fatal(err)
	}
	r.allows(`test -d "$TMPDIR/a"`)
	r.equal([]error{second.Close(), r.sandbox().Close()}, []error{nil, nil})
	left, _ := filepath.Glob(r.path("temp/" + privatePrefix + "*"))
	r.equal(left, []string{})
}
