package worktree

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ambit/internal/change"
	"ambit/internal/testenv"
	"ambit/internal/workspace"
)

type files = map[string]string

// fixture is a user's repository with a prepared worktree.
type fixture struct {
	*testing.T
	Manager
	*Worktree
}

func manager(t testing.TB) Manager {
	return Manager{
		Root: testenv.Dir(t, nil), Environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + testenv.Dir(t, nil)},
	}
}

func newFixture(t *testing.T, origin string, recipe Recipe) fixture {
	t.Helper()
	return fixtureFrom(t, origin, recipe, false)
}

func fixtureFrom(t *testing.T, origin string, recipe Recipe, uncommitted bool) fixture {
	t.Helper()
	f := fixture{T: t, Manager: manager(t)}
	var err error
	f.Worktree, err = f.Plan(t.Context(), origin, "id", "Mend the 파서, now!")
	f.must(err)
	f.Recipe, f.Uncommitted = recipe, uncommitted
	f.must(f.Create(t.Context(), f.Worktree))
	f.Worktree, err = f.Prepare(t.Context(), *f.Worktree)
	f.must(err)
	return f
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) result() *Result {
	f.Helper()
	result, err := f.Result(f.Context(), f.Worktree)
	f.must(err)
	return result
}

func (f fixture) apply() (Applied, error) {
	w, err := workspace.Open(f.Origin)
	f.must(err)
	defer w.Close()
	journal, err := change.Open(change.Config{Dir: f.TempDir(), Workspace: w, Git: f.git(f.Origin)})
	f.must(err)
	return f.result().Apply(f.Context(), journal, change.Origin{Run: "run"})
}

func (f fixture) userHas(want files) {
	f.Helper()
	for name, content := range want {
		if got, _ := os.ReadFile(filepath.Join(f.Origin, name)); string(got) != content {
			f.Errorf("%s holds %q, want %q", name, got, content)
		}
	}
}

func TestApplyBringsEveryKindOfChangeAndMergesWithTheUsers(t *testing.T) {
	t.Parallel()
	origin := testenv.Repo(t, files{"both.txt": "1\n2\n3\n4\n5\n", "gone.txt": "x", "becomes-folder": "x", "run.sh": "x", "crlf.txt": "a\r\n", ".gitattributes": "crlf.txt eol=crlf\n"})
	f := newFixture(t, origin, Recipe{})
	in := func(name string) string { return filepath.Join(f.Folder(), name) }
	f.must(errors.Join(os.Remove(in("gone.txt")), os.Remove(in("becomes-folder")), os.Chmod(in("run.sh"), 0o755), os.Symlink("both.txt", in("link"))))
	testenv.Write(t, f.Folder(), files{
		"both.txt": "goal\n2\n3\n4\n5\n", "becomes-folder/새 파일": "\x00\x01", "crlf.txt": "b\r\n", "__pycache__/x": "x", ".env": "SECRET=1",
	})
	testenv.Write(t, origin, files{"both.txt": "1\n2\n3\n4\nuser\n"})
	applied, err := f.apply()
	f.must(err)
	merged := "goal\n2\n3\n4\nuser\n"
	f.userHas(files{"both.txt": merged, "link": merged, "gone.txt": "", "becomes-folder/새 파일": "\x00\x01", "crlf.txt": "b\r\n", "__pycache__/x": "", ".env": ""})
	if info, _ := os.Stat(filepath.Join(origin, "run.sh")); info.Mode()&0o100 == 0 || !slices.Equal(applied.Merged, []string{"both.txt"}) {
		t.Errorf("run.sh is %v, and merged are %v", info.Mode(), applied.Merged)
	}
	if omitted := f.result().Omitted; len(omitted) != 1 || !strings.HasPrefix(omitted[0].Text, ".env") {
		t.Errorf("omitted %v", omitted)
	}
	if again, err := f.apply(); err != nil || len(again.Files) > 0 {
		t.Errorf("applying again changed %v: %v", again.Files, err)
	}
}

func TestConflictsAreAllNamedAndNothingIsApplied(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testenv.Repo(t, files{"clean": "old\n", "lines": "old\n", "binary": "\x00old", "user-deleted": "old\n", "goal-deleted": "old\n"}), Recipe{})
	testenv.Write(t, f.Folder(), files{"clean": "goal\n", "lines": "goal\n", "binary": "\x00goal", "user-deleted": "goal\n", "created": "goal\n"})
	mine := files{"clean": "old\n", "lines": "user\n", "binary": "\x00user", "goal-deleted": "user\n", "created": "user\n"}
	testenv.Write(t, f.Origin, mine)
	f.must(errors.Join(os.Remove(filepath.Join(f.Origin, "user-deleted")), os.Remove(filepath.Join(f.Folder(), "goal-deleted"))))
	_, err := f.apply()
	conflicts, _ := errors.AsType[Conflicts](err)
	var named []string
	for _, conflict := range conflicts {
		named = append(named, conflict.Path)
	}
	if slices.Sort(named); !slices.Equal(named, []string{"binary", "created", "goal-deleted", "lines", "user-deleted"}) {
		t.Errorf("got %v", err)
	}
	f.userHas(mine)
}

func TestWorkspaceInASubfolderIsKeptAsOneCommitWithoutWhatWasCopied(t *testing.T) {
	t.Parallel()
	top := testenv.Repo(t, files{"app/a.txt": "old\n", "other.txt": "x"})
	testenv.Write(t, top, files{"app/conf/dev.local": "mine"})
	f := newFixture(t, filepath.Join(top, "app"), Recipe{Copy: []string{"**/*.local"}})
	if got := testenv.Read(t, f.Folder(), "conf/dev.local"); got != "mine" || !f.Dirty || f.Branch != "ambit/mend-the-파서-now-id" {
		t.Errorf("copied %q into %+v", got, f.Worktree)
	}
	testenv.Write(t, f.Folder(), files{"a.txt": "new\n"})
	testenv.Git(t, top, "gc", "--quiet", "--prune=now") // as Git does by itself within weeks
	for range 2 {                                       // as after a crash
		f.must(f.result().Commit(t.Context(), "Mend"))
	}
	f.must(f.Remove(t.Context(), f.Worktree, true))
	if got := strings.Fields(testenv.Git(t, top, "log", "--format=%s", "--name-only", "HEAD.."+f.Branch)); !slices.Equal(got, []string{"Mend", "app/a.txt"}) {
		t.Errorf("the branch has %v", got)
	}
	if left := testenv.Git(t, top, "for-each-ref", f.anchor()); left != "" {
		t.Errorf("left behind: %s", left)
	}
	f.userHas(files{"a.txt": "old\n"})
}

func TestCreateReplacesAHalfMadeWorktreeAndRunsNoHook(t *testing.T) {
	t.Parallel()
	origin := testenv.Repo(t, files{"a.txt": "a"})
	for _, hook := range []string{"post-checkout", "reference-transaction"} {
		testenv.Write(t, origin, files{".git/hooks/" + hook: "#!/bin/sh\ntouch " + origin + "/hooked\nexit 1\n"})
		if err := os.Chmod(filepath.Join(origin, ".git/hooks", hook), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	f := newFixture(t, origin, Recipe{})
	testenv.Write(t, origin, files{".git/refs/heads/" + f.Branch + ".lock": "", ".git/worktrees/ambit-id/locked": "initializing"})
	testenv.Write(t, f.Top, files{"stray": "x", ".git": ""})
	f.must(f.Create(t.Context(), f.Worktree))
	if result := f.result(); len(result.Differences) > 0 {
		t.Errorf("it differs by %v", result.Differences)
	}
	f.must(f.Remove(t.Context(), f.Worktree, false))
	if got := testenv.Git(t, origin, "branch", "--list", "ambit/*") + testenv.Git(t, origin, "status", "--porcelain"); strings.TrimSpace(got) != "" {
		t.Errorf("left behind: %s", got)
	}
}

func TestPlanAndRecipeSayWhyTheyCannotWork(t *testing.T) {
	t.Parallel()
	repo, empty, inside := testenv.Repo(t, files{"a": "a"}), testenv.Dir(t, nil), manager(t)
	testenv.Git(t, empty, "init")
	inside.Root = filepath.Join(repo, "trees")
	planning := func(k Manager, dir string) error {
		_, err := k.Plan(t.Context(), dir, "id", "")
		return err
	}
	for says, err := range map[string]error{
		"needs Git":             planning(manager(t), testenv.Dir(t, nil)),
		"has none yet":          planning(manager(t), empty),
		"inside the repository": planning(inside, repo),
		"nothing in":            Recipe{Copy: []string{"*.env"}}.Check(repo),
		"inside the workspace":  Recipe{Copy: []string{".git/config"}}.Check(repo),
	} {
		if err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("want %q, got %v", says, err)
		}
	}
}

func TestInstalledPackagesAndBuildOutputAreOneLine(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testenv.Repo(t, files{"src/main": "main", "node_modules/a": "a"}), Recipe{})
	written := files{"out/CACHEDIR.TAG": "", "out/AGENTS.md": "rules", "src/CACHEDIR.TAG": "", "node_modules/a": "patched"}
	for name := 'a'; name <= 'u'; name++ {
		written["out/"+string(name)], written["src/"+string(name)] = "built", "source"
	}
	testenv.Write(t, f.Folder(), written)
	result := f.result()
	lines := result.Overview(t.Context())
	var names []string
	for _, line := range lines {
		names = append(names, line.name())
	}
	if want := []string{"node_modules/a", "out/", "out/AGENTS.md", "src/CACHEDIR.TAG"}; len(names) != 25 || !slices.Equal(names[:4], want) {
		t.Fatalf("the lines are %v", names)
	}
	folder, err := result.Describe(t.Context(), lines[1], strings.Clone)
	f.must(err)
	if folder.Op != "create" || folder.Files != 22 || folder.Diff != "" {
		t.Errorf("the folder is shown as %+v", folder)
	}
	applied, err := f.apply()
	f.must(err)
	if f.userHas(written); !slices.Equal(applied.Files, names) {
		t.Errorf("applied %v", applied.Files)
	}
}
