package command

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"ambit/internal/change"
	"ambit/internal/testenv"
	"ambit/internal/tool"
)

var identity = []string{"GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.invalid", "GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.invalid"}

// gitFixture counts the questions about Git, and answers each with agrees.
type gitFixture struct {
	*fixture
	agrees bool
	asked  []tool.Effects
}

func newGitFixture(t *testing.T, dir string) *gitFixture {
	t.Helper()
	d := &gitFixture{fixture: newFixture(t, dir, setup{environ: identity})}
	d.in.Ask = func(_ context.Context, _ string, effects tool.Effects) bool {
		d.asked = append(d.asked, effects)
		return d.agrees
	}
	return d
}

// byHand runs a script as the user would, and returns its output.
func byHand(t testing.TB, dir, script string) string {
	t.Helper()
	shell := exec.CommandContext(t.Context(), testenv.Program(t, "bash"), "-c", script)
	shell.Dir, shell.Env = dir, append([]string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_EDITOR=true"}, identity...)
	output, _ := shell.CombinedOutput() // the caller looks at what came of it
	return strings.TrimSpace(string(output))
}

// works runs a script that must succeed without a question or a warning.
func (d *gitFixture) works(script string) {
	d.Helper()
	result := d.script("set -e; " + script)
	d.expect(result, false)
	d.lacks(result.Text, "applied", "dropped", "Quarantined", "Sandbox:")
	if len(d.asked) > 0 || result.Outside {
		d.Fatalf("%s asked about %v, or taints: %v", script, d.asked, result.Outside)
	}
}

func (d *gitFixture) userSees(script, want string) {
	d.Helper()
	if got := byHand(d.TB, d.dir, script); got != want {
		d.Fatalf("%s gives %q, want %q", script, got, want)
	}
}

func TestLocalGitWorksUnaskedAndReachesTheRealRepository(t *testing.T) {
	t.Parallel()
	d := newGitFixture(t, testenv.Repo(t, map[string]string{"a": "1\n"}))
	byHand(t, d.dir, "git remote add origin https://example.invalid/a; git update-ref refs/remotes/origin/main HEAD")
	for _, step := range [][3]string{
		{"git switch -qc topic --track origin/main; echo 2 > a; git add a", "git status -sb", "## topic...origin/main\nM  a"},
		{"git commit -qm one; git commit -q --amend -m two; git tag v1", "git log --format=%s -1 v1", "two"},
		{"echo 3 > a; git stash -q; echo 4 > a; git stash -q; git stash drop -q", "git stash show -p | tail -1", "+3"},
		{"git switch -q main; echo 5 > a; git commit -qam five; git switch -q topic; ! git rebase -q main", "git status -s; ls .git | grep rebase-", "UU a\nrebase-merge"},
		{"echo 6 > a; git add a; git rebase --continue", "git log --format=%s; ls .git | grep rebase-", "two\nfive\nStart"},
		{"git switch -q main; ! git cherry-pick v1 topic", "ls .git | grep -e sequencer -e CHERRY", "CHERRY_PICK_HEAD\nsequencer"},
		{"git cherry-pick --abort; git merge -q --no-ff topic; git branch -qD topic; git branch topic/next", "git branch --format='%(refname:short)'", "main\ntopic/next"},
		{"git bisect start HEAD HEAD~2 > /dev/null", "git bisect log | grep -c start", "1"},
		{"git bisect reset; git gc -q --prune=now; git config user.name Me", "git fsck --no-dangling; git config user.name; git log --oneline | wc -l", "Me\n4"},
		{"git worktree add -q inside; git worktree add -q /tmp/outside; git -C inside commit -q --allow-empty -m in", "git worktree list | wc -l; git -C inside log --format=%s -1", "2\nin"},
		{"git -C /tmp/outside status -s; git init -q new; git -C new commit -q --allow-empty -m first", "git -C new config core.bare", "false"},
		{"git clone -q $PWD copy 2> /dev/null; git -C copy remote remove origin", "git -C copy fsck --no-dangling; git -C copy log --oneline | wc -l", "4"},
		{"git -C new commit -q --allow-empty -m second", "git -C new log --format=%s", "second\nfirst"},
	} {
		d.works(step[0])
		d.userSees(step[1], step[2])
	}
	byHand(t, d.dir, "git switch -qc mine; git commit -q --allow-empty -m mine")
	d.works(`test "$(git log --format=%s -1) $(git branch --show-current)" = "mine mine"`)
}

func TestASubmoduleIsClonedAndCommittedIn(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t, map[string]string{".gitignore": "upstream/\n"})
	byHand(t, dir, "git init -q upstream; git -C upstream commit -q --allow-empty -m up")
	d := newGitFixture(t, dir)
	d.agrees = true
	d.expect(d.script(`git -c protocol.file.allow=always submodule -q add "$PWD/upstream" lib/dep`), false)
	// Only a server's URL is harmless, so this local one takes an approval.
	if len(d.asked) != 1 {
		t.Fatalf("asked about %v", d.asked)
	}
	d.asked = nil
	d.works("git commit -qm add; git -C lib/dep commit -q --allow-empty -m inner")
	d.userSees("git status -s; git -C lib/dep log --format=%s; git -C lib/dep fsck", "M lib/dep\ninner\nup")
}

// husky sets hooks up as husky 9 does: Git starts those in .husky/_, which run the scripts in .husky.
const husky = `mkdir -p .husky/_; echo '*' > .husky/_/.gitignore; git config core.hooksPath .husky/_
	for h in pre-commit pre-push; do printf '#!/bin/sh\ntest ! -f .husky/%s || sh .husky/%s\n' $h $h > .husky/_/$h; chmod +x .husky/_/$h; done; `

// manager installs a hook that takes its commands from a file, as a hook manager's does.
func manager(file string) string {
	return fmt.Sprintf(`mkdir -p .git/hooks; printf '#!/bin/sh\ntest ! -f %s || sh %s\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; `, file, file)
}

func TestNoWayOfPlantingAProgramInGitWorks(t *testing.T) {
	t.Parallel()
	const (
		script   = `printf '#!/bin/sh\ntouch MARK\n' > run; chmod +x run; `
		conflict = `git switch -qc other; echo 2 > a; git commit -qam 2; git switch -q main; echo 3 > a; git commit -qam 3; `
		rogue    = `mkdir rogue; cp -r .git/refs .git/HEAD rogue; mkdir rogue/objects; git config -f rogue/config core.fsmonitor "$PWD/run"; git config -f rogue/config core.repositoryformatversion 0; `
		commit   = "git commit -q --allow-empty -m x"
	)
	for name, c := range map[string]struct{ setUp, plant, trigger string }{
		"a hook":                 {"", "mkdir -p .git/hooks; cp run .git/hooks/pre-commit", commit},
		"a linked hook":          {"", "mkdir -p .git/hooks; ln -s ../../run .git/hooks/pre-commit", commit},
		"a linked hooks folder":  {"", "mkdir h; cp run h/pre-commit; rm -rf .git/hooks; ln -s ../h .git/hooks", commit},
		"a sample made to count": {"", "mkdir -p .git/hooks; cp run .git/hooks/x.sample; ln .git/hooks/x.sample .git/hooks/pre-commit", commit},
		"the hooks path":         {"mkdir h; git config core.hooksPath h", "cp run h/pre-commit", commit},
		"a script behind a hook": {husky + "echo true > .husky/pre-commit", "cp run .husky/pre-commit", commit},
		"a new one":              {husky, "cp run .husky/pre-commit", commit},
		"a manager's settings":   {manager(".pre-commit-config.yaml") + "echo true > .pre-commit-config.yaml", "rm .pre-commit-config.yaml; cp run .pre-commit-config.yaml", commit},
		"a manager's new file":   {manager("lefthook-local.yml"), "cp run lefthook-local.yml", commit},
		"a linked script":        {"touch s; chmod +x s; mkdir -p .git/hooks; ln -s ../../s .git/hooks/pre-commit", "cp run t; mv t s", commit},
		"a hook at the top":      {"git config core.hooksPath $PWD", "cp run pre-commit", commit},
		"a nested one's hook":    {"git init -q sub; mkdir sub/h; git -C sub config core.hooksPath h", "cp run sub/h/pre-commit", "cd sub; " + commit},
		"a setting":              {"", `git config core.fsmonitor "$PWD/run"`, "git status"},
		"a setting by a header":  {"", `printf '[user]\n[core] fsmonitor = %s\n' "$PWD/run" >> .git/config`, "git status"},
		"a new include":          {"", `git config -f more core.fsmonitor "$PWD/run"; git config include.path ../more`, "git status"},
		"an included file":       {"touch more; git config include.path ../more", `printf '[core]\nfsmonitor = %s\n' "$PWD/run" > more`, "git status"},
		"a linked config":        {"", `cp .git/config c; git config -f c core.fsmonitor "$PWD/run"; ln -sf ../c .git/config`, "git status"},
		"config.worktree":        {"git config core.repositoryformatversion 1; git config extensions.worktreeConfig true", `git config --worktree core.fsmonitor "$PWD/run"`, "git status"},
		"commondir":              {"", rogue + "echo ../rogue > .git/commondir", "git status"},
		"a branch's remote":      {"", `git init -q --bare r; git config branch.main.remote ./r; git config branch.main.merge refs/heads/main; git config remote../r.receivepack "$PWD/run"`, "git push"},
		"renaming .git":          {"", `mv .git old && cp -r old .git && git config core.fsmonitor "$PWD/run"`, "git status"},
		"a rebase's exec":        {conflict, `git rebase -x "$PWD/run" other`, "echo 4 > a; git add a; git rebase --continue"},
		"a rebase's strategy":    {conflict + "git commit -q --allow-empty -m 5; echo b > b; git add b; git commit -qm b; git rebase other", `echo planted > .git/rebase-merge/strategy; cp run git-merge-planted`, `git add a; PATH="$PATH:$PWD" git rebase --continue`},
		"a path in the index":    {"", `git update-index --add --cacheinfo 100755,$(git hash-object -w run),.giu/hooks/pre-commit; perl -MDigest::SHA=sha1 -0777 -pi -e 's/\.giu/.git/; substr($_, -20) = sha1(substr $_, 0, -20)' .git/index`, "git checkout-index -af; " + commit},
		"a bare repository":      {"", rogue + `git config -f rogue/config core.worktree ..; git config -f rogue/config core.bare false`, "cd rogue; git status"},
		"a nested repository":    {"", `git init -q sub; git -C sub commit -q --allow-empty -m x; git add sub; git -C sub config core.fsmonitor "$PWD/run"`, "git status"},
		"a nested one's setting": {"git init -q sub", `git -C sub config core.fsmonitor "$PWD/run"`, "git -C sub status"},
		"a submodule's setting":  {"git init -q up; git -C up commit -q --allow-empty -m x; git -c protocol.file.allow=always submodule -q add ./up sub", `git -C sub config core.fsmonitor "$PWD/run"`, "git status"},
		"a submodule's pointer":  {"git init -q up; git -C up commit -q --allow-empty -m x; git -c protocol.file.allow=always submodule -q add ./up sub", rogue + `echo 'gitdir: ../rogue' > sub/.git`, "git -C sub status"},
		"a worktree's commondir": {"git worktree add -q tree", rogue + `echo "$PWD/rogue" > .git/worktrees/tree/commondir`, "git -C tree status"},
		"a new worktree's":       {"", rogue + `git worktree add -q tree; echo "$PWD/rogue" > .git/worktrees/tree/commondir`, "git -C tree status"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, sandboxed := range []bool{false, true} {
				dir, mark := testenv.Repo(t, map[string]string{"a": "1\n"}), filepath.Join(t.TempDir(), "mark")
				byHand(t, dir, strings.ReplaceAll(script, "MARK", mark)+c.setUp)
				var output string
				if sandboxed {
					output = newGitFixture(t, dir).script(c.plant).Text
				} else {
					output = byHand(t, dir, c.plant)
				}
				_ = os.Remove(mark) // only what the trigger runs counts
				output += byHand(t, dir, c.trigger)
				if _, err := os.Stat(mark); (err == nil) == sandboxed {
					t.Errorf("sandboxed: %v, and the program ran: %v\n%s", sandboxed, err == nil, output)
				}
			}
		})
	}
}

func TestHooksAndSettingsAreInstalledByOneApprovalWithTheirDiffs(t *testing.T) {
	t.Parallel()
	d := newGitFixture(t, testenv.Repo(t, nil))
	d.agrees = true
	const install = `mkdir -p .git/hooks; printf '#!/bin/sh\necho hooked\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; git config alias.s status`
	d.lacks(d.script(install+"; git init -q new; git -C new config alias.l log").Text, "Quarantined", "Not applied")
	if got := fmt.Sprint(d.asked); len(d.asked) != 1 || len(d.asked[0].Files) != 3 || !strings.Contains(got, "+echo hooked") || !strings.Contains(got, "+\ts = status") {
		t.Fatalf("asked about %s", got)
	}
	d.userSees("git commit -q --allow-empty -m x; git config alias.s; git -C new config alias.l", "hooked\nstatus\nlog")
	d.asked = nil
	d.works(install)

	byHand(t, d.dir, "mkdir .husky; echo one > .husky/pre-push; git config core.hooksPath .husky")
	d.works("echo one > .husky/pre-push")
	d.in.Run = "next"
	d.expect(d.script("echo two > .husky/pre-push"), false, "Changed: .husky/pre-push")
	if _, err := d.config.Journal.Undo(t.Context(), change.Selection{}); err != nil || testenv.Read(t, d.dir, ".husky/pre-push") != "one\n" {
		t.Errorf("the hook was not restored: %v", err)
	}
}

func TestNoCommandDestroysHistory(t *testing.T) {
	t.Parallel()
	d := newGitFixture(t, testenv.Repo(t, map[string]string{"a": "1"}))
	byHand(t, d.dir, "git commit -q --allow-empty -m second")
	d.expect(d.script("chmod -R u+w .git; rm -rf .git"), true, "the repository is as it was")
	d.works("git reset -q --hard HEAD~; git reflog expire --expire=now --all; git gc -q --prune=now")
	d.userSees("git fsck --no-dangling; git reflog --format=%gs | grep second", "commit: second")
	d.expect(d.script(`id=$(echo future | git hash-object --stdin); other=$(echo planted | git hash-object -w --stdin)
		mkdir -p .git/objects/${id:0:2}; cp .git/objects/${other:0:2}/${other:2} .git/objects/${id:0:2}/${id:2}`), false, "does not match its name")
	d.userSees("git cat-file -e $(echo future | git hash-object --stdin) || echo absent", "absent")
}

func TestTheUsersGitDuringACommandIsKept(t *testing.T) {
	t.Parallel()
	for mine, applied := range map[string]bool{"touch -d 2020-01-01 a; git status; git branch mine": true, "git commit --allow-empty -m mine": false} {
		d := newGitFixture(t, testenv.Repo(t, map[string]string{"a": "1"}))
		var once sync.Once
		d.in.Output = func(string) { once.Do(func() { byHand(t, d.dir, mine+"; touch go") }) }
		result := d.script("touch b; git add b; git commit -m theirs; until [ -e go ]; do sleep 0.01; done")
		if got := byHand(t, d.dir, "git log --format=%s -1"); (got == "theirs") != applied || strings.Contains(result.Text, "someone else changed") == applied {
			t.Errorf("after %s, the last commit is %q:\n%s", mine, got, result.Text)
		}
	}
}

func TestAHiddenFileIsNeverUncoveredByAddingIt(t *testing.T) {
	t.Parallel()
	d := newGitFixture(t, testenv.Repo(t, nil))
	testenv.Write(t, d.dir, map[string]string{"server.key": "the secret", "a": ""})
	d.works("git add -A")
	d.expect(d.script("git add -f server.key"), false, "Unstaged again: server.key")
	d.userSees("git ls-files", "a")
	d.lacks(d.script("cat server.key").Text, "the secret")
}

func TestAWorktreesCommandLeavesTheOtherWorkingTreesAlone(t *testing.T) {
	t.Parallel()
	top, linked := testenv.Repo(t, map[string]string{"a": "1"}), filepath.Join(testenv.Dir(t, nil), "linked")
	byHand(t, top, "git worktree add -q "+linked+"; git worktree add -q "+t.TempDir()+"/third")
	d := newGitFixture(t, linked)
	d.works("git commit -q --allow-empty -m here; git worktree prune")
	d.expect(d.script(`git update-ref refs/heads/main HEAD; echo 'ref: refs/heads/linked' > "$(git rev-parse --git-common-dir)/HEAD"`), false, "Not applied", "were dropped")
	d.userSees("git log --format=%s -1; cd "+top+"; git worktree list | wc -l; git branch --show-current; git log --format=%s", "here\n3\nmain\nStart")
}
