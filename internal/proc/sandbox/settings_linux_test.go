package sandbox

import (
	"os"
	"slices"
	"strings"
	"testing"

	"ambit/internal/testenv"
)

func TestSettingsArriveWithoutTheirCredentials(t *testing.T) {
	at(t, confined, func(t *testing.T, r *rig) {
		testenv.Program(t, "git")
		testenv.Write(t, r.home, map[string]string{
			".npmrc":             "registry=https://mirror.invalid/\n//mirror.invalid/:_authToken=hush\ncafile=~/company.pem\n",
			"company.pem":        "certificate\n",
			".gitconfig":         "[include]\npath = identity\n[http]\nextraHeader = hush\n[core]\nexcludesFile = ~/ignored\n[diff \"a.b\"]\nbinary\n[alias]\nup = !curl https://hush@a.invalid\n",
			"identity":           "[user]\nname = \"Test \\\"T\\\" User\"\n",
			"ignored":            "*.log",
			".cargo/config.toml": "[registry]\ntoken = \"hush\"\ndefault = \"mirror\"\n",
			".m2/settings.xml":   "<settings><localRepository>/mirror</localRepository><servers><server><password>hush</password></server></servers></settings>",
			".config/uv/uv.toml": "index-url = 'https://mirror.invalid/'\n",
		})
		r.equal(r.allows(`head -1 "$NPM_CONFIG_USERCONFIG"; git config user.name; git config diff.a.b.binary; cat ~/company.pem ~/ignored`),
			"registry=https://mirror.invalid/\nTest \"T\" User\ntrue\ncertificate\n*.log")
		const copies = `"$CARGO_HOME/config.toml" "${XDG_CACHE_HOME%/*}/java/.m2/settings.xml" ~/.config/uv/uv.toml "$NPM_CONFIG_USERCONFIG"`
		r.equal(r.allows(`grep -l mirror `+copies+` | wc -l; cat `+copies+` | grep -c hush; true`), "4\n0")
		r.stops(`git config --list | grep hush`, `grep hush ~/.npmrc`, `grep hush ~/.cargo/config.toml`, `grep hush ~/.m2/settings.xml`)
	})
}

func TestSettingsStandWhereToolsLookForThemBehindTheUsersLinks(t *testing.T) {
	at(t, []setting{full}, func(t *testing.T, r *rig) {
		testenv.Write(t, r.home, map[string]string{"dotfiles/uv/uv.toml": "index-url = 'https://me:hush@mirror.invalid/'\n", "dotfiles/other": "private"})
		if err := os.Symlink(r.path("home/dotfiles"), r.path("home/.config")); err != nil {
			t.Fatal(err)
		}
		r.equal(r.allows(`cat ~/.config/uv/uv.toml`), "index-url = 'https://mirror.invalid/'")
		r.stops(`cat ~/.config/other`, `echo >>~/.config/uv/uv.toml`)
		r.grants = []string{"folder:" + r.path("home/.config/uv/uv.toml")}
		r.allows(`grep hush ~/.config/uv/uv.toml`)
	})
}

func TestWithoutMountsAVariableLeadsToSettingsThatHadALogin(t *testing.T) {
	t.Parallel()
	r := newRig(t, reduced)
	testenv.Write(t, r.home, map[string]string{".config/uv/uv.toml": "index-url = 'https://me:hush@mirror.invalid/'\n"})
	r.equal(r.allows(`cat "$XDG_CONFIG_DIRS/uv/uv.toml"`), "index-url = 'https://mirror.invalid/'")
}

func TestVersionFileAboveTheWorkspaceIsSeen(t *testing.T) {
	at(t, []setting{full, reduced}, func(t *testing.T, r *rig) {
		testenv.Write(t, r.root, map[string]string{".python-version": "3.12"})
		if err := os.Symlink("home/notes.txt", r.path(".nvmrc")); err != nil {
			t.Fatal(err)
		}
		r.equal(r.allows(`cat ../.python-version`), "3.12")
		r.stops(`cat ../.nvmrc`)
	})
}

func TestMirrorsComeOnlyFromWhatCommandsCannotWrite(t *testing.T) {
	t.Parallel()
	r := newRig(t, off)
	testenv.Write(t, r.root, map[string]string{"home/.npmrc": "registry=https://me:hush@npm.invalid:8443/\n", "work/pip.conf": "index-url=https://planted.invalid/\n"})
	r.setenv("GOPROXY=https://go.invalid,direct", "PIP_CONFIG_FILE="+r.path("work/pip.conf"))
	var got []string
	for _, mirror := range r.sandbox().Mirrors() {
		got = append(got, mirror.String())
	}
	ofThisMachine := func(mirror string) bool { return !strings.Contains(mirror, ".invalid") }
	r.equal(slices.DeleteFunc(got, ofThisMachine), []string{"https://go.invalid", "https://npm.invalid:8443/"})
}
