package goal

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"ambit/internal/budget"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/session"
	"ambit/internal/store"
)

const (
	maxGuidance = 8 << 10
	// keptGuidance is how many of the user's latest additions each run is sent.
	keptGuidance = 10
	// stopTimeout is how long whoever stops a goal waits for its work to end.
	stopTimeout = 20 * time.Second
	// lockInterval is how often they look at its lock meanwhile.
	lockInterval = 25 * time.Millisecond
)

// Resume changes a goal and makes it active, for Serve to work on. If it is refused, nothing changes.
func (s *Service) Resume(ctx context.Context, id string, a Update) (Goal, error) {
	return s.amend(ctx, id, a, resumable(a), func(d *draft) error {
		d.Adopted = d.Adopted || d.Automation != "" && d.State != Active
		return d.activate()
	})
}

// PrepareResume is Resume for a caller that goes on to Work, which makes the goal active.
func (s *Service) PrepareResume(ctx context.Context, id string, a Update) (Goal, error) {
	return s.amend(ctx, id, a, resumable(a), func(d *draft) error { return d.CanResume() })
}

// CanResume says why a goal cannot be made active, if it cannot.
func (g Goal) CanResume() error {
	switch spent := g.exhausted(); {
	case g.Ended():
		return wrongState(msg.New("goal.in_state", "the goal is {state}", g.State))
	case g.WorktreeState != "":
		return wrongState(msg.New("goal.worktree_missing", "the goal's worktree is not here"))
	case spent != nil && g.State != Active && g.Progress.PassedRevision == "":
		return msg.New("goal.top_up", "{cause} Add to the goal's budget first.", spent).Wrapping(ErrWrongState)
	}
	return checkCount(g.Checks)
}

func (d *draft) activate() error {
	if err := d.CanResume(); err != nil || d.State == Active {
		return err
	}
	d.Progress.IdleRuns, d.Progress.FailedClaims, d.Progress.Stuck = 0, 0, nil
	d.setState(Active, "", nil)
	return nil
}

// Pause stops the work on a goal, in whichever process, and waits for that.
func (s *Service) Pause(ctx context.Context, id string) (Goal, error) {
	return s.stop(ctx, id, func(g Goal) bool { return g.State == Active }, func(d *draft) error {
		if d.State == Active {
			d.setState(Paused, "", nil)
		} else if d.State != Paused {
			return wrongState(msg.New("goal.in_state", "the goal is {state}", d.State))
		}
		return nil
	})
}

// Abandon stops a goal for good. Its files and its worktree stay.
func (s *Service) Abandon(ctx context.Context, id string) (Goal, error) {
	return s.stop(ctx, id, unended, func(d *draft) error {
		if d.State == Completed {
			return wrongState(msg.New("goal.completed", "the goal is completed"))
		} else if d.State != Abandoned {
			d.setState(Abandoned, "", nil)
		}
		return nil
	})
}

func (s *Service) stop(ctx context.Context, id string, concerns func(Goal) bool, change func(*draft) error) (Goal, error) {
	g, err := s.updateEach(ctx, id, concerns, change)
	if err != nil {
		return g, err
	}
	for _, member := range g.Members() {
		s.awaitStop(ctx, member.ID)
	}
	return s.Get(ctx, id)
}

// awaitStop waits for the work on a goal that is not active to end.
func (s *Service) awaitStop(ctx context.Context, id string) {
	waiting, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	_ = s.store.Watch(waiting, lockInterval, func() bool { // the goal is stopped, whether or not its work has ended
		g, err := s.Get(ctx, id)
		return err == nil && g.State != Active && s.store.GoalLocked(id)
	})
}

// Accept completes a goal that checks have not, on the user's review.
func (s *Service) Accept(ctx context.Context, id string) (Goal, error) {
	if g, err := s.Get(ctx, id); err == nil && g.IsGroup() {
		return g, g.needsOneAttempt()
	}
	return s.update(ctx, id, func(d *draft) error {
		if d.Reason != ReasonReview {
			return wrongState(msg.New("goal.not_for_review", "only a goal that needs your review can be accepted"))
		}
		d.accept()
		return nil
	})
}

func (d *draft) accept() {
	detail := msg.New("goal.accepted_on_review", "You accepted it on your review.")
	if len(d.Checks) == 0 {
		detail = msg.New("goal.accepted", "You accepted it. No check was run.")
	}
	d.Accepted = true
	d.setState(Completed, "", detail)
}

// Update is what the user changes about a goal that is not over. The objective and the checks never change.
type Update struct {
	// More is added to what is left of the budget.
	More budget.Amount
	// Guidance is added to the objective from the next run on.
	Guidance string
	// Model and Permissions, if set, replace the goal's.
	Model       *event.ModelChoice
	Permissions *Permissions
}

// TopUp gives a goal so much more to spend. It does not resume it.
func (s *Service) TopUp(ctx context.Context, id string, more budget.Amount) (Goal, error) {
	return s.amend(ctx, id, Update{More: more}, unended, func(*draft) error { return nil })
}

// amend makes an Update and a further change in one transaction. While a goal is worked on, only the limits that it has can be raised.
func (s *Service) amend(ctx context.Context, id string, a Update, concerns func(Goal) bool, then func(*draft) error) (Goal, error) {
	g, err := s.Get(ctx, id)
	if a.Guidance = strings.TrimSpace(a.Guidance); len(a.Guidance) > maxGuidance {
		return g, invalid(msg.New("goal.message_too_long", "the message is over the limit of {limit} KB", maxGuidance>>10))
	}
	if err := cmp.Or(err, checkAmount(a.More)); err != nil {
		return g, err
	} else if g.Held != nil {
		return g, wrongState(g.Held)
	}
	worked := map[string]bool{}
	for _, member := range g.Members() {
		worked[member.ID] = s.store.GoalLocked(member.ID)
		if a.Model == nil && a.More.Cost == 0 {
			continue
		}
		if err := s.checkModel(ctx, cmp.Or(a.Model, &member.Model), g.budget().ToppedUp(a.More)); err != nil {
			return g, err
		}
	}
	conversation, err := s.store.ConversationByID(ctx, g.Members()[0].ID)
	if err != nil {
		return g, err
	}
	a.Guidance = s.masker(conversation).MaskOnly(a.Guidance, s.app.Providers.Secrets())
	g, err = s.updateEach(ctx, id, concerns, func(d *draft) error {
		if err := d.apply(a, worked[d.ID]); err != nil {
			return err
		}
		return then(d)
	})
	if err != nil || a.Model == nil && a.Permissions == nil {
		return g, err
	}
	for _, member := range g.Members() {
		err = errors.Join(err, s.store.UpdateConversation(ctx, member.ID, store.ConversationUpdate{Settings: new(member.runSettings())}))
	}
	return g, err
}

// FollowConversation gives the goal that a conversation belongs to, if there is one, the modes that the user has just chosen there.
func (s *Service) FollowConversation(ctx context.Context, id string, before, now session.Modes) error {
	_, err := s.update(ctx, id, func(d *draft) error {
		if now.Mode != before.Mode {
			d.Permissions.Mode, d.Progress.NeedsMessage = now.Mode, true
		}
		if now.Approval != before.Approval {
			d.Permissions.Approval = now.Approval
		}
		return nil
	})
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

func (d *draft) apply(a Update, worked bool) error {
	limit := d.budget().ToppedUp(a.More)
	switch {
	case d.Ended():
		return wrongState(msg.New("goal.in_state", "the goal is {state}", d.State))
	case worked && d.State == Active && (a != Update{More: a.More} || !sameParts(limit, d.Budget)):
		return wrongState(msg.New("goal.being_worked_on", "the goal is being worked on; pause it first"))
	}
	if limit != d.Budget {
		d.setBudget(limit)
	}
	if p := &d.Progress; a.Guidance != "" {
		p.Guidance, p.NeedsMessage, p.PassedRevision = append(p.Guidance[max(len(p.Guidance)+1-keptGuidance, 0):], a.Guidance), true, ""
		d.add(Entry{Kind: KindGuidance, Text: a.Guidance})
	}
	if a.Permissions != nil && a.Permissions.Mode != d.Permissions.Mode {
		d.Progress.NeedsMessage = true // only a run with a message may have wider permissions than the last
	}
	d.Model, d.Permissions = *cmp.Or(a.Model, &d.Model), *cmp.Or(a.Permissions, &d.Permissions)
	return nil
}

// Delete stops a goal and deletes it with its conversation. A worktree must be applied, kept or discarded first.
func (s *Service) Delete(ctx context.Context, id string) error {
	s.discardLosers(ctx, id)
	g, err := s.stop(ctx, id, func(Goal) bool { return true }, func(d *draft) error {
		switch {
		case d.HasWorktree():
			return wrongState(msg.New("goal.has_worktree", "the goal has a worktree; apply, keep or discard that first"))
		case d.ID == id && d.groupOpen: // its spending would be forgotten
			return wrongState(msg.New("goal.attempts_open", "an attempt cannot be deleted alone before all of them have ended"))
		case d.State == Active:
			d.setState(Paused, "", nil)
		}
		return nil
	})
	for _, member := range g.Members() {
		if err == nil {
			err = s.app.DeleteConversation(ctx, member.ID)
		}
	}
	return err
}

// Actions names what the user can do about a goal now.
func (g Goal) Actions() (actions []string) {
	if g.IsGroup() {
		return g.groupActions()
	}
	resting := g.State != Active
	for _, action := range []struct {
		name     string
		possible bool
	}{
		{"pause", !resting},
		{"resume", resting && g.Held == nil && g.CanResume() == nil},
		{"top_up", !g.Ended() && g.Held == nil && g.WorktreeState == ""},
		{"accept", g.Reason == ReasonReview},
		{"go_back", resting && g.canGoBack() == nil && g.Progress.Checkpoints > 0},
		{"apply", resting && g.Worktree != nil && !g.unprepared() && g.WorktreeState != NotImported},
		{"keep", resting && g.HasWorktree() && !g.unprepared()},
		{"discard", resting && g.HasWorktree()},
		{"abandon", !g.Ended()},
		{"delete", !g.HasWorktree() && !g.groupOpen},
	} {
		if action.possible {
			actions = append(actions, action.name)
		}
	}
	return actions
}
