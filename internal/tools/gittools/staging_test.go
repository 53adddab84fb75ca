package gittools_test

import (
	"fmt"
	"testing"

	"ambit/internal/change"
	"ambit/internal/testenv"
)

func TestAPartlyStagedFileIsCommittedAsItIsStaged(t *testing.T) {
	t.Parallel()
	f := inRepo(t, files{"app/part": "1\n2\n3\n", "app/whole": "old\n", "app/untracked": "x\n", "app/file": "y\n"})
	f.write(files{"app/part": "one\n2\n3\n"})
	f.git("add", "app/part")
	f.git("rm", "--quiet", "--cached", "app/untracked")
	f.remove("app/file")
	f.write(files{"app/part": "one\n2\nthree\n", "app/whole": "new\n", "app/file/inner": "z\n"})
	action := in(t, f.dir+"/app").prepareCommit(args{"message": "m"})
	f.has(fmt.Sprint(action.Effects.Commit.Files), "+one", "only what is staged", "!+three")
	result, err := action.Run(t.Context(), invocation())
	f.must(err)
	f.has(result.Text, "Only what was staged was committed of: part, untracked")
	f.equal(f.committed(), "D\tapp/file\nA\tapp/file/inner\nM\tapp/part\nD\tapp/untracked\nM\tapp/whole")
	f.equal(f.git("show", "HEAD:app/part"), "one\n2\n3")
	f.equal(f.git("status", "--short"), " M app/part\n?? app/untracked")
}

func TestAmendingReplacesTheLastCommitAndSaysIfItWasPushed(t *testing.T) {
	t.Parallel()
	f := inRepo(t, files{"a": "old\n"})
	f.git("commit", "--allow-empty", "--message=Second", "--author=Other <other@example.invalid>")
	f.refused("git_commit", args{"message": "", "amend": true}, "nothing to commit")
	f.write(files{"a": "new\n"})
	f.refused("git_commit", args{"message": "", "amend": true}, "name them in paths")
	effects := f.prepareCommit(args{"message": "", "amend": true, "paths": []string{"."}}).Effects
	f.equal(fmt.Sprint(effects.Commit.Amends, effects.Commit.Message, effects.Warnings), f.git("rev-parse", "HEAD")+"Second[]")
	f.has(f.call("git_commit", args{"message": "", "amend": true, "paths": []string{"a"}}), "on main: a", "It replaces")
	f.equal(f.git("log", "--format=%s by %an")+f.committed(), "Second by Other\nStart by testM\ta")

	f.git("update-ref", "refs/remotes/origin/main", "HEAD")
	f.has(fmt.Sprint(f.prepareCommit(args{"message": "Better", "amend": true}).Effects.Warnings), "was pushed: origin/main")
	f.call("git_commit", args{"message": "Better", "amend": true})
	f.equal(f.git("log", "--format=%s"), "Better\nStart")
}

func TestRewordingACommitTakesNoFurtherChanges(t *testing.T) {
	t.Parallel()
	f := inRepo(t, files{"a": "1\n2\n3\n"})
	f.write(files{"a": "one\n2\n3\n"})
	f.git("add", "a")
	f.write(files{"a": "one\n2\nthree\n"})
	f.call("git_commit", args{"message": "First"})
	f.write(files{"b": ""})
	f.git("add", "b")
	f.has(f.call("git_commit", args{"message": "Better", "amend": true}), "a new message", "were left out")
	f.equal(f.git("log", "--format=%s")+f.git("show", "HEAD:a"), "Better\nStartone\n2\n3")
	f.equal(f.git("status", "--short"), " M a\nA  b")
}

func TestACommitIsUndoneWithItsBranch(t *testing.T) {
	t.Parallel()
	f := inRepo(t, files{"a": "old\n"})
	f.write(files{"a": "new\n", "b": "new\n"})
	before := f.state()
	result, err := f.try("git_commit", args{"message": "m", "branch": "topic"})
	f.must(err)
	f.equal(fmt.Sprint(result.Git), "[branch topic HEAD the index]")
	_, err = f.journal.Undo(t.Context(), change.Selection{})
	f.must(err)
	f.equal(f.state(), before)
}

func TestEditsInsideASubmoduleAreShown(t *testing.T) {
	t.Parallel()
	f := inRepo(t, nil)
	f.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", testenv.Repo(t, files{"a": "old\n", "b": "before\n"}), "lib")
	f.git("commit", "--message=Add")
	f.write(files{"lib/a": "new\n", "lib/b": "staged\n", "lib/c": ""})
	f.git("-C", "lib", "add", "b")
	f.has(f.call("git_status", nil), "Staged:\n  modified: lib/b (in a submodule)", "Not staged:\n  modified: lib/a", "Untracked:\n  lib/c", "!No changes")
	f.has(f.call("git_diff", nil), "modified: lib/a", "-old\n+new", "!+staged", "Untracked, so not shown: lib/c")
	f.has(f.call("git_diff", args{"base": "HEAD", "path": "lib/b"}), "-before\n+staged", "!lib/a", "!lib/c")
	f.refused("git_commit", args{"message": "m"}, "lib/a (inside a submodule)")
}
