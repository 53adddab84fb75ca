package worktree

import (
	"context"
	"path/filepath"

	"ambit/internal/workspace/git"
)

// branchesFile, in a worktree's side folder, has the tip of each branch that was kept of the worktrees made from it.
const branchesFile = "branches.json"

// noteBranch records a branch that is kept, if its worktree was made from another.
func (m Manager) noteBranch(ctx context.Context, w *Worktree) error {
	parent := &Worktree{Top: w.checkout()}
	if filepath.Dir(parent.Top) != filepath.Dir(w.Top) || !exists(parent.side()) {
		return nil
	}
	return m.withLock(ctx, w, func(origin *git.Client, _ git.Repo) (err error) {
		tips := map[string]string{}
		if err := parent.load(branchesFile, &tips); err != nil {
			return err
		}
		if tips[w.Branch], err = line(origin.Output(ctx, "rev-parse", "--verify", "refs/heads/"+w.Branch)); err != nil {
			return err
		}
		return parent.store(branchesFile, tips)
	})
}

// DeleteNestedBranches deletes the branches that were kept of the worktrees made from w,
// unless they have moved since or are checked out. One that cannot be deleted stays.
func (m Manager) DeleteNestedBranches(ctx context.Context, w *Worktree) {
	var tips map[string]string
	_ = w.load(branchesFile, &tips)
	origin := m.git(w.Origin)
	for branch, tip := range tips {
		ref := "refs/heads/" + branch
		if folder, err := line(origin.Output(ctx, "for-each-ref", "--format=%(worktreepath)", ref)); err == nil && folder == "" {
			_, _ = origin.Output(ctx, "update-ref", "-d", ref, tip)
		}
	}
}
