package goal

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"sync"

	"ambit/internal/msg"
	"ambit/internal/store"
)

// WorkOnAttempts is Work for a group: it works on all that can go on, side by side, each with the options that how gives.
func (s *Service) WorkOnAttempts(ctx context.Context, id string, how func(attempt Goal) WorkOptions) (Goal, error) {
	g, err := s.Get(ctx, id)
	if err != nil {
		return g, err
	}
	// With every lock taken first, no server starts on one of them once they are active.
	locks := map[string]io.Closer{}
	defer func() {
		for _, lock := range locks {
			_ = lock.Close() // nothing was written through it
		}
	}()
	for _, a := range slices.DeleteFunc(slices.Clone(g.Attempts), Goal.Ended) {
		lock, err := s.lock(a.ID)
		if err != nil {
			return g, err
		}
		locks[a.ID] = lock
	}
	if g, err = s.updateEach(ctx, id, resumable(Update{}), (*draft).activate); err != nil {
		return g, err
	}
	var workers sync.WaitGroup
	failures := make([]error, len(g.Attempts))
	for i, a := range g.Attempts {
		lock, options := locks[a.ID], how(a)
		if lock == nil {
			continue
		}
		delete(locks, a.ID)
		workers.Go(func() {
			defer lock.Close()
			_, failures[i] = s.workLocked(ctx, a.ID, options)
		})
	}
	workers.Wait()
	ctx = context.WithoutCancel(ctx)
	s.discardLosers(ctx, id)
	g, err = s.Get(ctx, id)
	return g, errors.Join(append(failures, err)...)
}

// resumable says which attempts an Update resumes. One that waits for review is left so, unless it has been told something since.
func resumable(a Update) func(Goal) bool {
	return func(g Goal) bool {
		return !g.Ended() && (g.Reason != ReasonReview || a.Guidance != "" || g.Progress.NeedsMessage)
	}
}

// chosen is Goal.Chosen for an id.
func (s *Service) chosen(ctx context.Context, id string) (string, error) {
	g, err := s.Get(ctx, id)
	if err == nil {
		g, err = g.Chosen()
	}
	return g.ID, err
}

// checkAttempts says what is wrong with a Spec's attempts, and fills in what they imply.
func (s *Service) checkAttempts(ctx context.Context, spec *Spec) error {
	spec.Attempts = cmp.Or(spec.Attempts, len(spec.Models), 1)
	switch {
	case spec.Attempts < 1 || spec.Attempts > MaxAttempts:
		return invalid(msg.New("goal.attempts_range", "a goal makes from 1 to {limit} attempts", MaxAttempts))
	case len(spec.Models) > spec.Attempts:
		return invalid(msg.New("goal.attempt_models", "there are more models than attempts"))
	case spec.Compare && spec.Attempts == 1:
		return invalid(msg.New("goal.compare_one", "comparing needs two attempts or more"))
	}
	spec.Worktree = spec.Worktree || spec.Attempts > 1
	for i := range spec.Models {
		if err := s.checkModel(ctx, &spec.Models[i], spec.Budget); err != nil {
			return err
		}
		spec.Model = spec.Models[0]
	}
	return nil
}

// discardLosers waits for the attempts that another was chosen over to stop, and removes their worktrees.
// id is the group's, or any of theirs. What fails is left for Serve or the next call, and spoils no result.
func (s *Service) discardLosers(ctx context.Context, id string) {
	group, _ := store.SplitAttempt(id)
	g, _ := s.Get(ctx, group) // then it has no attempts
	for _, a := range g.Attempts {
		if !a.Attempt.Discard {
			continue
		}
		s.awaitStop(ctx, a.ID)
		if err := s.discardLoser(ctx, a.ID); err != nil && !isBusy(err) {
			slog.Warn("an attempt's worktree cannot be removed; Ambit tries again later", "attempt", a.ID, "error", err)
		}
	}
}

// discardLoser also finishes a removal that a crash cut short.
func (s *Service) discardLoser(ctx context.Context, id string) error {
	g, err := s.Get(ctx, id)
	switch {
	case err != nil || g.Attempt == nil || !g.Attempt.Discard:
		return err
	case g.HasWorktree():
		_, err = s.Discard(ctx, id)
	case g.WorktreeState == Discarded:
		err = s.whileInactive(ctx, id, func(g Goal) error {
			_, err := s.removeWorktree(ctx, g, Discarded)
			return err
		})
	}
	if err != nil {
		return err
	}
	_, err = s.update(ctx, id, func(d *draft) error {
		d.Attempt.Discard = false
		return nil
	})
	return err
}

// discardAttempts removes all the worktrees of a group.
func (s *Service) discardAttempts(ctx context.Context, g Goal) (out WorktreeResult, err error) {
	if g.State == Active {
		return out, wrongState(msg.New("goal.active", "the goal is active; pause it first"))
	}
	for _, a := range g.Attempts {
		if a.HasWorktree() {
			_, failed := s.Discard(ctx, a.ID)
			err = errors.Join(err, failed)
		}
	}
	var reading error
	out.Goal, reading = s.Get(ctx, g.ID)
	return out, errors.Join(err, reading)
}
