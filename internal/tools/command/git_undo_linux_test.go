package command

import (
	"testing"

	"ambit/internal/change"
	"ambit/internal/testenv"
)

func TestUndoTakesBackASwitchOfBranchInAndOutOfTheSandbox(t *testing.T) {
	t.Parallel()
	for _, unsandboxed := range []bool{false, true} {
		d := newGitDesk(t, testenv.Repo(t, map[string]string{"a": "main\n"}))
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
	d := newGitDesk(t, testenv.Repo(t, nil))
	byHand(t, d.dir, "git config gc.auto 1; git config maintenance.auto true")
	d.expect(d.script("echo $(git config gc.auto) $(git config maintenance.auto)"), false, "0 false")
}

func TestARebaseWhoseListWasApprovedIsUndone(t *testing.T) {
	t.Parallel()
	d := newGitDesk(t, testenv.Repo(t, map[string]string{"a": "main\n"}))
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
	d := newGitDesk(t, testenv.Repo(t, nil))
	byHand(t, d.dir, "git config commit.gpgSign true; git config gpg.program false")
	d.expect(d.script("git commit --allow-empty -m Signed"), true, "git_commit signs")
}
