package change

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"ambit/internal/proc/sandbox"
	"ambit/internal/testenv"
	"ambit/internal/workspace/dirfd"
)

func (f *fixture) currentTree() Tree {
	f.t.Helper()
	tree, err := f.Tree(f.t.Context())
	must(f.t, err)
	return tree
}

// fill makes count empty files, named by a pattern with one number in it.
func (f *fixture) fill(pattern string, count int) {
	for i := range count {
		f.write(fmt.Sprintf(pattern, i), "")
	}
}

func TestTheTreeFollowsGitsIndex(t *testing.T) {
	t.Parallel()
	f := repo(t, map[string]string{"a": ""})
	f.shell("mkdir .ssh; touch .ssh/config .ssh/id")
	equal(t, "untracked", f.currentTree().Sensitive, []TreeEntry{{".ssh", os.ModeDir, false}})
	equal(t, "tracks", f.tracks(t.Context(), ".ssh"), false)
	f.git("add", ".ssh/config")
	equal(t, "partly tracked", f.currentTree().Sensitive, []TreeEntry{{".ssh/config", 0, true}, {".ssh/id", 0, false}})
	equal(t, "tracks", f.tracks(t.Context(), ".ssh"), true)
	f.write(".git/index", "damaged")
	equal(t, "unknown", f.currentTree().Sensitive, []TreeEntry{{".ssh", os.ModeDir, false}})
}

func TestTheTreeLeavesOutAmbitsOwnFolder(t *testing.T) {
	t.Parallel()
	work := testenv.Dir(t, map[string]string{".local/.env": "", ".local/ambit/vault.key": "", ".local/ambit/worktrees/a/.git": ""})
	tree := attach(t, work, filepath.Join(work, ".local", "ambit", "changes"), 0).currentTree()
	equal(t, "paths", append(pathsOf(tree.Sensitive), tree.Repositories()...), []string{".local/.env"})
}

func TestTheTreeSeesDeepIntoIgnoredFoldersButNotIntoPackages(t *testing.T) {
	t.Parallel()
	f := repo(t, map[string]string{".gitignore": "private/\n", "app/.gitignore": "node_modules/\n"})
	f.write(".git/info/exclude", "site-packages/\n")
	for _, folder := range []string{"private", "app/node_modules", "site-packages", "node_modules", "app/nested/node_modules"} {
		f.fill(folder+"/%d", 257)
	}
	f.shell("mkdir -p private/a/b/c app/nested/.git; touch private/a/b/c/.env")
	tree := f.currentTree()
	equal(t, "sensitive", pathsOf(tree.Sensitive), []string{"private/a/b/c/.env"})
	equal(t, "unlisted", tree.unlisted, []string{"app/node_modules", "site-packages"})
	f.write("app/.gitignore", "")
	f.git("add", "--force", "site-packages/0")
	equal(t, "unlisted later", f.currentTree().unlisted, nil)
}

func TestACrowdedIgnoredFolderIsGuardedAsAWhole(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{".gitignore": "data/\n", "data/.env": "", "data/table.csv": ""})
	f.fill("data/keys/%d.key", maxIgnoredGuards+1)
	f.fill("data/clones/%d/.git", maxIgnoredGuards/2+1)
	f.fill("data/prompts/%d.command.md", maxIgnoredGuards+1)
	tree := f.currentTree()
	equal(t, "sensitive", pathsOf(tree.Sensitive), []string{"data/.env", "data/keys"})
	equal(t, "read-only", tree.ReadOnly, []string{"data/clones"})
	equal(t, "repositories", len(tree.Repositories()), maxIgnoredGuards/2+1)
	equal(t, "last control file", tree.ControlFiles[len(tree.ControlFiles)-1].Path, "data/prompts")

	f.write(".gitignore", "")
	equal(t, "sensitive, if not ignored", len(f.currentTree().Sensitive), maxIgnoredGuards+2)
}

func TestManyIgnoredFoldersShareTheLimitOnGuards(t *testing.T) {
	t.Parallel()
	var paths []string
	for i := range 1000 {
		paths = append(paths, fmt.Sprintf("out%d/%d.pem", i%5, i))
	}
	crowded := crowdedFolders(append(paths, "small/.env"), func(string) bool { return true })
	equal(t, "crowded", crowded, []string{"out0", "out1", "out2", "out3", "out4"})
}

func TestARepositoryThatOnlyComesIntoViewIsNotQuarantined(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{".gitignore": "node_modules/\n"})
	f.fill("node_modules/%d", 257)
	f.shell("git init -q node_modules/mine")
	c := f.confined(false)
	f.shell("rm node_modules/1*; echo new >> .gitignore; git init -q new/a/b; git -C new/a/b config alias.s status")
	f.fill("new/%d", 257)
	f.write("new/CACHEDIR.TAG", "")
	mentions(t, f.finish(c).Warnings, "Quarantined new/a/b/.git/config: ")
	equal(t, "repositories", f.currentTree().Repositories(), []string{"new/a/b/.git", "node_modules/mine/.git"})
}

func TestARepositoryInAFolderThatCannotBeListedIsQuarantined(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix permissions")
	}
	f := plain(t, nil)
	t.Cleanup(func() { _ = os.Chmod(filepath.Join(f.work, "empty"), 0o700) })
	c := f.confined(false)
	f.shell("git init -q a/b/c; git -C a/b/c config alias.s status; mkdir empty; chmod 300 a/b a empty")
	mentions(t, f.finish(c).Warnings, "Quarantined a/b/c/.git/config: ")
	equal(t, "hidden", pathsOf(f.currentTree().Sensitive), []string{"empty"})
}

// besideServer runs a script, in which $1 is a folder that commands cannot
// write and $2 one that they can, while a confined background command runs.
func (f *fixture) besideServer(before, script string) Outcome {
	f.t.Helper()
	users, cache := realPath(f.t.TempDir()), realPath(f.t.TempDir())
	arguments := fmt.Sprintf("set -- '%s' '%s'\n", users, cache)
	f.shell(arguments + before)
	c := f.begin("r", true)
	must(f.t, c.EnterSandbox(sandbox.Watchlist{Folder: f.t.TempDir(), Writable: []string{f.workspace, cache, "/proc"}}, false))
	f.shell(arguments + script)
	return f.finish(c)
}

func TestTheUsersClonesAndWorktreesStay(t *testing.T) {
	t.Parallel()
	f := repo(t, map[string]string{"a": "1"})
	outcome := f.besideServer(`git clone -q . "$1/my repo"; git clone -q --bare . "$1/bare.git"; ln -s bare.git "$1/link"`,
		`git clone -q "$1/my repo" local; git clone -q --no-tags "file://$1/link" linked; git clone -q . self
		git worktree add -q trees/own; git -C local worktree add -q ../of-clone; git -C "$1/my repo" worktree add -q "$PWD/of-other"`)
	mentions(t, outcome.Warnings, "local/.git leads to /", "linked/.git leads to file:///", "self/.git leads to /")
	equal(t, "warnings", len(outcome.Warnings), 3)
	stay := []string{"local/.git/config", "linked/.git/config", "self/.git/config", "trees/own/.git", "of-clone/.git", "of-other/.git"}
	equal(t, "left", f.holds(stay...), stay)
}

func TestARemoteThatACommandCouldHaveMadeIsQuarantined(t *testing.T) {
	t.Parallel()
	f := repo(t, map[string]string{"a": "1"})
	f.besideServer(`git init -q "$1/good"; git init -q "$2/evil"; ln -s "$2/evil" "$1/into-cache"; mkdir "$1/empty"`,
		`remote() { git init -q "$1"; git -C "$1" remote add origin "$2"; }
		ln -s "$1/good" way; mkdir -p folder hollow/.git
		remote cache "$2/evil"; remote linked "$1/into-cache"; remote through "$PWD/way"; remote up "$PWD/folder/.."; remote absent "$1/absent"
		remote inside "$PWD/hollow"; remote empty "$1/empty"; remote proc /proc/self/root"$1/good"; remote escaped "file://$1/%67ood"
		git init -q named; git -C named config branch.main.remote way; remote good "$1/good"`)
	var configs []string
	for _, name := range []string{"cache", "linked", "through", "up", "absent", "inside", "empty", "proc", "escaped", "named", "good"} {
		configs = append(configs, name+"/.git/config")
	}
	equal(t, "left", f.holds(configs...), []string{"good/.git/config"})
}

func TestAPlantedGitFileIsNoWorktree(t *testing.T) {
	t.Parallel()
	f := repo(t, map[string]string{"a": "1"})
	f.besideServer(`git worktree add -q "$1/users"; git worktree add -q former; rm -r former; touch -t 200001010000 .git/worktrees/former/gitdir
		git clone -q . "$2/evil"`,
		`mkdir borrowed former direct; cp "$1/users/.git" borrowed; echo "gitdir: $PWD/.git/worktrees/former" > former/.git; echo "gitdir: ../.git" > direct/.git
		git -C "$2/evil" worktree add -q "$PWD/cached"
		git worktree add -q aliased; ln aliased/.git alias
		git worktree add -q through; ln -s .git way; echo "gitdir: ../way/worktrees/through" > through/.git
		git clone -q . new; git -C new worktree add -q ../redirected; echo "$2/evil/.git" > new/.git/worktrees/redirected/commondir
		git worktree add -q good`)
	left := f.holds("borrowed/.git", "former/.git", "direct/.git", "cached/.git", "aliased/.git", "through/.git", "redirected/.git", "good/.git")
	equal(t, "left", left, []string{"good/.git"})
}

// wideTree makes count files in a folder, ten to each of its innermost ones.
func (f *fixture) wideTree(folder string, count int) {
	for i := range count / 10 {
		f.fill(fmt.Sprintf("%s/p%d/m%d/d%d/file%%d.txt", folder, i/200, i/10%20, i%10), 10)
	}
}

func heapInUse() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func BenchmarkTree(b *testing.B) {
	for _, c := range []struct {
		name, folder string
		files        int
	}{{"1000", "src", 1000}, {"110000", "src", 110_000}, {"packages", "node_modules", 100_000}, {"ignored", "build", 100_000}} {
		b.Run(c.name, func(b *testing.B) {
			f := repo(b, map[string]string{".gitignore": "node_modules\nbuild\n", "AGENTS.md": "", "src/a": ""})
			f.wideTree(c.folder, c.files)
			f.git("add", "-A")
			time.Sleep(dirfd.CoarseClock)
			benchmarkTree(b, f)
		})
	}
}

func benchmarkTree(b *testing.B, f *fixture) {
	b.Run("first", func(b *testing.B) {
		var held float64
		for b.Loop() {
			b.StopTimer()
			g := attach(b, f.work, f.folder, 0)
			heapInUse()
			time.Sleep(200 * time.Millisecond) // the last one's watches are being released
			before := heapInUse()
			b.StartTimer()
			g.currentTree()
			b.StopTimer()
			held = max(held, heapInUse()-before)
			g.names = nil
			b.StartTimer()
		}
		b.ReportMetric(held/(1<<20), "held-MB")
	})
	f.currentTree()
	b.Run("next", func(b *testing.B) {
		for b.Loop() {
			f.currentTree()
		}
	})
	b.Run("changed", func(b *testing.B) {
		for b.Loop() {
			must(b, os.Mkdir(filepath.Join(f.work, "src", ".ssh"), 0o700))
			f.currentTree()
			must(b, os.Remove(filepath.Join(f.work, "src", ".ssh")))
		}
	})
}
