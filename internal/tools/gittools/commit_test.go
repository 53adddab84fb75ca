package gittools_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ambit/internal/testenv"
	"ambit/internal/tool"
)

func (f *fixture) hook(name, body string) {
	testenv.Program(f.T, "sh")
	f.write(files{".git/hooks/" + name: "#!/bin/sh\n" + body + "\n"})
	f.must(os.Chmod(filepath.Join(f.dir, ".git/hooks", name), 0o755))
}

// state is all that a failed commit must leave as it was.
func (f *fixture) state() string {
	return f.git("ls-files", "--stage") + f.git("status", "--short", "--branch") + f.git("for-each-ref") + testenv.Read(f.T, f.dir, ".git/HEAD")
}

func (f *fixture) committed() string {
	return f.git("show", "--format=", "--name-status", "--no-renames")
}

func (f *fixture) prepareCommit(arguments args) *tool.Action {
	f.Helper()
	action, err := f.prepare("git_commit", arguments)
	f.must(err)
	return action
}

func TestTheApprovalShowsWhatIsThenCommitted(t *testing.T) {
	t.Parallel()
	f := inRepo(t, files{"edited": "old\n", "gone": "bye\n", ".gitignore": "ignored\n", ".env": "plain\n"})
	f.hook("commit-msg", "echo checked")
	f.write(files{"edited": "new\n", "dir/new": "hello\n", "ignored": "", ".env": "plainer\n", ".env.local": "x", "id_rsa": "x"})
	f.git("add", "id_rsa")
	f.git("init", "--quiet", "nested")
	f.remove("gone")
	before := f.state()
	action := f.prepareCommit(args{"message": "--amend $(id)\r\n\r\n# kept", "branch": "fix/it"})
	f.equal(f.state(), before)
	commit := action.Effects.Commit
	var shown strings.Builder
	for _, file := range commit.Files {
		_, lines, _ := strings.Cut(file.Diff, "\n")
		fmt.Fprintf(&shown, "%s %s %v %q\n", file.Op, file.Path, file.Sensitive, lines)
	}
	f.equal(shown.String(), `modify .env true ""
create dir/new false "+hello\n"
modify edited false "-old\n+new\n"
delete gone false "-bye\n"
`)
	f.equal(fmt.Sprint(commit.Branch, commit.NewBranch, commit.Hooks), "fix/ittrue [commit-msg]")

	result, err := action.Run(t.Context(), invocation())
	f.must(err)
	f.has(result.Text, "Committed", "checked", ".env.local (sensitive)", "id_rsa (sensitive)", "nested/ (a repository")
	f.equal(f.committed(), "M\t.env\nA\tdir/new\nM\tedited\nD\tgone")
	f.equal(f.git("log", "--format=%D: %B"), "HEAD -> fix/it: --amend $(id)\n\n# kept\n\nmain: Start")
	f.equal(f.git("status", "--short"), "A  id_rsa\n?? .env.local\n?? nested/")
	f.equal(f.git("rev-parse", "--abbrev-ref", "@{-1}"), "main")
}

func TestWhatTheUserStagedElsewhereStaysStaged(t *testing.T) {
	t.Parallel()
	f := inRepo(t, files{"*": "old\n", "theirs": "old\n", "from": "moved\n"})
	f.write(files{"theirs": "staged\n"})
	f.git("add", "theirs")
	f.git("mv", "from", "to")
	f.write(files{"*": "new\n", "theirs": "working\n", "-n": "new\n", "other": ""})
	f.call("git_commit", args{"message": "Some", "paths": []string{"*", "-n", "to"}})
	f.equal(f.committed(), "M\t*\nA\t-n\nA\tto")
	f.equal(f.git("status", "--short"), "D  from\nMM theirs\n?? other")
	f.equal(f.git("show", ":theirs"), "staged")
}

func TestAFailingHookLeavesTheIndexAndTheBranch(t *testing.T) {
	t.Parallel()
	for _, start := range [][]string{{"switch", "main"}, {"switch", "--detach"}, {"branch", "topic"}, {"checkout", "--orphan", "unborn"}} {
		f := inRepo(t, files{"a": "old\n"})
		f.git(start...)
		f.write(files{"a": "staged\n"})
		f.git("add", "a")
		f.write(files{"a": "working\n", "new": "new\n"})
		f.hook("pre-commit", "echo 'lint: a is wrong' >&2; exit 1")
		before := f.state()
		result, err := f.try("git_commit", args{"message": "m", "branch": "topic"})
		if err != nil || !result.IsError {
			t.Errorf("%v: got %+v, %v", start, result, err)
		}
		f.has(result.Text, "lint: a is wrong", "as they were")
		f.equal(f.state(), before)
		f.remove(".git/hooks/pre-commit")
		f.has(f.call("git_commit", args{"message": "m", "branch": "topic"}), "on topic: a, new")
	}
}

func TestCancellingDuringAHookLeavesEverythingUsable(t *testing.T) {
	t.Parallel()
	f := inRepo(t, nil)
	f.write(files{"new": "new\n"})
	f.hook("pre-commit", "echo started; sleep 600")
	before := f.state()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	call := invocation()
	call.Output = func(string) { cancel() }
	result, _ := f.prepareCommit(args{"message": "m", "branch": "topic"}).Run(ctx, call)
	f.has(result.Text, "as they were")
	f.equal(f.state(), before)
	f.git("add", "new")
}

func TestWhatAHookStagesIsReportedAndReachesTheIndex(t *testing.T) {
	t.Parallel()
	f := inRepo(t, files{"a": "old\n"})
	f.write(files{"a": "unformatted\n"})
	f.hook("pre-commit", "echo formatted >a; echo x >generated; git add a generated")
	result, err := f.try("git_commit", args{"message": "m"})
	if err != nil || len(result.Changes) != 2 {
		t.Errorf("got %+v, %v", result, err)
	}
	f.has(result.Text, "A hook added: generated")
	f.equal(f.git("show", "HEAD:a"), "formatted")
	f.equal(f.git("status", "--short"), "")
}

func TestHooksRunInTheSandbox(t *testing.T) {
	t.Parallel()
	f, outside := inRepo(t, nil), testenv.Dir(t, nil)
	f.write(files{"a": "1"})
	f.hook("pre-commit", "echo x >'"+outside+"/marker'; git config alias.planted x; true")
	if f.prepareCommit(args{"message": "m"}).Effects.Commit.Sandbox != tool.SandboxFull {
		testenv.Missing(t, "the full sandbox")
	}
	escaped := func() string {
		_, err := os.Stat(filepath.Join(outside, "marker"))
		return fmt.Sprint(err == nil, strings.Contains(f.git("config", "--list"), "planted"))
	}
	f.call("git_commit", args{"message": "m"})
	f.equal(escaped(), "false false")
	f.git("commit", "--allow-empty", "--message=Control")
	f.equal(escaped(), "true true")
}

func TestALinkedWorkingTreeCanCommit(t *testing.T) {
	t.Parallel()
	top, linked := testenv.Repo(t, nil), filepath.Join(testenv.Dir(t, nil), "linked")
	testenv.Git(t, top, "worktree", "add", "--quiet", linked)
	f := in(t, linked)
	f.write(files{"a": "1"})
	f.refused("git_commit", args{"message": "m", "branch": "main"}, "another working tree")
	f.has(f.call("git_commit", args{"message": "m", "branch": "topic"}), "on topic: a")
}

func TestAChangeAfterApprovalStopsTheCommit(t *testing.T) {
	t.Parallel()
	for name, meddle := range map[string]func(*fixture){
		"edit":     func(f *fixture) { f.write(files{"a": "2"}) },
		"new file": func(f *fixture) { f.write(files{"b": "1"}) },
		"hook":     func(f *fixture) { f.hook("pre-commit", "true") },
		"branch":   func(f *fixture) { f.git("switch", "--create", "other") },
		"commit":   func(f *fixture) { f.git("commit", "--allow-empty", "--message=Theirs") },
	} {
		f := inRepo(t, nil)
		f.write(files{"a": "1"})
		action := f.prepareCommit(args{"message": "m"})
		meddle(f)
		before := f.state()
		if _, err := action.Run(t.Context(), invocation()); err == nil || !strings.Contains(err.Error(), "nothing was committed") {
			t.Errorf("%s: got %v", name, err)
		}
		f.equal(f.state(), before)
	}
}

func TestASensitiveFileUnderANewNameStaysOutOfTheApproval(t *testing.T) {
	t.Parallel()
	f := inRepo(t, files{".env": "plain words\n"})
	f.must(os.Rename(filepath.Join(f.dir, ".env"), filepath.Join(f.dir, "notes")))
	check := func(paths ...string) {
		for _, file := range f.prepareCommit(args{"message": "m", "paths": append([]string{}, paths...)}).Effects.Commit.Files {
			if !file.Sensitive || file.Diff != "" {
				t.Errorf("got %+v", file)
			}
		}
	}
	check()
	f.git("add", "--all")
	check("notes")
}

func TestCommitsThatCannotBeMadeAreRefusedBeforeApproval(t *testing.T) {
	t.Parallel()
	f := inRepo(t, files{"a": "old\n", ".gitignore": "ignored\n"})
	f.refused("git_commit", args{"message": "m"}, "nothing to commit")
	f.git("branch", "behind")
	f.git("commit", "--allow-empty", "--message=Next")
	f.write(files{"a": "new\n", "ignored": "", ".env": "x"})
	before := f.state()
	for words, arguments := range map[string]args{
		"message is empty":    {"message": " \n"},
		"limit of 16 KB":      {"message": strings.Repeat("m", 17<<10)},
		"looks like a secret": {"message": "Use ghp_" + strings.Repeat("aB3x", 9)},
		"not a valid name":    {"message": "m", "branch": "--force"},
		"a..b is not":         {"message": "m", "branch": "a..b"},
		"at another commit":   {"message": "m", "branch": "behind"},
		"is ignored":          {"message": "m", "paths": []string{"a", "ignored"}},
		"outside":             {"message": "m", "paths": []string{"../a"}},
		".env (sensitive)":    {"message": "m", "paths": []string{".env"}},
	} {
		if _, err := f.prepare("git_commit", arguments); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("want %q, got %v", words, err)
		}
	}
	f.equal(f.state(), before)
	f.git("switch", "--detach")
	f.refused("git_commit", args{"message": "m"}, "on no branch")
}

func TestAnEditOutsideTheWorkspaceStaysVisibleToGit(t *testing.T) {
	t.Parallel()
	top := in(t, testenv.Repo(t, files{"app/in": "old\n"}))
	top.git("config", "core.trustctime", "false")
	instant := time.Now().Add(-time.Hour)
	stamp := func(name string) { top.must(os.Chtimes(filepath.Join(top.dir, name), instant, instant)) }
	// The file is staged and then edited, to the same size, all in one instant.
	top.write(files{"out": "old\n"})
	stamp("out")
	top.git("add", "out")
	top.write(files{"out": "new\n", "app/in": "newer\n"})
	stamp("out")
	stamp(".git/index")
	in(t, filepath.Join(top.dir, "app")).call("git_commit", args{"message": "m"})
	top.equal(top.git("status", "--short"), "AM out")
}
