package git_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"ambit/internal/testenv"
	"ambit/internal/workspace/git"
)

// environ is a user's environment with an empty home.
func environ(t testing.TB, extra ...string) []string {
	return append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}, extra...)
}

func output(t testing.TB, client *git.Client, args ...string) string {
	t.Helper()
	out, err := client.Output(t.Context(), args...)
	if err != nil {
		t.Fatalf("%v: %v", args, err)
	}
	return string(out)
}

// script writes an executable shell script and returns its path.
func script(t *testing.T, dir, name, body string) string {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("skipped: needs shell scripts")
	}
	// Another program writes it: a descriptor of ours could leak into a parallel test's fork and make it busy.
	testenv.Write(t, dir, map[string]string{name + ".txt": "#!/bin/sh\n" + body + "\n"})
	path := filepath.Join(dir, name)
	testenv.Git(t, dir, "-c", "alias.place=!install -m 755", "place", path+".txt", path)
	return path
}

// touch makes the index's record of a file stale.
func touch(t *testing.T, dir, name string) {
	t.Helper()
	past := time.Now().Add(-time.Hour)
	if err := os.Chtimes(filepath.Join(dir, name), past, past); err != nil {
		t.Fatal(err)
	}
}

func TestRepoIsFoundFromASubfolderAndALinkedTree(t *testing.T) {
	t.Parallel()
	top := testenv.Repo(t, map[string]string{"a b/c/file": "x"})
	dotGit := filepath.Join(top, ".git")
	linked := filepath.Join(testenv.Dir(t, nil), "linked")
	testenv.Git(t, top, "worktree", "add", "--quiet", linked)
	hooks := filepath.Join(dotGit, "hooks")
	for dir, want := range map[string]git.Repo{
		top:                            {Top: top, GitDir: dotGit, CommonDir: dotGit, HooksDir: hooks},
		filepath.Join(top, "a b", "c"): {Top: top, GitDir: dotGit, CommonDir: dotGit, HooksDir: hooks, Prefix: "a b/c/"},
		linked:                         {Top: linked, GitDir: filepath.Join(dotGit, "worktrees", "linked"), CommonDir: dotGit, HooksDir: hooks},
	} {
		if got, err := git.New(dir, environ(t)).Repo(t.Context()); err != nil || got != want {
			t.Errorf("%s: got %+v, %v; want %+v", dir, got, err, want)
		}
	}
}

func TestRepoFollowsChanges(t *testing.T) {
	t.Parallel()
	top := testenv.Dir(t, map[string]string{"sub/file": "x"})
	client := git.New(filepath.Join(top, "sub"), environ(t))
	if _, err := client.Output(t.Context(), "status"); !errors.Is(err, git.ErrNoRepo) {
		t.Fatalf("before init: %v", err)
	}
	for _, step := range []struct {
		args  []string
		hooks string
	}{
		{[]string{"init"}, ".git/hooks"},
		{[]string{"config", "core.hooksPath", ".husky"}, ".husky"},
		{[]string{"init", "sub"}, "sub/.git/hooks"},
	} {
		testenv.Git(t, top, step.args...)
		if repo, err := client.Repo(t.Context()); err != nil || repo.HooksDir != filepath.Join(top, step.hooks) {
			t.Errorf("after %v: %+v, %v", step.args, repo, err)
		}
	}
}

func TestUnusableRepositoriesAreNoRepositories(t *testing.T) {
	t.Parallel()
	broken := testenv.Dir(t, map[string]string{".git": "gitdir: nowhere"})
	outer := testenv.Repo(t, nil)
	testenv.Git(t, outer, "init", "--bare", "bare")
	for name, client := range map[string]*git.Client{
		"broken link": git.New(broken, environ(t)),
		"bare":        git.New(filepath.Join(outer, "bare"), environ(t)),
		"no git":      git.New(outer, environ(t, "PATH="+t.TempDir())),
	} {
		if _, err := client.Repo(t.Context()); !errors.Is(err, git.ErrNoRepo) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestGitInsideTheWorkspaceIsNeverRun(t *testing.T) {
	t.Parallel()
	dir, outside := testenv.Repo(t, nil), testenv.Dir(t, nil)
	script(t, dir, "git", "echo planted")
	planted := script(t, dir, "bin/git", "echo planted")
	if err := os.Symlink(planted, filepath.Join(outside, "git")); err != nil {
		t.Fatal(err)
	}
	path := strings.Join([]string{"PATH=.", "", "bin", filepath.Dir(planted), outside, os.Getenv("PATH")}, ":")
	if got := output(t, git.New(dir, environ(t, path)), "branch", "--show-current"); got != "main\n" {
		t.Errorf("got %q", got)
	}
}

func TestTheUsersSettingsApplyButNotTheirChoiceOfRepository(t *testing.T) {
	t.Parallel()
	dir, other := testenv.Repo(t, nil), testenv.Repo(t, map[string]string{"other": "x"})
	testenv.Write(t, dir, map[string]string{"notes.swp": "x", "new": "x"})
	home := testenv.Dir(t, map[string]string{".gitconfig": "[core]\nexcludesFile = ~/ignore\n[color]\nui = always\n", "ignore": "*.swp\n"})
	client := git.New(dir, environ(t, "HOME="+home, "GIT_DIR="+other+"/.git", "GIT_INDEX_FILE="+other+"/.git/index"))
	if got := output(t, client, "status", "--short"); got != "?? new\n" {
		t.Errorf("got %q", got)
	}
}

func TestInputAndFailuresPassThrough(t *testing.T) {
	t.Parallel()
	client := git.New(testenv.Repo(t, map[string]string{"file": "content"}), environ(t))
	var out strings.Builder
	if err := client.Run(t.Context(), strings.NewReader("HEAD:file\n"), &out, "cat-file", "--batch=%(objectsize)"); err != nil || out.String() != "7\ncontent\n" {
		t.Errorf("got %q, %v", out.String(), err)
	}
	_, err := client.Output(t.Context(), "--literal-pathspecs", "log", "nothing")
	if git.ExitCode(err) != 128 || !strings.Contains(err.Error(), "git log: fatal: ambiguous argument 'nothing'") {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := client.Output(ctx, "status"); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}

func TestACallStartsOneProcess(t *testing.T) {
	t.Parallel()
	bin := testenv.Dir(t, map[string]string{"log": ""})
	script(t, bin, "git", fmt.Sprintf(`echo >>'%s/log'; exec '%s' "$@"`, bin, testenv.Program(t, "git")))
	client := git.New(testenv.Repo(t, nil), environ(t, "PATH="+bin))
	for range 5 {
		output(t, client, "status")
	}
	if got := len(testenv.Read(t, bin, "log")); got != 2+5 {
		t.Errorf("five calls started %d processes", got)
	}
}

func TestReadsLeaveTheIndexAlone(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t, map[string]string{"file": "x"})
	touch(t, dir, "file")
	before := testenv.Read(t, dir, ".git/index")
	client := git.New(dir, environ(t))
	for _, args := range [][]string{{"status", "--short"}, {"diff"}, {"diff", "HEAD"}} {
		if got := output(t, client, args...); got != "" || testenv.Read(t, dir, ".git/index") != before {
			t.Errorf("%v printed %q or rewrote the index", args, got)
		}
	}
	if testenv.Git(t, dir, "diff"); testenv.Read(t, dir, ".git/index") == before {
		t.Error("plain Git did not rewrite the index either, so this proves nothing")
	}
}

func TestTheUserCanCommitDuringBackgroundReads(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t, map[string]string{"file": "x", "stale": "x"})
	client := git.New(dir, environ(t))
	ctx, stop := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	defer readers.Wait()
	defer stop()
	for _, command := range []string{"status", "diff"} {
		readers.Go(func() {
			for ctx.Err() == nil {
				if _, err := client.Output(ctx, command); err != nil && ctx.Err() == nil {
					t.Error(err)
				}
			}
		})
	}
	for i := range 20 {
		touch(t, dir, "stale")
		testenv.Write(t, dir, map[string]string{"file": fmt.Sprint(i)})
		testenv.Git(t, dir, "commit", "--all", "--message=Next")
	}
}

func BenchmarkCheckingTheConfiguration(b *testing.B) {
	client := git.New(testenv.Repo(b, nil), environ(b))
	for b.Loop() {
		if _, err := client.Repo(b.Context()); err != nil {
			b.Fatal(err)
		}
	}
}
