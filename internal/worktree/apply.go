package worktree

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/workspace/git"
)

// ErrStale refuses to apply or keep another result than the one that was reviewed.
var ErrStale = msg.New("goal.changed_since_review", "the worktree has changed since you reviewed it; look at the diff again")

// Conflicts is the error of an Apply that changed nothing.
type Conflicts []change.Conflict

func (c Conflicts) Error() string { return c.Unwrap().Error() }

// Lines names each file with the reason.
func (c Conflicts) Lines() (lines []*msg.Message) {
	for _, conflict := range c {
		lines = append(lines, msg.New("path.why", "{path} ({why})", conflict.Path, conflict.Reason))
	}
	return lines
}

func (c Conflicts) Unwrap() error {
	return msg.New("worktree.conflicts", "nothing was applied, because of conflicts:\n  {conflicts}\nResolve them and apply again.", msg.Join("\n  ", c.Lines()...))
}

// Applied is what Apply did.
type Applied struct {
	// Files lists the paths that it changed, as Overview names them, and Merged those that the user had changed too.
	Files, Merged []string
}

// Apply makes the result's changes in the user's workspace, whose journal is given, all or nothing.
// Where the user has changed other lines of a file, both changes are kept.
func (r *Result) Apply(ctx context.Context, journal *change.Journal, origin change.Origin) (Applied, error) {
	proposal := change.NewProposal(journal)
	applied, err := r.Stage(ctx, proposal)
	if err != nil {
		return applied, err
	}
	return applied, journal.Apply(ctx, origin, proposal)
}

// Stage is Apply for a caller that applies the proposal itself.
func (r *Result) Stage(ctx context.Context, proposal *change.Proposal) (applied Applied, _ error) {
	var conflicts Conflicts
	// Removals come first, so that a folder can take a file's place.
	removals := slices.DeleteFunc(slices.Clone(r.Differences), func(d Difference) bool { return d.after.mode != modeAbsent })
	others := slices.DeleteFunc(slices.Clone(r.Differences), func(d Difference) bool { return d.after.mode == modeAbsent })
	for _, d := range slices.Concat(removals, others) {
		if err := r.stage(ctx, proposal, d, &applied); ctx.Err() != nil {
			return Applied{}, ctx.Err()
		} else if err != nil {
			conflicts = append(conflicts, change.Conflict{Path: d.Path, Reason: msg.Of(err)})
		}
	}
	if len(conflicts) > 0 {
		return Applied{}, conflicts
	}
	applied.Files = r.shorten(ctx, applied.Files)
	return applied, nil
}

func (r *Result) stage(ctx context.Context, proposal *change.Proposal, d Difference, applied *Applied) error {
	base, works, err := r.versions(ctx, d)
	if err != nil {
		return err
	}
	if info, err := os.Lstat(filepath.Join(r.worktree.Origin, d.Path)); err == nil && info.IsDir() && !works.Exists {
		return nil // the file is gone already
	}
	users, err := proposal.Version(d.Path)
	if err != nil {
		return err
	}
	wanted := works
	if !users.Equal(base) && !users.Equal(works) {
		if wanted, err = r.merge(ctx, base, users, works); err != nil {
			return err
		}
		applied.Merged = append(applied.Merged, d.Path)
	}
	if wanted.Equal(users) {
		return nil
	}
	applied.Files = append(applied.Files, d.Path)
	return proposal.Put(d.Path, wanted)
}

func (r *Result) merge(ctx context.Context, base, users, works change.Version) (change.Version, error) {
	switch {
	case !base.Exists:
		return users, msg.New("worktree.both_created", "it was created both in your folder and in the worktree")
	case !users.Exists:
		return users, msg.New("worktree.you_deleted", "it was deleted in your folder, and changed in the worktree")
	case !works.Exists:
		return users, msg.New("worktree.goal_deleted", "it was changed in your folder, and deleted in the worktree")
	case base.Link || users.Link || works.Link:
		return users, msg.New("worktree.link_changed", "it was changed both in your folder and in the worktree, and is a link")
	}
	merged := change.Version{Exists: true, Executable: users.Executable != (base.Executable != works.Executable && base.Executable == users.Executable)}
	var err error
	switch {
	case bytes.Equal(base.Content, works.Content):
		merged.Content = users.Content
	case bytes.Equal(base.Content, users.Content):
		merged.Content = works.Content
	default:
		merged.Content, err = r.mergeText(ctx, users.Content, base.Content, works.Content)
	}
	return merged, err
}

// mergeText takes the user's text, the base and the work's.
func (r *Result) mergeText(ctx context.Context, texts ...[]byte) ([]byte, error) {
	dir, err := os.MkdirTemp("", "ambit-merge-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	args := []string{"merge-file", "--stdout", "--quiet"}
	for i, text := range texts {
		args = append(args, filepath.Join(dir, fmt.Sprint(i)))
		if err := os.WriteFile(args[len(args)-1], text, 0o600); err != nil {
			return nil, err
		}
	}
	merged, err := r.git.Output(ctx, args...)
	switch status := git.ExitCode(err); {
	case status > 127:
		return nil, msg.New("worktree.binary_changed", "it was changed both in your folder and in the worktree, and is not text")
	case status > 0:
		return nil, msg.New("worktree.same_lines", "the same lines were changed in your folder and in the worktree")
	}
	return merged, err
}
