package command

import (
	"testing"

	"ambit/internal/testenv"
)

func TestAHiddenFileThatTheUserCommitsKeepsItsContent(t *testing.T) {
	t.Parallel()
	// One that has changed since holds what Git does not, and so stays hidden.
	for since, c := range map[string]struct{ script, status string }{
		"":                                  {"git rebase -q up", ""},
		"echo MORE=q7Lm20xPwe >> .env.test": {"git merge -q up; test $(grep -c q7Lm .env.test) = 0", "M .env.test\n"},
	} {
		d := newGitFixture(t, diverged(t, map[string]string{}, "true"))
		testenv.Write(t, d.dir, map[string]string{".env.test": "TOKEN=Zk29dLq0vB7aaQ1\n"})
		d.works("true")
		byHand(t, d.dir, "git add .env.test; git commit -qm env; "+since)
		d.expect(d.script(`set -e; echo 3 > a; git stash -q; git stash pop -q; git commit -qam work; test -z "$(git status -s)"; `+c.script), false)
		d.userSees("git status -s; git ls-files -v .env.test; git show HEAD:.env.test", c.status+"H .env.test\nTOKEN=Zk29dLq0vB7aaQ1")
	}
}

func TestNoCommitWithAStandInReachesARealRef(t *testing.T) {
	t.Parallel()
	for _, script := range []string{
		"git add -f .env; git commit -qm x",
		"git add -f a.key; git commit -qm x; git rm -q --cached a.key; git commit -qm y",
		"git switch -q --detach; git add -f .env; git commit -qm x",
		"git add -f .env; git tag -am t t $(git commit-tree -m x $(git write-tree)); git reset -q; git pack-refs --all",
		"git add -f .env; git stash store $(git stash create); git reset -q",
		"cd sub; git add -f .env; git commit -qm x",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			dir := testenv.Repo(t, map[string]string{"a": ""})
			byHand(t, dir, "git -c protocol.file.allow=always submodule -q add "+testenv.Repo(t, nil)+" sub; git commit -qm sub")
			testenv.Write(t, dir, map[string]string{".env": "TOKEN=Zk29dLq0vB7aaQ1\n", "sub/.env": "KEY=Zk29dLq0vB7aaQ1\n", "a.key": "the secret"})
			d := newGitFixture(t, dir)
			d.expect(d.script("set -e; "+script), false, "holds the stand-in")
			d.userSees("git log --all --format=%s; git -C sub log --all --format=%s; git reset -q --hard; cat .env a.key", "sub\nStart\nStart\nTOKEN=Zk29dLq0vB7aaQ1\nthe secret")
			d.works("git commit -q --allow-empty -m next")
		})
	}
}
