package command

import (
	"sync"
	"testing"

	"ambit/internal/tool"
)

// beside runs a script, and one of the user's before that has ended.
func (d *gitFixture) beside(script, users string) tool.Result {
	var once sync.Once
	d.in.Output = func(string) { once.Do(func() { byHand(d.TB, d.dir, users+"; touch go") }) }
	defer func() { d.in.Output = nil }()
	return d.script("set -e; (" + script + "); echo done; until [ -e go ]; do sleep 0.01; done")
}

func TestWhatACommandStashedOrCommittedOutlastsAConflict(t *testing.T) {
	t.Parallel()
	const (
		stage = "touch v; git add v"
		kept  = "git for-each-ref --format='%(subject)' refs/heads/ambit-kept | sort"
	)
	for name, c := range map[string]struct{ script, users, told, look, want string }{
		"a stash entry":         {"echo 2 > a; git stash -q; touch n; git add n", stage, "added to the stash", "git stash pop -q; cat a; git ls-files v; " + kept, "2\nv"},
		"beside the user's":     {"echo 2 > a; git stash -qm its", "touch v; git stash -qum mine", "added to the stash", "git stash list --format=%gs", "On main: its\nOn main: mine"},
		"not a dropped one":     {"cd lib; echo 2 > b; git stash -qm its", "git -C lib stash drop", "added to the stash", "git -C lib stash list --format=%gs", "On main: its"},
		"an automatic stash":    {"echo 2 > a; GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -i --autostash @~", stage, "branch ambit-kept/", kept, "On main: autostash"},
		"a locked index":        {"echo 2 > a; git commit -qam 2", "touch .git/index.lock", "branch ambit-kept/", kept, "2"},
		"a submodule's commits": {"cd lib; echo 2 > b; git commit -qam 2", "cd lib; " + stage + "; cd ..", "branch ambit-kept/", "cd lib; " + kept, "2"},
		"branches, packed or not": {
			"echo 2 > a; git commit -qam 2; git switch -qc b; echo 3 > a; git commit -qam 3; git gc -q; git switch -qd main; echo 4 > a; git commit -qam 4",
			stage, "branch ambit-kept/", kept + "; git log -1 --format=%s", "3\n4\nlib",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := withInnerTrees(t)
			d.expect(d.beside(c.script, c.users), false, c.told)
			d.userSees(c.look, c.want)
		})
	}
}

func TestUndoTakesBackAKeptStashEntryWithItsFiles(t *testing.T) {
	t.Parallel()
	d := withInnerTrees(t)
	byHand(t, d.dir, "echo mine > a; git add a")
	d.expect(d.beside("git stash -q", "touch v; git add v"), false, "Changed in Git: the stash", "added to the stash")
	d.undoes()
	d.userSees("cat a; git stash list; git ls-files v", "mine\nv")
}
