package goal

import (
	"context"
	"errors"
	"sync"
	"time"

	"ambit/internal/app"
	"ambit/internal/budget"
	"ambit/internal/event"
	"ambit/internal/goal/proof"
	"ambit/internal/msg"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/vault"
)

// worker runs a goal until it is no longer active. It holds the goal's lock meanwhile.
type worker struct {
	*Service
	WorkOptions
	id     string
	cancel context.CancelCauseFunc
	clock  clock

	handle *app.Handle
	env    app.Environment
	// scanning is held by whoever uses the scanner.
	scanning sync.Mutex
	scanner  *proof.Scanner

	mutex sync.Mutex
	// record is the goal as last read or written, and spent all that is spent but for time.
	record Goal
	spent  budget.Amount
	// inFlight has the least cost of each request under way.
	inFlight []*budget.Amount
	// last is how the conversation's latest run ended, if there was one.
	last *event.RunFinished
}

// Work makes a goal active and works on it until it no longer is, and returns it as it then stands.
// If ctx ends, the goal stays active and the error is the context's, unless its cause is
// session.ErrStopped, which pauses the goal.
func (s *Service) Work(ctx context.Context, id string, how WorkOptions) (Goal, error) {
	g, err := s.work(ctx, id, how, true)
	if err == nil && g.Attempt != nil {
		s.discardLosers(context.WithoutCancel(ctx), id)
	}
	return g, err
}

func (s *Service) work(ctx context.Context, id string, how WorkOptions, activate bool) (Goal, error) {
	if _, err := s.store.Goal(ctx, id); err != nil {
		return Goal{}, err
	}
	lock, err := s.lock(id)
	if err != nil {
		return Goal{}, err
	}
	defer lock.Close()
	if activate {
		g, err := s.update(ctx, id, func(d *draft) error {
			if how.Permissions != nil {
				d.Permissions = *how.Permissions
			}
			if how.Budget != nil {
				d.Budget = *how.Budget
			}
			return d.activate()
		})
		if err != nil {
			return g, err
		}
	}
	return s.workLocked(ctx, id, how)
}

// workLocked works on a goal, if it is active, for a caller that holds its lock.
func (s *Service) workLocked(ctx context.Context, id string, how WorkOptions) (Goal, error) {
	// A stop that has come already must still be recorded.
	reading := context.WithoutCancel(ctx)
	g, err := s.Get(reading, id)
	if err != nil || g.State != Active {
		return g, err
	}
	conversation, err := s.store.ConversationByID(reading, id)
	if err != nil {
		return g, err
	}
	w := &worker{Service: s, WorkOptions: how, id: id, record: g, spent: g.Spent.Add(g.InFlight)}
	if err := s.store.UpdateConversation(reading, id, store.ConversationUpdate{Settings: new(g.runSettings())}); err != nil {
		return g, err
	}
	err = w.workAndRecord(ctx, conversation)
	return w.goal(), err
}

func (w *worker) goal() Goal {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.record
}

// workAndRecord does the work, and records what it came to.
func (w *worker) workAndRecord(outer context.Context, conversation store.Conversation) error {
	outer, stop := context.WithCancelCause(outer)
	defer stop(nil)
	ctx, cancel := context.WithCancelCause(outer)
	w.cancel = cancel
	w.clock.start(w.record.Spent.Duration())
	if w.record.Checking != nil { // a crash has left it
		_ = w.save(ctx, func(d *draft) { d.Checking = nil })
	}
	var watching sync.WaitGroup
	watching.Go(func() { w.watch(ctx) })
	err := w.open(ctx, conversation, stop)
	if err == nil {
		err = w.runUntilDone(ctx)
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	cancel(nil)
	watching.Wait()
	if w.handle != nil {
		// It is closed last, so that whoever sees the conversation become idle finds the goal's new state.
		defer func() {
			if err := w.handle.Close(); err != nil && w.Publish != nil {
				w.Publish(event.Event{Conversation: w.id, Time: time.Now(), Data: event.NewNotice(msg.Of(err))})
			}
		}()
	}
	if isBusy(err) {
		return err
	}
	left := err != nil && outer.Err() != nil && !errors.Is(err, session.ErrStopped) && !errors.Is(err, session.ErrUntrusted)
	saving := w.save(outer, func(d *draft) {
		if d.add(d.sample()); d.State == Active && !left {
			d.conclude(err)
		}
	})
	if left {
		return errors.Join(err, saving)
	}
	return saving
}

// errStoppedElsewhere stops a worker whose goal somebody else has paused or abandoned.
var errStoppedElsewhere = msg.New("goal.no_longer_active", "the goal is no longer active")

// conclude puts the goal in the state that its work has ended in: completed if there is no error.
func (d *draft) conclude(err error) {
	stopped, _ := errors.AsType[*Halt](err)
	switch {
	case err == nil && len(d.Checks) == 0:
		d.Progress.PassedRevision = ""
		d.setState(Blocked, ReasonReview, msg.New("goal.needs_review", "The model says that it is done. The goal has no checks, so it needs your review."))
	case err == nil && d.Progress.Review != nil:
		d.setState(Blocked, ReasonReview, d.Progress.Review)
		d.Progress.PassedRevision, d.Progress.Review = "", nil
	case err == nil:
		d.Progress.PassedRevision = ""
		d.setState(Completed, "", msg.New("goal.passed", "Ambit ran the checks, and they passed."))
	case errors.Is(err, errStoppedElsewhere): // and resumed since, so the next worker takes over
	case errors.Is(err, session.ErrStopped):
		d.setState(Paused, "", nil)
	case stopped != nil:
		d.setState(Blocked, stopped.Reason, stopped.message())
	case errors.Is(err, session.ErrUntrusted):
		d.setState(Blocked, ReasonUntrusted, sentence(err))
	case errors.Is(err, vault.ErrLocked):
		d.setState(Blocked, ReasonVaultLocked, sentence(err))
	default:
		d.setState(Blocked, ReasonFailed, sentence(err))
	}
}

// save changes the record, brings its spending up to date, and stops the worker if the goal is no longer active.
func (w *worker) save(ctx context.Context, change func(*draft)) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	g, err := w.update(ctx, w.id, func(d *draft) error {
		d.Spent, d.InFlight = w.spent, w.unanswered()
		d.Spent.Seconds = w.clock.read().Seconds()
		change(d)
		return nil
	})
	if err != nil {
		return err
	}
	if w.record = g; g.State != Active {
		w.cancel(errStoppedElsewhere)
	}
	return nil
}
