package goal

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"
	"time"

	"ambit/internal/app"
	"ambit/internal/event"
	"ambit/internal/store"
	"ambit/internal/worktree"
)

const (
	// serveInterval is how soon Serve notices that a process which worked on a goal has died.
	serveInterval = time.Second
	// discardInterval is how soon it tries again to remove a worktree.
	discardInterval = 10 * time.Minute
)

// Service holds the goals of a data folder. It is safe for concurrent use.
type Service struct {
	app       *app.App
	store     *store.Store
	worktrees worktree.Manager
}

// New returns a Service.
func New(a *app.App) *Service {
	return &Service{app: a, store: a.Store, worktrees: a.WorktreeManager()}
}

// Activity reports whether some process works on a goal, and whether the goal waits for an answer in this one.
func (s *Service) Activity(g Goal) (working, waiting bool) {
	for _, member := range g.Members() {
		working = working || member.State == Active && s.store.GoalLocked(member.ID)
		waiting = waiting || s.app.Status(member.ID).State == event.Waiting
	}
	return working, waiting
}

// lock makes the caller the one who may work on a goal or its files.
func (s *Service) lock(id string) (io.Closer, error) {
	lock, err := s.store.LockGoal(id)
	if errors.Is(err, store.ErrBusy) {
		return nil, ErrLocked
	}
	return lock, err
}

// Serve works on every active goal that nobody else does, until ctx ends. They stay active then.
// It also removes the worktrees of attempts that have lost.
func (s *Service) Serve(ctx context.Context) {
	var (
		workers sync.WaitGroup
		taken   sync.Map
		stamp   string
	)
	defer workers.Wait()
	report := func(err error) {
		if err != nil && ctx.Err() == nil && !isBusy(err) {
			slog.Warn("a goal cannot be worked on; Ambit tries again", "error", err)
		}
	}
	take := func(id string, afterFailure time.Duration, do func() error) {
		if _, busy := taken.Load(id); busy || s.store.GoalLocked(id) {
			return
		}
		taken.Store(id, true)
		workers.Go(func() {
			defer taken.Delete(id)
			err := do()
			if report(err); err != nil {
				if isBusy(err) {
					afterFailure = serveInterval
				}
				select {
				case <-ctx.Done():
				case <-time.After(afterFailure):
				}
			}
		})
	}
	report(s.Unlocked(ctx))
	_ = s.store.Watch(ctx, serveInterval, func() bool { // it ends with ctx
		if now, err := s.store.GoalsVersion(ctx); err == nil && now != stamp {
			if stamp != "" {
				s.app.Announce(event.TopicGoals)
			}
			stamp = now
		}
		active, err := s.records(ctx, store.GoalFilter{State: string(Active)})
		report(err)
		for _, g := range active {
			if g.served() {
				take(g.ID, serveInterval, func() error {
					_, err := s.work(ctx, g.ID, WorkOptions{Approver: s.app.AskSubscribers(g.ID)}, false)
					return err
				})
			}
		}
		losers, err := s.store.AttemptsToDiscard(ctx)
		report(err)
		for _, id := range losers {
			take(id, discardInterval, func() error { return s.discardLoser(ctx, id) })
		}
		return true
	})
}

// isBusy says that somebody else has the goal or its conversation for now.
func isBusy(err error) bool {
	return errors.Is(err, ErrLocked) || errors.Is(err, store.ErrBusy) || errors.Is(err, app.ErrRunning)
}

func (g Goal) served() bool { return g.Automation == "" || g.Adopted }

// Unlocked resumes the goals that wait for the vault.
func (s *Service) Unlocked(ctx context.Context) error {
	blocked, err := s.records(ctx, store.GoalFilter{State: string(Blocked)})
	for _, g := range blocked {
		if g.Reason == ReasonVaultLocked && g.served() {
			_, failed := s.Resume(ctx, g.ID, Update{})
			err = errors.Join(err, failed)
		}
	}
	return err
}
