package goal

import (
	"context"
	"fmt"
	"slices"

	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/store"
	"ambit/internal/tool"
	"ambit/internal/worktree"
)

// ErrStale refuses to apply or keep another result than the one that was reviewed.
var ErrStale = worktree.ErrStale

// Diff is part of all that a goal has changed.
type Diff struct {
	Files []tool.FileChange
	Total int
	// Tree identifies a worktree's result.
	Tree string
	// Omitted names, each with the reason, what has changed and is no part of the result.
	Omitted []*msg.Message
	// Unchecked says that the goal has checks, and that they have not passed on this result of its worktree.
	Unchecked bool
}

func (g Goal) unchecked(tree string) bool { return len(g.Checks) > 0 && g.Worktree.Checked != tree }

// Diff describes up to limit of the changed files, from an offset, with text passed through mask.
func (s *Service) Diff(ctx context.Context, g Goal, offset, limit int, mask func(string) string) (diff Diff, err error) {
	if g, err = g.Chosen(); err != nil {
		return diff, err
	}
	order, err := s.reviewOrder(ctx, g)
	if err != nil {
		return diff, err
	}
	if g.Worktree != nil {
		diff, err = s.worktreeDiff(ctx, g, offset, limit, order, mask)
	} else {
		diff, err = s.folderDiff(ctx, g, mask)
		slices.SortStableFunc(diff.Files, func(a, b tool.FileChange) int { return order(a.Path, b.Path) })
		diff.Files = window(diff.Files, offset, limit)
	}
	for i, file := range diff.Files {
		if file.Sensitive {
			diff.Files[i].Diff = ""
		}
	}
	return diff, err
}

// reviewOrder compares paths so that those come first without whose change the latest checks did not pass.
func (s *Service) reviewOrder(ctx context.Context, g Goal) (func(a, b string) int, error) {
	latest, err := s.Latest(ctx, g.ID, KindReceipt)
	rank := map[string]int{}
	if latest.Receipt != nil && latest.Receipt.Doubt != "" {
		for _, concern := range latest.Receipt.Concerns {
			if !concern.Allowed {
				rank[concern.Path] = -1
			}
		}
	}
	return func(a, b string) int { return rank[a] - rank[b] }, err
}

func window[T any](all []T, offset, limit int) []T {
	all = all[min(offset, len(all)):]
	return all[:min(limit, len(all))]
}

func (s *Service) folderDiff(ctx context.Context, g Goal, mask func(string) string) (diff Diff, _ error) {
	checkpoints, err := s.Timeline(ctx, g.ID, 0, 0, KindCheckpoint)
	if err != nil {
		return diff, err
	}
	var total change.Detail
	err = s.inJournal(ctx, g.Workspace, func(journal *change.Journal) (err error) {
		total, err = journal.ShowConversation(ctx, g.ID, positions(checkpoints), mask)
		return err
	})
	for _, file := range total.Files {
		diff.Files = append(diff.Files, file.FileChange)
	}
	diff.Total, diff.Omitted = len(diff.Files), total.Uncovered
	return diff, err
}

func (s *Service) worktreeDiff(ctx context.Context, g Goal, offset, limit int, order func(a, b string) int, mask func(string) string) (Diff, error) {
	result, err := s.result(ctx, g, "")
	if err != nil {
		return Diff{}, err
	}
	diff := Diff{Tree: result.Tree, Omitted: result.Omitted, Unchecked: g.unchecked(result.Tree)}
	result.Order = order
	diff.Files, diff.Total, err = result.Page(ctx, offset, limit, mask)
	return diff, err
}

// result reads a worktree's result, which must be the tree reviewed if one is given.
func (s *Service) result(ctx context.Context, g Goal, reviewed string) (*worktree.Result, error) {
	switch {
	case g.Worktree == nil:
		return nil, wrongState(msg.New("goal.in_place", "the goal has no worktree: its changes are in the folder itself"))
	case g.WorktreeState == NotImported:
		return nil, wrongState(msg.New("goal.worktree_not_exported", "the goal's worktree stayed where the goal was exported"))
	}
	if g.HasWorktree() {
		// Opening the journal puts back what a killed check had set aside. If the folder is gone, Result says so.
		_ = s.inJournal(ctx, g.Folder(), func(*change.Journal) error { return nil })
	}
	result, err := s.worktrees.Result(ctx, g.Worktree)
	switch {
	case err != nil && ctx.Err() == nil:
		return nil, wrongState(err)
	case err == nil && reviewed != "" && reviewed != result.Tree:
		return nil, ErrStale
	}
	return result, err
}

// WorktreeResult is what became of a worktree.
type WorktreeResult struct {
	Goal Goal
	worktree.Applied
	// Omitted, which also says where each file is kept, and Unchecked are as in Diff.
	Omitted   []*msg.Message
	Unchecked bool
}

// Apply makes a worktree's changes in the user's folder as one run that can be undone, and removes
// the worktree. With worktree.Conflicts it changes nothing. A result can be applied again while Git keeps it.
func (s *Service) Apply(ctx context.Context, id, reviewed string) (WorktreeResult, error) {
	return s.closeWorktree(ctx, id, Applied, func(g *Goal, out *WorktreeResult) (*worktree.Result, error) {
		result, err := s.result(ctx, *g, reviewed)
		if err != nil {
			return nil, err
		}
		origin := change.Origin{Conversation: g.ID, Run: store.NewID(), Title: "Apply goal: " + g.Title()}
		err = s.inJournal(ctx, g.Workspace, func(journal *change.Journal) (err error) {
			out.Applied, err = result.Apply(ctx, journal, origin)
			return err
		})
		if len(out.Files) > 0 {
			g.AppliedAs = origin.Run
		}
		return result, err
	})
}

// Keep commits a worktree's changes to its branch, and removes the worktree.
func (s *Service) Keep(ctx context.Context, id, reviewed string) (WorktreeResult, error) {
	return s.closeWorktree(ctx, id, Kept, func(g *Goal, _ *WorktreeResult) (*worktree.Result, error) {
		result, err := s.result(ctx, *g, reviewed)
		if err != nil {
			return nil, err
		}
		if len(result.Differences) == 0 {
			return nil, wrongState(msg.New("goal.nothing_to_keep", "the goal has changed nothing, so there is nothing to keep; discard it"))
		}
		return result, result.Commit(ctx, fmt.Sprintf("%s\n\n%s\n", g.Title(), g.Summary))
	})
}

// Discard removes a worktree and its branch.
func (s *Service) Discard(ctx context.Context, id string) (WorktreeResult, error) {
	if g, err := s.Get(ctx, id); err == nil && g.IsGroup() {
		return s.discardAttempts(ctx, g)
	}
	return s.closeWorktree(ctx, id, Discarded, func(g *Goal, _ *WorktreeResult) (*worktree.Result, error) {
		result, err := s.result(ctx, *g, "")
		if err != nil && g.HasWorktree() { // one that is damaged or gone can be discarded too
			return &worktree.Result{}, ctx.Err()
		}
		return result, err
	})
}

// closeWorktree records what became of a worktree before it removes the worktree, so that a crash leaves a spare folder and never a lost result.
func (s *Service) closeWorktree(ctx context.Context, id string, worktreeState WorktreeState, do func(*Goal, *WorktreeResult) (*worktree.Result, error)) (out WorktreeResult, err error) {
	if id, err = s.chosen(ctx, id); err != nil {
		return out, err
	}
	err = s.whileInactive(ctx, id, func(g Goal) error {
		if g.WorktreeState != "" && g.WorktreeState != NotImported && g.WorktreeState != worktreeState && worktreeState != Applied || g.WorktreeState == Kept && worktreeState == Kept {
			return wrongState(msg.New("goal.settled", "the goal's worktree is {fate} already", g.WorktreeState.message()))
		}
		result, err := do(&g, &out)
		if err != nil {
			return err
		}
		out.Omitted, out.Unchecked = result.LeftOut(), g.unchecked(result.Tree)
		out.Goal, err = s.update(ctx, id, func(d *draft) error {
			d.AppliedAs, d.Worktree.Final = g.AppliedAs, result.Tree
			d.setWorktreeState(worktreeState)
			return nil
		})
		if err != nil || g.WorktreeState == Kept {
			return err
		}
		ctx := context.WithoutCancel(ctx)
		notices, err := s.removeWorktree(ctx, g, worktreeState)
		if out.Omitted = append(out.Omitted, notices...); err != nil {
			return msg.New("goal.worktree_not_removed", "the result is {fate}, but the worktree {folder} could not be removed: {cause}", worktreeState.message(), g.Worktree.Top, err)
		}
		return nil
	})
	if err == nil && out.Goal.Attempt != nil && worktreeState != Discarded {
		s.discardLosers(ctx, id)
	}
	return out, err
}

// removeWorktree also deals with those of the goal's subagents, and returns what the user must know of them.
// The caller holds the conversation's lock.
func (s *Service) removeWorktree(ctx context.Context, g Goal, state WorktreeState) (notices []*msg.Message, _ error) {
	if state == Discarded {
		s.app.DiscardSubagentWork(ctx, g.ID, g.Worktree)
	} else {
		notices = s.app.RecoverWorktrees(ctx, g.ID, g.Folder())
	}
	return notices, s.worktrees.Remove(ctx, g.Worktree, state == Kept, s.app.Caches(g.Folder())...)
}

// setWorktreeState records what became of a worktree. Without its worktree the goal cannot go on.
func (d *draft) setWorktreeState(worktreeState WorktreeState) {
	if d.WorktreeState != Kept { // the branch stays, whatever else is done with the result
		d.WorktreeState = worktreeState
	}
	d.add(Entry{Kind: KindWorktreeState, WorktreeState: worktreeState})
	switch {
	case d.Reason == ReasonReview && worktreeState != Discarded:
		d.accept()
	case !d.Ended():
		d.setState(Abandoned, "", msg.New("goal.settled_early", "Its worktree was {fate} before it was complete.", worktreeState.message()))
	}
}

func (f WorktreeState) message() *msg.Message {
	switch f {
	case Applied:
		return msg.New("goal.applied", "applied")
	case Kept:
		return msg.New("goal.kept", "kept")
	}
	return msg.New("goal.discarded", "discarded")
}
