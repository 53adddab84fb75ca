package change

import (
	"context"
	"errors"

	"ambit/internal/change/durable"
	"ambit/internal/change/gitstate"
	"ambit/internal/workspace/git"
)

// gitEntry is what a step did to one repository.
type gitEntry struct {
	// Worktree is the absolute path of the top of its working tree.
	Worktree string
	Changes  []gitstate.Change
}

// ChangeGit records, as a step of the command, what apply does to the repository whose working tree is at an
// absolute path. It comes before Finish. apply runs under the write lock, and not at all if the repository
// cannot be read first. Where there is no repository yet, nothing is recorded.
func (c *Checkpoint) ChangeGit(ctx context.Context, worktree string, apply func() error) (err error) {
	w := c.lock
	if w == nil {
		waiting, stop := withGrace(ctx)
		defer stop()
		if w, err = c.journal.acquireLock(waiting, c.marker.Origin.Run, nil); err != nil {
			return err
		}
		defer w.release()
	}
	ctx = context.WithoutCancel(ctx)
	repository, err := w.openRepository(ctx, worktree)
	if errors.Is(err, git.ErrNoRepo) {
		return apply()
	} else if err != nil {
		return err
	}
	before, err := repository.Read(ctx)
	if err != nil {
		return err
	}
	failed := apply()
	after, err := repository.Read(ctx)
	if err != nil {
		return errors.Join(failed, err)
	}
	st := *c.marker
	st.Seq, st.How = w.nextSeq(), DuringCommand
	if changes := gitstate.Diff(before, after); len(changes) > 0 {
		st.Git = []gitEntry{{worktree, changes}}
	}
	return errors.Join(failed, w.record(durable.NewSyncGroup(), &st))
}

func (j *Journal) openRepository(ctx context.Context, worktree string) (*gitstate.Repository, error) {
	if j.git == nil {
		return nil, git.ErrNoRepo
	}
	return gitstate.Open(ctx, j.git.In(worktree))
}
