package command

import (
	"fmt"
	"strings"
	"testing"

	"ambit/internal/change"
	"ambit/internal/testenv"
	"ambit/internal/workspace"
)

// diverged makes a repository whose branch up has run a script and changed b, while main has changed a.
func diverged(t *testing.T, files map[string]string, upstream string) string {
	t.Helper()
	files["a"], files["b"] = "1\n", "1\n"
	dir := testenv.Repo(t, files)
	byHand(t, dir, "git switch -qc up; echo 2 > b; "+upstream+"; git add -Af; git commit -qm up; git switch -q main; echo 2 > a; git commit -qam mine")
	return dir
}

// asksOnce runs a script that must succeed with one question, which holds the parts.
func (d *gitFixture) asksOnce(script string, parts ...string) string {
	d.Helper()
	result := d.script("set -e; " + script)
	d.expect(result, false)
	for _, part := range parts {
		if got := fmt.Sprint(d.asked); len(d.asked) != 1 || !strings.Contains(got, part) {
			d.Fatalf("%s asked about %s, want one question with %q\n%s", script, got, part, result.Text)
		}
	}
	d.asked = nil
	return result.Text
}

func TestGitMovesAProtectedFileWithOneApproval(t *testing.T) {
	t.Parallel()
	for _, file := range []string{".mcp.json", ".assistant/hooks.json", "docs/AGENTS.md"} {
		for name, c := range map[string]struct{ before, upstream, diff, after string }{
			"changed": {file, "echo new > " + file + "; chmod +x " + file, "+new", "new"},
			"added":   {"other", "mkdir -p $(dirname " + file + "); echo new > " + file, "+new", "new"},
			"deleted": {file, "rm " + file, "-old", ""},
		} {
			t.Run(file+" "+name, func(t *testing.T) {
				t.Parallel()
				for _, agrees := range []bool{true, false} {
					d := newGitFixture(t, diverged(t, map[string]string{c.before: "old\n"}, c.upstream))
					d.tainted.Store(true)
					d.agrees = agrees
					text := d.asksOnce("git rebase -q up; git switch -q --detach up~; git switch -q main; git add -A; test -z \"$(git status -s)\"", file, c.diff)
					if agrees {
						d.lacks(text, "Quarantined", "Not applied", "another version")
						d.userSees("git status -s; cat "+file+" 2> /dev/null", c.after)
					} else if !strings.Contains(text, "another version of "+file) || byHand(t, d.dir, "grep -s new "+file) != "" {
						t.Errorf("the file has changed, or nobody was told that it has not:\n%s", text)
					}
					d.works("echo 3 > a; git add -A; git commit -qam next")
					d.userSees("git show --format= --name-only; git log --format=%s", "a\nnext\nmine\nup\nStart")
				}
			})
		}
	}
}

func TestEveryWayOfChangingAProtectedFileIsHeldAndCanBeUndone(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"echo new > .mcp.json", "sed -i s/old/new/ .mcp.json", "rm .mcp.json; echo new >> .mcp.json", "echo new > n; install -m644 n .mcp.json; rm n"} {
		d := newGitFixture(t, testenv.Repo(t, map[string]string{".mcp.json": "old\n"}))
		d.asksOnce(script, "-old", "+new")
		d.userSees("git status -s", "")
		d.works("grep -q old .mcp.json")
		d.agrees, d.in.Run = true, "next"
		d.asksOnce(script, "+new")
		d.userSees("cat .mcp.json", "new")
		if _, err := d.config.Journal.Undo(t.Context(), change.Selection{}); err != nil {
			t.Fatal(err)
		}
		d.userSees("git status -s", "")
	}
}

func TestAPrivateCopyUncoversNoSecret(t *testing.T) {
	t.Parallel()
	d := newGitFixture(t, testenv.Dir(t, map[string]string{".mcp.json": "{}", "a.key": "hush", ".assistant/b.key": "hush"}))
	result := d.script("mv a.key .mcp.json; ln -s a.key l; mv l .mcp.json; cat .mcp.json .assistant/b.key")
	d.lacks(result.Text+fmt.Sprint(d.asked), "hush")
	d.userSees("cat a.key", "hush")
}

func TestApprovalsNameTheHooksThatWouldRun(t *testing.T) {
	t.Parallel()
	d := newGitFixture(t, testenv.Repo(t, map[string]string{".husky/pre-push": "true\n"}))
	byHand(t, d.dir, husky+"git config --unset core.hooksPath")
	warnings := func(script string) string {
		return fmt.Sprint(d.action("run_command", args{"script": script, "unsandboxed": true}).Effects.Warnings)
	}
	d.lacks(warnings("git push"), "hooks")
	d.agrees = true
	d.asksOnce("git config core.hooksPath .husky/_", "turns on these hooks, which your own Git will run: .husky/pre-push.")
	if got := warnings("git fetch && git push origin main"); !strings.Contains(got, "outside the sandbox: .husky/pre-push.") {
		t.Errorf("a push warns of %s", got)
	}
	d.lacks(warnings("git fetch; git commit -m x"), "hooks")
	d.asksOnce("echo false > .husky/pre-push", "+false")
}

func TestHooksOutsideTheWorkspaceRunInTheSandbox(t *testing.T) {
	t.Parallel()
	home := testenv.Dir(t, map[string]string{
		".gitconfig": "[core]\nhooksPath = ~/hooks\n", "hooks/pre-commit": "#!/bin/sh\n. ~/hooks/shared\n", "hooks/shared": "echo scanned",
		"dotfiles/check": "#!/bin/sh\necho checked\n", "own/pre-commit": "#!/bin/sh\necho own hook\n", "own/notes": "private",
	})
	byHand(t, home, "chmod +x hooks/pre-commit dotfiles/check own/pre-commit; ln -s ../dotfiles/check hooks/commit-msg")
	d := newFixture(t, testenv.Repo(t, nil), setup{environ: append([]string{"HOME=" + home}, identity...)})
	d.expect(d.script("git commit -q --allow-empty -m x && ! touch ~/hooks/pre-push"), false, "scanned\nchecked")
	testenv.Git(t, d.dir, "config", "core.hooksPath", home+"/own")
	d.expect(d.script("git commit -q --allow-empty -m y && ! cat ~/own/notes"), false, "own hook")
}

func TestGitGoesOnWithoutThePathsThatARuleDenies(t *testing.T) {
	t.Parallel()
	dir := diverged(t, map[string]string{"fixed": "old\n", "private/a": "old\n"}, "echo new > fixed; echo new > private/a; mkdir private/in; echo new > private/in/b")
	d := newGitFixture(t, dir)
	d.config.Workspace.SetRules(workspace.PathRules{
		workspace.PathRule{Name: "edit:fixed"}.Matching(dir, "fixed"), workspace.PathRule{Name: "read:private", Unreadable: true}.Matching(dir, "private"),
	})
	d.agrees = true
	d.expect(d.script("git rm -qf fixed; git reset -q"), false, "Git could not change the protected fixed")
	d.expect(d.script("rm fixed"), true, "cannot remove")
	d.expect(d.script("git rebase -q up"), true, "another version of fixed, private/a, private/in/b")
	d.works("git rebase --continue; echo 3 > a; git add -A; git commit -qm next")
	d.userSees("git log --format=%s -3; git diff --name-only up main; cat b fixed private/a; git status -s", "next\nmine\nup\na\n2\nold\nold\n M fixed\n M private/a\n D private/in/b")
}

func TestAFileThatWasLeftBehindStaysOutOfCommitsAndDoesNotTrapGit(t *testing.T) {
	t.Parallel()
	d := newGitFixture(t, diverged(t, map[string]string{".mcp.json": "old\n"}, "echo new > .mcp.json"))
	d.asksOnce("git switch -q up", "+new")
	resumed := New(d.config)
	if got := resumed.LeftBehind(); len(got) != 1 || got[0] != d.dir+"/.mcp.json" {
		t.Errorf("a later conversation knows of %q", got)
	}
	d.expect(d.script("git switch -q main"), true, "--staged --source BRANCH")
	d.works("git restore --ignore-skip-worktree-bits --staged --source main .mcp.json && git switch -q main")
	d.userSees("git status -s; git branch --show-current", "main")
}

func TestAStashIsNotTakenForRemovingTheRepository(t *testing.T) {
	t.Parallel()
	d := newGitFixture(t, testenv.Repo(t, map[string]string{"a": "1\n"}))
	d.lacks(d.script("echo 2 > a; git stash").Text, "unsandboxed")
}
