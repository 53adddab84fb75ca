package command

import (
	"strings"
	"testing"

	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/testenv"
)

func TestUndoTakesBackASwitchOfBranchInAndOutOfTheSandbox(t *testing.T) {
	t.Parallel()
	for _, unsandboxed := range []bool{false, true} {
		d := newGitFixture(t, testenv.Repo(t, map[string]string{"a": "main\n"}))
		byHand(t, d.dir, "git switch -qc other; echo other > a; git commit -qam Other; git switch -q main")
		result := d.call("run_command", args{"script": "git switch -q other; echo more >> a", "unsandboxed": unsandboxed})
		d.expect(result, false, "Changed in Git: HEAD, the index")
		if report, err := d.config.Journal.Undo(t.Context(), change.Selection{}); err != nil || len(report.Conflicts) > 0 {
			t.Fatal(report.Conflicts, err)
		}
		d.userSees("git status -sb; cat a", "## main\nmain")
	}
}

func TestGitStartsNoHousekeepingInTheSandbox(t *testing.T) {
	t.Parallel()
	d := newGitFixture(t, testenv.Repo(t, nil))
	byHand(t, d.dir, "git config gc.auto 1; git config maintenance.auto true")
	d.expect(d.script("echo $(git config gc.auto) $(git config maintenance.auto)"), false, "0 false")
}

func TestARebaseWhoseListWasApprovedIsUndone(t *testing.T) {
	t.Parallel()
	d := newGitFixture(t, testenv.Repo(t, map[string]string{"a": "main\n"}))
	byHand(t, d.dir, "git switch -qc other; echo other > a; git commit -qam Other; git switch -q main; echo mine > a; git commit -qam Mine")
	d.agrees = true
	d.expect(d.script("! git rebase -q --exec true other"), false, "the rebase in progress")
	if report, err := d.config.Journal.Undo(t.Context(), change.Selection{}); err != nil || len(report.Conflicts) > 0 || len(d.asked) != 1 {
		t.Fatal(report.Conflicts, err, d.asked)
	}
	d.userSees("git status -sb; cat a; ls .git | grep rebase-", "## main\nmine")
}

func TestAFailureToSignPointsToGitCommit(t *testing.T) {
	t.Parallel()
	d := newGitFixture(t, testenv.Repo(t, nil))
	byHand(t, d.dir, "git config commit.gpgSign true; git config gpg.program false")
	d.expect(d.script("git commit --allow-empty -m Signed"), true, "git_commit signs")
}

// undoes undoes the last run, which must leave nothing alone, and returns the notes.
func (d *gitFixture) undoes() string {
	d.Helper()
	report, err := d.config.Journal.Undo(d.Context(), change.Selection{})
	if err != nil || len(report.Conflicts) > 0 {
		d.Fatal(report.Conflicts, err)
	}
	return strings.Join(msg.Texts(report.Notes), "\n")
}

// withInnerTrees has the submodule lib, with a stash entry and a branch, and the linked working tree wt.
func withInnerTrees(t *testing.T) *gitFixture {
	t.Helper()
	dir := testenv.Repo(t, map[string]string{"a": "1\n", ".gitignore": "wt\n"})
	byHand(t, dir, "git -c protocol.file.allow=always submodule -q add "+testenv.Repo(t, map[string]string{"b": "1\n"})+` lib; git commit -qm lib; git worktree add -q wt
		cd lib; echo mine > b; git stash -q; git switch -qc work; git commit -q --allow-empty -m precious; git switch -q main`)
	return newGitFixture(t, dir)
}

const stateOfInnerTrees = `for tree in . lib wt; do (cd $tree; git status -sb; git for-each-ref; git stash list); done`

func TestUndoCoversSubmodulesAndLinkedWorkingTrees(t *testing.T) {
	t.Parallel()
	for script, told := range map[string]string{
		"cd lib; git stash clear; git branch -qD work":                      "branch work in lib, the stash in lib]",
		"cd lib; git switch -qc new; echo 2 > b; git commit -qam new":       "branch new in lib",
		"cd wt; git switch -qc new; echo 2 > a; git commit -qam new":        "branch new in wt",
		"git commit -q --allow-empty -m 2; git update-ref refs/heads/wt @":  "branch wt in wt",
		"git -C wt commit -q --allow-empty -m 2; git -C wt branch side @~1": "branch side",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			d := withInnerTrees(t)
			before := byHand(t, d.dir, stateOfInnerTrees)
			d.expect(d.script("set -e; "+script), false, told)
			d.undoes()
			d.userSees(stateOfInnerTrees, before)
		})
	}
}

func TestTheRefsOfASubmoduleThatIsNotCheckedOutTakeAnApproval(t *testing.T) {
	t.Parallel()
	d := withInnerTrees(t)
	byHand(t, d.dir, "git submodule deinit -f lib")
	d.expect(d.script("git --git-dir .git/modules/lib branch -D work"), false, "Not applied")
	d.userSees("git --git-dir .git/modules/lib log -1 --format=%s work", "precious")
}

func TestUndoNamesWhatItLeavesInGit(t *testing.T) {
	t.Parallel()
	for script, named := range map[string]string{
		"mkdir .husky; git config core.hooksPath .husky":                  "Git's settings in .git/config (core.hookspath)",
		"touch b; mkdir -p .git/hooks; touch .git/hooks/pre-push":         "Git's hooks (.git/hooks/pre-push)",
		"git init -q new; cd new; touch b; git add b; git commit -qm b":   "new/.git/ (a new repository",
		"git worktree add -q wt; cd wt; echo 2 > a; git commit -qam more": "wt/.git (a new repository or working tree",
		"git sparse-checkout set other":                                   "Git's settings in .git/config.worktree (core.sparsecheckout",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			d := newGitFixture(t, testenv.Repo(t, map[string]string{"a": "1\n", "docs/b": "1\n"}))
			d.agrees = true
			d.expect(d.script("set -e; "+script), false)
			if notes := d.undoes(); !strings.Contains(notes, named) {
				t.Errorf("undo said %q", notes)
			}
			d.userSees("cat docs/b", "1")
		})
	}
}

func TestASparseCheckoutAndTheStyleOfDiffsNeedNoApproval(t *testing.T) {
	t.Parallel()
	d := newGitFixture(t, testenv.Repo(t, map[string]string{"docs/a": "", "src/b": ""}))
	d.works("git config diff.algorithm patience; git sparse-checkout set docs")
	d.userSees("git config diff.algorithm; git sparse-checkout list; ls; git status -s", "patience\ndocs\ndocs")
	d.works("git sparse-checkout disable")
	d.userSees("ls; git status -s", "docs\nsrc")
	for _, script := range []string{"git config --unset extensions.worktreeConfig", "git config commit.gpgSign false"} {
		d.expect(d.script(script), false, "Not applied")
	}
}
