package goal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"ambit/internal/app"
	"ambit/internal/change"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/store"
)

func (d *draft) checkpoint(c Checkpoint) {
	c.Number, c.Plan = d.Progress.Checkpoints, d.Progress.Plans
	d.Progress.Checkpoints++
	d.add(Entry{Kind: KindCheckpoint, Checkpoint: &c})
}

// whileInactive runs do with a goal that is not active, while nobody can work on it or in its conversation.
func (s *Service) whileInactive(ctx context.Context, id string, do func(Goal) error) error {
	if g, err := s.Get(ctx, id); err != nil {
		return err
	} else if g.IsGroup() {
		return g.needsOneAttempt()
	} else if g.State == Active {
		return wrongState(msg.New("goal.active", "the goal is active; pause it first"))
	}
	s.awaitStop(ctx, id) // a worker records the new state before it lets go
	lock, err := s.lock(id)
	if err != nil {
		return err
	}
	defer lock.Close()
	conversation, err := s.store.LockConversation(id)
	if errors.Is(err, store.ErrBusy) {
		return wrongState(msg.New("goal.conversation_busy", "the goal's conversation has a run or a background command; stop that first").Wrapping(err))
	} else if err != nil {
		return err
	}
	defer conversation.Close()
	g, err := s.Get(ctx, id)
	if err != nil {
		return err
	}
	return do(g)
}

func (s *Service) inJournal(ctx context.Context, dir string, do func(*change.Journal) error) error {
	err := s.app.InFolder(ctx, dir, func(f *app.Folder) error { return do(f.Journal) })
	if errors.As(err, new(app.FolderError)) {
		return wrongState(err)
	}
	return err
}

// positions lists those of a goal's checkpoints, by which the journal tells whether it still has all of its changes.
func positions(checkpoints []Entry) (all []change.Position) {
	for _, e := range checkpoints {
		all = append(all, e.Checkpoint.Position)
	}
	return all
}

func (g Goal) canGoBack() error {
	switch {
	case g.WorktreeState != "":
		return wrongState(msg.New("goal.worktree_missing", "the goal's worktree is not here"))
	case g.State == Abandoned || g.Attempt != nil && g.Ended():
		return wrongState(msg.New("goal.in_state", "the goal is {state}", g.State))
	}
	return nil
}

// Fate is a goal's WorktreeState, except that it tells of an applied result which the user has undone since.
func (s *Service) Fate(ctx context.Context, g Goal) WorktreeState {
	if g.WorktreeState != Applied || g.AppliedAs == "" {
		return g.WorktreeState
	}
	var undone change.UndoState
	// With the folder or its undo data gone, the last that is known is that it was applied.
	_ = s.inJournal(ctx, g.Workspace, func(journal *change.Journal) (err error) {
		undone, err = journal.Undone(g.AppliedAs)
		return err
	})
	switch undone {
	case change.WhollyUndone:
		return Undone
	case change.PartlyUndone:
		return PartlyUndone
	}
	return Applied
}

// RewindTo puts the files that a goal has changed, its plan and its note back as they were at a
// checkpoint, by the rules of undo, and leaves the goal paused. That makes a checkpoint, so the later ones stay in reach.
func (s *Service) RewindTo(ctx context.Context, id string, number int, confirmed bool) (report change.Report, err error) {
	err = s.whileInactive(ctx, id, func(g Goal) error {
		if err := g.canGoBack(); err != nil {
			return err
		}
		checkpoints, err := s.Timeline(ctx, id, 0, 0, KindCheckpoint)
		if err != nil {
			return err
		}
		at := slices.IndexFunc(checkpoints, func(e Entry) bool { return e.Checkpoint.Number == number })
		if at < 0 {
			return invalid(msg.New("goal.no_checkpoint", "the goal has no checkpoint {number}", number))
		}
		target := checkpoints[at]
		back := change.RewindRequest{
			Origin: change.Origin{Conversation: id, Run: store.NewID(), Title: fmt.Sprintf("Go back to checkpoint %d: %s", number, g.Title())},
			To:     target.Checkpoint.Position, Later: positions(checkpoints[:at]), Confirmed: confirmed,
		}
		return s.inJournal(ctx, g.Folder(), func(journal *change.Journal) error {
			if report, err = journal.Rewind(ctx, back); err != nil {
				return err
			}
			ctx := context.WithoutCancel(ctx)
			mark, err := journal.Position(ctx, id)
			if err != nil {
				return err
			}
			return s.recordRewind(ctx, g, target, mark)
		})
	})
	return report, err
}

func (s *Service) recordRewind(ctx context.Context, g Goal, target Entry, mark change.Position) error {
	plans, err := s.Timeline(ctx, g.ID, target.Seq, 1, KindPlan)
	if err != nil {
		return err
	}
	plan := &Plan{Steps: []event.PlanStep{}}
	if len(plans) > 0 {
		plan = plans[0].Plan
	}
	replanned := plan.Version != g.Progress.Plans
	if replanned {
		// The model is sent the conversation's latest plan.
		if err := s.store.Append(ctx, store.Conversation{}, []event.Event{{Conversation: g.ID, Time: time.Now(), Data: &event.Plan{Steps: plan.Steps}}}); err != nil {
			return err
		}
	}
	_, err = s.update(ctx, g.ID, func(d *draft) error {
		if d.State == Abandoned { // this instant
			return nil
		}
		if replanned {
			d.plan(plan.Steps)
		}
		old, to := d.Progress, target.Checkpoint
		d.Progress = Progress{Plans: old.Plans, Checkpoints: old.Checkpoints, Guidance: old.Guidance, StepsDone: plan.done(), Note: to.Note, Rewound: true}
		d.Summary, d.Accepted = "", false
		d.checkpoint(Checkpoint{Note: to.Note, From: &to.Number, Position: mark})
		d.setState(Paused, "", msg.New("goal.went_back", "You went back to checkpoint {number}.", to.Number))
		return nil
	})
	return err
}
