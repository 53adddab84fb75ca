package command

import (
	"strings"
	"testing"

	"ambit/internal/testenv"
)

func TestAWorkingTreeThatEndsWithItsCommandLeavesItsCommitsAndFreesItsBranch(t *testing.T) {
	t.Parallel()
	d := newGitFixture(t, testenv.Repo(t, nil))
	d.expect(d.script(`git worktree add -q /var/tmp/sib; git -C /var/tmp/sib commit -q --allow-empty -m on-branch
		git worktree add -qd /var/tmp/loose; git -C /var/tmp/loose commit -q --allow-empty -m detached`), false, "/var/tmp/sib was not kept", "branch ambit-kept/")
	d.userSees("git for-each-ref --format='%(subject)' refs/heads", "detached\nStart\non-branch")
	d.works("git switch -q sib; git switch -q main; git branch -qD sib")
}

func TestRemovingASubmoduleOrAWorkingTreeIsRefusedBeforeAFileGoes(t *testing.T) {
	t.Parallel()
	d := withInnerTrees(t)
	for script, refused := range map[string]bool{
		"git worktree remove wt": true, "true && git submodule -q deinit -f lib": true, "git submodule deinit --all": true, "git -C wt rm ../lib": true,
		"git rm --cached lib": false, "git worktree remove /tmp/other": false, "git -C wt rm -r .": false, "echo git worktree remove wt": false,
	} {
		for _, unsandboxed := range []bool{false, true} {
			_, err := d.prepare("run_command", args{"script": script, "unsandboxed": unsandboxed})
			if (err != nil) != (refused && !unsandboxed) || err != nil && !strings.Contains(err.Error(), "with unsandboxed") {
				t.Errorf("%s, unsandboxed: %v: %v", script, unsandboxed, err)
			}
		}
	}
	d.expect(d.script("git mv lib other"), true, "cannot remove or move lib/.git")
	result := d.script("rm -rf wt")
	d.expect(result, true, "cannot remove or move wt/.git")
	d.lacks(result.Text, "Sandbox:")
	d.undoes()
	d.userSees("git status -s; git -C wt status -s", "")
}

func TestARunRemovesACloneOnlyIfItMadeItAndNothingWasAdded(t *testing.T) {
	t.Parallel()
	for name, between := range map[string]func(*gitFixture){
		"untouched":           nil,
		"a command committed": func(d *gitFixture) { d.works("git -C in/sub commit -q --allow-empty -m more") },
		"the user committed":  func(d *gitFixture) { byHand(d.TB, d.dir, "git -C in/sub commit -q --allow-empty -m more") },
		"an earlier run's":    func(d *gitFixture) { d.in.Run = "next" },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newGitFixture(t, testenv.Repo(t, map[string]string{"a": "1"}))
			d.works("git clone -q $PWD in/sub")
			d.works("git -C in/sub status")
			if between == nil {
				d.works("rm -rf in")
				d.userSees("ls", "a")
				d.works("git clone -q $PWD in/sub")
				d.works("git -C in/sub fsck")
				return
			}
			between(d)
			result := d.script("rm -rf in")
			d.expect(result, true, "removed or damaged in/sub/.git")
			d.lacks(result.Text, ".git/ambit", "Sandbox:")
			d.userSees("git -C in/sub log --reverse --format=%s | head -1; ls -A in/sub", "Start\n.git")
		})
	}
}

func TestNothingIsPlantedInThePlaceOfARemovedClone(t *testing.T) {
	t.Parallel()
	d := newGitFixture(t, testenv.Repo(t, nil))
	d.works("git init -q sub")
	d.script("rm -rf sub; git init -q sub; git -C sub config core.fsmonitor planted")
	d.userSees("grep -rl planted sub", "")
}

func TestAFailedPushPointsToUnsandboxed(t *testing.T) {
	t.Parallel()
	d := newGitFixture(t, testenv.Repo(t, nil))
	byHand(t, d.dir, "git remote add origin "+testenv.Repo(t, nil))
	result := d.script("git push origin main:other")
	d.expect(result, true, "Call again with unsandboxed")
	d.lacks(result.Text, "grants")
}
