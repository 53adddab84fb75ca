package command

import (
	"cmp"
	"context"
	"slices"

	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/proc/sandbox"
	"ambit/internal/tools/command/gitcopy"
)

// heldChanges are those to one Copy that need the user's approval.
type heldChanges struct {
	copy    *gitcopy.Copy
	changes []gitcopy.Change
}

// applyGit applies what is harmless of an ended command's changes to Git, and returns the rest.
func (r *Runner) applyGit(ctx context.Context, e *execution) (held []heldChanges) {
	defer r.noteRepositories(e)
	for _, c := range e.gitCopies {
		if r.removeRepository(e, c) {
			continue
		}
		review, err := c.Review(ctx, e.gitCopies)
		if err == nil && len(review.Harmless) > 0 {
			err = applyRecorded(ctx, e.checkpoint, c, review.Harmless, false)
		}
		e.gitWarnings = append(e.gitWarnings, review.Warnings...)
		if err != nil {
			e.gitWarnings = append(e.gitWarnings, gitNotApplied(c.Real, err))
		} else if len(review.Held) > 0 {
			held = append(held, heldChanges{c, review.Held})
		}
		if err != nil || review.Dropped {
			e.keepWork(ctx, c, review.Work)
		}
	}
	return held
}

// applyRecorded applies changes to a repository, so that undo takes them back or names them.
func applyRecorded(ctx context.Context, checkpoint *change.Checkpoints, c *gitcopy.Copy, changes []gitcopy.Change, approved bool) error {
	if err := checkpoint.ChangeGit(ctx, c.Worktrees(changes), func() error { return c.Apply(changes, approved) }); err != nil {
		return err
	}
	return checkpoint.NoteUncovered(ctx, c.Lasting(changes, approved))
}

// keepWork saves the commits and stash entries of a command whose other changes to Git are lost. They may be the only copy of some files.
func (e *execution) keepWork(ctx context.Context, c *gitcopy.Copy, all []gitcopy.Work) {
	for _, work := range all {
		err := e.checkpoint.ChangeGit(ctx, []string{work.Worktree}, func() error {
			told, err := c.Keep(ctx, work)
			e.gitWarnings = append(e.gitWarnings, told...)
			return err
		})
		if err != nil {
			e.gitWarnings = append(e.gitWarnings, msg.New("git.not_kept", "The commits and stash entries that the command made in {path} could not be kept: {cause}. `git fsck` lists them as dangling", work.Worktree, err))
		}
	}
}

// lasts says that a path is in the conversation's temporary folder, or in a folder that was granted for writing.
func (r *Runner) lasts(e *execution, path string) bool {
	_, inside := r.relative(path)
	return isAtOrIn(path, "/tmp") || isAtOrIn(path, cmp.Or(proc.Getenv(e.process.Env(), "TMPDIR"), "/tmp")) ||
		!inside && e.process.Access(path) == sandbox.Writable
}

// completeClones makes the command's clones of the workspace's repositories stand on their own.
func (r *Runner) completeClones(ctx context.Context, e *execution) {
	now, _ := r.config.Journal.Folders().Tree(ctx) // the checkpoint has reported a failure
	before := e.checkpoint.Tree().Repositories()
	for _, gitDir := range now.Repositories() {
		if slices.Contains(before, gitDir) {
			continue
		}
		root, rel, err := r.config.Journal.Folders().Root(gitDir)
		if err == nil {
			err = gitcopy.CompleteClone(root, rel, e.gitCopies)
		}
		if err != nil {
			e.gitWarnings = append(e.gitWarnings, gitNotApplied(gitDir, err))
		}
	}
}

func gitNotApplied(path string, cause error) *msg.Message {
	return msg.New("git.not_applied", "The command's changes to {path} could not be applied: {cause}. Check `git status` before going on", path, cause)
}
