package sandbox

import (
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ambit/internal/proc"
	"ambit/internal/testenv"
)

// byHand runs a script as the user would.
func (r *rig) byHand(script string) string {
	r.Helper()
	var output strings.Builder
	cmd := r.command(script).Cmd
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = r.config.Workspace, proc.SetEnv(r.config.Environ, cmd.Env...), &output, &output
	if exit, err := proc.Run(r.Context(), cmd); err != nil || exit.Code != 0 {
		r.Fatalf("%s\nfailed by hand (%+v, %v):\n%s", script, exit, err, &output)
	}
	return strings.TrimSpace(output.String())
}

// The packages import nothing from the standard library, so that there is little to compile.
func TestGoBuildsOnlyWhatTheUserHasNotBuilt(t *testing.T) {
	testenv.Program(t, "go")
	at(t, []setting{full, reduced}, func(t *testing.T, r *rig) {
		r.setenv("GOPROXY="+moduleProxy(t), "GOSUMDB=off", "GOTOOLCHAIN=local")
		testenv.Write(t, r.workspace, map[string]string{"go.mod": "module example\ngo 1.24\n", "a.go": "package b\nimport _ \"a.invalid/Old\"\n"})
		r.equal(r.byHand(`go get a.invalid/Old@v1.0.0 2>/dev/null && go build -v .`), "a.invalid/Old\nexample")
		const listing = `find ~/.cache/go-build ~/go -type f | sort`
		before := r.byHand(listing)

		r.equal(r.allows(`go build -v .`), "")
		r.equal(r.allows(`echo 'const C = 1' >>a.go; go build -v . && go build -v .`), "example")
		r.equal(r.byHand(listing), before)
		r.equal(r.allows(`go mod verify`), "all modules verified")
		r.stops(`ls ~/.cache/go-build/00`)
		if got := r.run(r.command(`lent=$(go list -export -f '{{.Export}}' a.invalid/Old) && test -s "$lent" && ! (echo >>"$lent")`)); got.exit.Code != 0 {
			t.Errorf("a lent entry is missing or can be changed: %s", got.output)
		}
	})
}

func TestCargoRebuildsNothingInEitherDirection(t *testing.T) {
	cargo := testenv.Program(t, "cargo")
	at(t, []setting{full, reduced}, func(t *testing.T, r *rig) {
		if home, found := strings.CutSuffix(cargo, "/.cargo/bin/cargo"); found {
			r.setenv("RUSTUP_HOME=" + home + "/.rustup")
		}
		testenv.Write(t, r.root, map[string]string{
			"dep/Cargo.toml": "[package]\nname = 'dep'\nversion = '0.1.0'\nedition = '2021'\n", "dep/src/lib.rs": "", "work/src/lib.rs": "",
			"work/Cargo.toml":         "[package]\nname = 'example'\nversion = '0.1.0'\nedition = '2021'\n[dependencies]\ndep.git = 'file://" + r.path("dep") + "'\n",
			"home/.cargo/config.toml": "[build]\nrustflags = ['--cfg', 'unix_like']\n",
		})
		const check = `cargo check 2>&1 | awk '/Checking|error/ { print $2 }' | xargs`
		r.byHand(`cd ../dep && git init -q && git add . && git -c user.name=a -c user.email=a@a.invalid commit -qm a`)
		r.equal(r.byHand(check), "dep example")
		r.equal(r.allows(check), "")
		r.equal(r.allows(`echo 'pub fn a() {}' >src/lib.rs; `+check), "example")
		r.equal(r.byHand(check), "")
	})
}

func TestSeededCacheTakesMoreWithoutChangingTheUsers(t *testing.T) {
	at(t, confined, func(t *testing.T, r *rig) {
		testenv.Write(t, r.root, map[string]string{
			"work/backend/pom.xml": "<artifactId>app</artifactId>", "home/.m2/repository/org/lib/1/lib-1.jar": "lib", "home/.m2/repository/org/lib/1/_remote.repositories": "",
			"home/.m2/repository/org/app/1/app-1.jar": "app", "home/.m2/repository/org/app/maven-metadata-local.xml": "",
		})
		const mvn = `: mvn; cd "${MAVEN_OPTS##*=}/org" && `
		r.equal(r.allows(mvn+`cat lib/1/lib-1.jar app/1/app-1.jar && echo new | tee lib/1/lib-1-sources.jar lib/1/_remote.repositories >app/1/app-1.jar`), "libapp")
		r.run(r.command(mvn + `echo changed >lib/1/lib-1.jar`))
		r.equal(r.byHand(`find ~/.m2 -type f | sort | xargs cat`), "applib")
	})
}

func TestNpmGetsOnlyTheTarballsThatItsLockFileNames(t *testing.T) {
	t.Parallel()
	r := newRig(t, full)
	var integrity string
	for _, content := range []string{"other", "named"} {
		sum := sha512.Sum512([]byte(content))
		name := hex.EncodeToString(sum[:])
		testenv.Write(t, r.home, map[string]string{filepath.Join(".npm/_cacache/content-v2/sha512", name[:2], name[2:4], name[4:]): content})
		integrity = "sha512-" + base64.StdEncoding.EncodeToString(sum[:])
	}
	testenv.Write(t, r.workspace, map[string]string{"package-lock.json": `{"integrity": "` + integrity + `"}`})
	r.equal(r.allows(`: npm ci; find ~ -type f | xargs cat`), "named")
}

func TestSeedingStaysInsideBothCaches(t *testing.T) {
	at(t, []setting{full, reduced}, func(t *testing.T, r *rig) {
		testenv.Write(t, r.home, map[string]string{"go/pkg/mod/a.invalid/a@v1/a.go": "", "secret@v1/file": "private"})
		r.allows(`mkdir -p "$GOPATH/pkg/mod" && ln -s "$ROOT/work-other" "$GOPATH/pkg/mod/a.invalid"; printf 'a.invalid/a v1 h1:\n../../../secret v1 h1:\n' >go.sum`)
		r.equal(r.allows(`: go get; find -L "$GOPATH/.." -name file 2>/dev/null; true`), "")
		r.equal(r.byHand(`ls ../work-other`), "file.txt")
	})
}

func TestWorktreesShareTheirRepositorysCache(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "git")
	r := newRig(t, full)
	r.byHand(`git init -q && git -c user.name=a -c user.email=a@a.invalid commit -q --allow-empty -m a && git worktree add -q ../second && cp ../second/.git ../work-other`)
	r.allows(`mkdir "$XDG_CACHE_HOME" && echo shared >"$XDG_CACHE_HOME/mark"`)
	for name, want := range map[string]string{"second": "shared", "work-other": ""} {
		other := newRig(t, full)
		other.config = r.config
		other.config.Workspace = r.path(name)
		r.equal(other.allows(`cat "$XDG_CACHE_HOME/mark" 2>/dev/null; true`), want)
	}
}

func TestKeptHomeLastsAndHasWhatTheUsersShows(t *testing.T) {
	at(t, []setting{full, reduced}, func(t *testing.T, r *rig) {
		testenv.Write(t, r.home, map[string]string{".rustup/settings.toml": "1", ".config/uv/uv.toml": "a = 2\n", ".config/granted/file": "3"})
		r.config.KeptHome, r.grants = "home", []string{"folder:" + r.path("home/.config/granted")}
		r.allows(`mkdir ~/.config/server && echo 4 >~/.config/server/state`)
		later := newRig(t, r.setting)
		later.config = r.config
		r.equal(later.allows(`cd && cat .rustup/settings.toml .config/uv/uv.toml .config/granted/file .config/server/state`), "1a = 2\n34")
		if _, err := os.Stat(r.path("home/.config/server")); err == nil {
			t.Error("the user's home was changed")
		}
	})
}
