package change

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ambit/internal/msg"
)

// branched has the branch other, which differs from main in a and b.
func branched(t *testing.T) *fixture {
	t.Parallel()
	f := repo(t, map[string]string{"a": "main\n", "c": "main\n"})
	f.shell("git checkout -qb other; echo other > a; echo other > b; git add .; git commit -qm Other; git checkout -q main")
	return f
}

// runGit is a command that can write the real Git folder.
func (f *fixture) runGit(run, script string) Outcome {
	f.t.Helper()
	c := f.beginGit(run)
	f.during(c, script)
	return f.finish(c)
}

func (f *fixture) beginGit(run string) *Checkpoint {
	f.t.Helper()
	c, err := f.Begin(f.t.Context(), origin(run), Command{Label: "sh", WritesGit: true})
	must(f.t, err)
	return c
}

// gitPicture is the files, and all that plain Git tells of the repository.
func (f *fixture) gitPicture() string {
	texts := []string{
		f.git("--no-optional-locks", "status"), f.git("for-each-ref", "refs/heads", "refs/tags", "refs/bisect"),
		f.git("ls-files", "--stage", "-v"), f.git("stash", "list", "--format=%H %gs"),
	}
	for _, name := range []string{"a", "b", "c", "new"} {
		content, _ := os.ReadFile(filepath.Join(f.work, name))
		texts = append(texts, name+": "+string(content))
	}
	return strings.Join(texts, "")
}

func conflictsOf(report Report) (lines []string) {
	for _, c := range report.Conflicts {
		lines = append(lines, c.Path+": "+c.Reason.Text)
	}
	return lines
}

const (
	conflicting = "echo mine > a; git commit -qam Mine"
	pruning     = "git reflog expire --expire=now --all; git gc -q --prune=now"
	withRemote  = "git init -q --bare .git/remote; git remote add origin .git/remote; git push -q origin main"
)

func TestUndoAndRedoTakeGitAlongWithTheFiles(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ before, run, parts, then string }{
		"a switch and an edit":  {run: "git checkout -q other; echo more >> a", parts: "HEAD, the index"},
		"only a commit":         {before: "echo x > a; git add a", run: "git commit -qm X", parts: "branch main"},
		"a new branch and tag":  {run: "git checkout -qb fix; echo x > a; git commit -qam X; git tag -am V v1", parts: "HEAD, branch fix, tag v1, the index"},
		"a detached HEAD":       {run: "git checkout -q $(git rev-parse other)", parts: "HEAD, the index"},
		"a branch for a folder": {run: "git branch -m other other/x", parts: "branch other, branch other/x"},
		"a stash":               {before: "echo x > a; git add a; echo y > a", run: "git stash -q", parts: "the stash, the index"},
		"a stash in the middle": {before: "for n in 1 2 3; do echo $n > a; git stash -qm $n; done", run: "git stash drop -q 'stash@{1}'", parts: "the stash"},
		"flags of the index":    {before: "echo x > new; git add -N new; git update-index --skip-worktree c", run: "git add new; git update-index --no-skip-worktree c", parts: "the index"},
		"an unborn branch":      {before: "git checkout -q --orphan fresh", run: "git commit -qm First", parts: "branch fresh"},
		"a merge begun":         {before: conflicting, run: "! git merge -q other", parts: "the merge in progress, the index"},
		"a merge finished": {
			before: conflicting + "; ! git merge -q other", run: "echo both > a; git commit -qam Merge",
			parts: "the merge in progress, branch main, the index", then: "git merge --abort",
		},
		"a rebase begun": {before: conflicting, run: "! git rebase -q other", parts: "HEAD, the rebase in progress, the index"},
		"a rebase finished": {
			before: conflicting + "; ! git rebase -q other", run: "echo both > a; git add a; GIT_EDITOR=true git rebase --continue",
			parts: "HEAD, the rebase in progress, branch main, the index", then: "echo again > a; git add a; GIT_EDITOR=true git rebase --continue",
		},
		"a cherry-pick begun": {before: conflicting, run: "! git cherry-pick other", parts: "the cherry-pick in progress, the index"},
		"a bisection":         {run: "git bisect start; git bisect good", parts: "the bisect in progress, refs/bisect/good-"},
		"history destroyed": {
			before: conflicting + "; echo x > c; git stash -q; git gc -q; echo staged > new; git add new", run: "git reset -q --hard HEAD~; git branch -qD other; git stash clear; " + pruning,
			parts: "branch main, branch other, the stash, the index", then: "git fsck --full",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := branched(t)
			f.shell(c.before)
			before := f.gitPicture()
			outcome := f.runGit("r", c.run)
			mentions(t, strings.Join(outcome.Git, ", "), c.parts)
			equal(t, "uncovered", outcome.Uncovered, nil)
			after := f.gitPicture()
			report := f.reopen().undo(Selection{})
			equal(t, "conflicts", conflictsOf(report), nil)
			mentions(t, report.Notes, "Restored in Git: ")
			equal(t, "undone", f.gitPicture()+string(report.Run.Undone), before+string(WhollyUndone))
			equal(t, "conflicts", conflictsOf(f.redo(Selection{})), nil)
			equal(t, "redone", f.gitPicture(), after)
			if c.then != "" {
				f.undo(Selection{})
				f.shell(c.then)
			}
		})
	}
}

func TestRefreshingAndPackingAreNoChange(t *testing.T) {
	f := branched(t)
	equal(t, "parts", f.runGit("r", "touch a; git status; git gc -q").Git, nil)
	equal(t, "runs", f.runs(), nil)
}

func TestRedoBringsBackACommitThatGitHasPruned(t *testing.T) {
	f := branched(t)
	f.runGit("r", conflicting)
	after := f.gitPicture()
	f.undo(Selection{})
	f.shell("rm -f .git/ORIG_HEAD; " + pruning)
	f.redo(Selection{})
	equal(t, "redone", f.gitPicture(), after)
}

func TestABranchThatHasMovedSinceIsLeftAndNamed(t *testing.T) {
	f := branched(t)
	f.runGit("r", conflicting+"; git branch extra")
	f.shell("echo later > c; git commit -qam Later")
	head := f.git("rev-parse", "HEAD")
	report := f.undo(Selection{})
	equal(t, "conflicts", conflictsOf(report), []string{".git: branch main, the index: branch main has moved since"})
	mentions(t, report.Notes, "Restored in Git: branch extra.", "remains")
	equal(t, "state", f.git("rev-parse", "HEAD")+f.git("status", "--short")+f.read("a"), head+" M a\nmain\n")
}

func TestWhatWasPushedIsLeftAndNamed(t *testing.T) {
	f := branched(t)
	f.shell(withRemote)
	f.runGit("first", conflicting+"; git push -q origin main")
	f.runGit("second", "git checkout -qb fix; echo fix > c; git commit -qam Fix; git push -q origin fix")
	mentions(t, f.undo(Selection{}).Notes, "Left alone in .git: branch fix was pushed.", "Restored in Git: HEAD, the index.")
	equal(t, "state", f.git("status", "--short", "--branch")+f.git("show", "fix:c")+f.read("c"), "## main\nfix\nmain\n")
	mentions(t, f.undo(Selection{}).Notes, "Left alone in .git: branch main, the index: branch main was pushed.", "remains")
	equal(t, "state", f.git("status", "--short")+f.git("show", "main:a"), " M a\nmine\n")
}

func TestAPullIsUndoneButNotItsFetch(t *testing.T) {
	f := branched(t)
	f.shell(withRemote + "; git push -q .git/remote other:main")
	before := f.git("rev-parse", "main")
	f.runGit("r", "git pull -q origin main")
	equal(t, "conflicts", conflictsOf(f.undo(Selection{})), nil)
	equal(t, "refs", f.git("rev-parse", "main", "origin/main"), before+f.git("rev-parse", "other"))
}

func TestNoBranchIsLeftWithTheFilesOfAnother(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		since     string
		selection Selection
		reason    string
	}{
		"a file was edited":         {since: "echo mine >> b", reason: "b would have to change too"},
		"a commit was made":         {since: "git commit -qm Later --allow-empty", reason: "HEAD has moved since"},
		"the old branch has moved":  {since: "git branch -f main other", reason: "branch main has moved since"},
		"the old branch is in use":  {since: "git worktree add -q .git/second main", reason: "checked out in another working tree"},
		"Git is to be kept":         {selection: Selection{Keep: []string{".git"}}, reason: "a: it belongs to the branch"},
		"only one file is named":    {selection: Selection{Paths: []string{"a", "c"}}, reason: "a: it belongs to the branch"},
		"the files are not in hand": {selection: Selection{Paths: []string{".git", "c"}}, reason: "would have to change too"},
	} {
		t.Run(name, func(t *testing.T) {
			f := branched(t)
			f.runGit("r", "git checkout -q other")
			f.edit("r", "c", "edited\n")
			f.shell(c.since)
			mentions(t, conflictsOf(f.undo(c.selection)), c.reason)
			equal(t, "state", f.git("branch", "--show-current")+f.read("a")+f.read("b")[:6]+f.read("c"), "other\nother\nother\nmain\n")
		})
	}
}

func TestABisectionThatHasGoneOnSinceIsLeftWhole(t *testing.T) {
	f := branched(t)
	f.shell("for n in 1 2 3 4; do echo $n > c; git commit -qam $n; done")
	f.runGit("r", "git bisect start HEAD HEAD~4")
	f.shell("git bisect good")
	before := f.gitPicture()
	mentions(t, conflictsOf(f.undo(Selection{})), "the bisect in progress", "has moved since")
	equal(t, "state", f.gitPicture(), before)
}

func TestAKeptFileIsTakenAlongToTheOldBranch(t *testing.T) {
	f := branched(t)
	f.runGit("r", "git checkout -q other")
	f.shell("echo mine >> b")
	equal(t, "conflicts", conflictsOf(f.undo(Selection{Keep: []string{"b"}})), nil)
	equal(t, "status", f.git("status", "--short", "--branch"), "## main\n?? b\n")
}

func TestGitAndTheFilesOfACommitCanBeUndoneApart(t *testing.T) {
	f := branched(t)
	f.runGit("r", "git checkout -qb fix; echo x | tee a > c; git commit -qam X")
	f.undo(Selection{Paths: []string{"a"}})
	equal(t, "status", f.git("status", "--short", "--branch"), "## fix\n M a\n")
	equal(t, "restored", f.undo(Selection{Paths: []string{".git"}}).Restored, []string{".git"})
	equal(t, "status", f.git("status", "--short", "--branch"), "## main\n M c\n")
}

func TestAStashStaysWhileItsFilesAreNotBack(t *testing.T) {
	f := branched(t)
	f.shell("echo precious > a")
	f.runGit("r", "git stash -q")
	f.shell("echo later > a")
	mentions(t, conflictsOf(f.undo(Selection{})), "the stash: not all files were restored")
	equal(t, "stash", f.git("show", "stash:a"), "precious\n")
}

func TestWhatTheUserStagedSinceStaysStaged(t *testing.T) {
	f := branched(t)
	f.runGit("r", conflicting)
	f.shell("echo staged > c; git add c")
	equal(t, "conflicts", conflictsOf(f.undo(Selection{})), nil)
	equal(t, "status", f.git("status", "--short")+f.git("log", "--format=%s"), "M  c\nStart\n")
}

func TestChangeGitRecordsOnlyWhatItApplies(t *testing.T) {
	f := branched(t)
	c := f.begin("r", false)
	f.shell("git branch users")
	must(t, c.ChangeGit(t.Context(), []string{f.work}, func() error { f.shell("git branch commands"); return nil }))
	equal(t, "parts", f.finish(c).Git, []string{"branch commands"})
	detail, err := f.Show(t.Context(), "r", unmasked)
	must(t, err)
	equal(t, "shown", detail.Files[0].Path+" "+detail.Files[0].Note, ".git branch commands")
	mentions(t, detail.Files[0].Diff, "+branch commands: "+f.git("rev-parse", "HEAD")[:10])
	f.undo(Selection{})
	equal(t, "branches", f.git("branch"), "* main\n  other\n  users\n")
}

func TestUndoSinceAPositionTakesBackOnlyTheLaterCommits(t *testing.T) {
	f := branched(t)
	f.runGit("r", "echo 1 > a; git commit -qam One")
	middle := f.gitPicture()
	position, err := f.Position(t.Context(), "talk")
	must(t, err)
	f.runGit("r", "echo 2 > a; git commit -qam Two")
	end := f.gitPicture()
	f.undo(Selection{Run: "r", Since: position})
	equal(t, "rewound", f.gitPicture(), middle)
	f.undo(Selection{})
	equal(t, "log", f.git("log", "--format=%s"), "Start\n")
	paths, _, err := f.Pending(Selection{Run: "r", Since: position})
	must(t, err)
	equal(t, "pending", paths, nil)
	f.redo(Selection{})
	equal(t, "redone", f.gitPicture(), end)
	_, err = f.Rewind(t.Context(), RewindRequest{Origin: origin("back"), To: position})
	must(t, err)
	equal(t, "back at the position", f.gitPicture(), middle)
}

func TestASubmoduleAndALinkedWorktreeAreUndoneToo(t *testing.T) {
	f := branched(t)
	linked := filepath.Join(t.TempDir(), "linked")
	f.shell("git worktree add -qb linked '" + linked + "'")
	g := attach(t, realPath(linked), f.folder, 0)
	g.shell("git -c protocol.file.allow=always submodule -q add '" + f.work + "' sub; git commit -qm Sub")
	before := g.gitPicture() + g.git("-C", "sub", "status")
	outcome := g.runGit("r", "git -C sub checkout -q other; git commit -qam Bump; git -C '"+f.work+"' commit -qm Users --allow-empty")
	equal(t, "parts", outcome.Git, []string{"branch linked", "the index", "HEAD in sub", "branch other in sub", "the index in sub"})
	report := g.undo(Selection{})
	equal(t, "restored", report.Restored, []string{".git", "sub/.git", "sub/a", "sub/b"})
	equal(t, "log of the other tree", f.git("log", "--format=%s"), "Users\nStart\n")
	f.shell("git reset -q HEAD~")
	equal(t, "undone", g.gitPicture()+g.git("-C", "sub", "status"), before)
}

func TestALockedIndexFailsTheWholeUndo(t *testing.T) {
	f := branched(t)
	f.runGit("r", "git checkout -q other")
	after := f.gitPicture()
	f.write(".git/index.lock", "")
	_, err := f.Undo(t.Context(), Selection{})
	mentions(t, err, "no file was changed", "index.lock")
	equal(t, "state", f.gitPicture(), after)
}

func TestAnInterruptedUndoLeavesGitAndTheFilesTogether(t *testing.T) {
	t.Parallel()
	for _, at := range []string{"git", "commit"} {
		t.Run(at, func(t *testing.T) {
			f := branched(t)
			want := map[string]string{"commit": f.gitPicture()}
			f.runGit("r", "git checkout -q other")
			want["git"] = f.gitPicture()
			f.fault = func(step string) error {
				if step == at {
					panic(errInjected)
				}
				return nil
			}
			func() {
				defer func() { equal[any](t, "crash", recover(), errInjected) }()
				f.undo(Selection{})
			}()
			f.recovered()
			equal(t, "state", f.gitPicture(), want[at])
		})
	}
}

func TestACommitOfAnInterruptedCommandIsFoundAndNeedsConfirmation(t *testing.T) {
	f := branched(t)
	before := f.gitPicture()
	c := f.beginGit("r")
	f.during(c, "git commit -qm Empty --allow-empty")
	c.release()
	mentions(t, f.recovered(), "Found changed since: .git")
	_, err := f.Undo(t.Context(), Selection{})
	mentions(t, msg.Of(err), ".git changed", "--yes")
	f.undo(Selection{Confirmed: true})
	equal(t, "undone", f.gitPicture(), before)
}
