package automation

import (
	"context"
	"errors"
	"io"
	"slices"

	"ambit/internal/msg"
	"ambit/internal/session"
	"ambit/internal/store"
)

// lock makes the caller the one who works on an automation, or gives ErrBusy.
// A run that it finds running has died with its process, and is settled.
func (s *Service) lock(ctx context.Context, id string) (io.Closer, error) {
	lock := lockIn(s.App.Home, id)
	if free, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !free {
		return nil, ErrBusy
	}
	dead, err := s.runs(ctx, id, store.RunRunning)
	for _, run := range dead {
		err = errors.Join(err, s.recover(ctx, run))
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// dispatch starts a worker for each automation that has work and none.
func (s *Service) dispatch(ctx context.Context) error {
	open, err := s.runs(ctx, "", store.RunQueued, store.RunRunning)
	seen := map[string]bool{}
	for _, run := range slices.Backward(open) {
		if seen[run.Automation] {
			continue
		}
		seen[run.Automation] = true
		running := slices.ContainsFunc(open, func(other store.AutomationRun) bool {
			return other.Automation == run.Automation && other.State == store.RunRunning
		})
		if !running { // else it may have died, which only taking the lock shows
			if _, ready, nextErr := s.next(ctx, run.Automation); !ready {
				err = errors.Join(err, nextErr)
				continue
			}
		}
		lock, takeErr := s.lock(ctx, run.Automation)
		if takeErr != nil {
			if !errors.Is(takeErr, ErrBusy) {
				err = errors.Join(err, takeErr)
			}
			continue
		}
		if !s.workers.TryGo(func() error {
			err := errors.Join(s.drainQueue(ctx, run.Automation), lock.Close())
			if report(ctx, err); err == nil {
				s.Store.Notify() // the lock is free, which the store does not show
			}
			return nil
		}) {
			lock.Close()
		}
	}
	return err
}

// drainQueue does an automation's queued runs, the oldest first, until none can start. The caller has taken it.
func (s *Service) drainQueue(ctx context.Context, id string) error {
	for ctx.Err() == nil {
		if worked, err := s.performNext(ctx, id); err != nil || !worked {
			return err
		}
	}
	return nil
}

func (s *Service) performNext(ctx context.Context, id string) (worked bool, _ error) {
	run, ready, err := s.next(ctx, id)
	if ready {
		err = s.perform(ctx, run)
	}
	if errors.Is(err, errAlreadyClaimed) {
		err = nil
	}
	return ready, err
}

// Await returns a run once it has ended, parked or been held. If nothing serves the
// automations, it does the work itself. If ctx ends first, the run is stopped.
func (s *Service) Await(ctx context.Context, id string) (run store.AutomationRun, err error) {
	defer s.wait()
	lasting := context.WithoutCancel(ctx)
	work, stop := context.WithCancelCause(lasting)
	defer stop(nil)
	defer context.AfterFunc(ctx, func() { stop(session.ErrStopped) })()
	underWay := func() bool {
		run, err = s.Store.AutomationRun(lasting, id)
		return err == nil && run.Busy()
	}
	_ = s.Store.Watch(ctx, lockPollInterval, func() bool { // the end of ctx is looked at below
		if !underWay() {
			return false
		}
		err = s.workUnlessServed(work, run.Automation)
		return err == nil
	})
	if ctx.Err() != nil && underWay() {
		err = s.Stop(lasting, id)
	}
	return run, errors.Join(err, ctx.Err())
}

// workUnlessServed does an automation's next run, unless a workbench or another worker will.
func (s *Service) workUnlessServed(ctx context.Context, id string) error {
	if Served(s.App.Home) {
		return nil
	}
	lock, err := s.lock(ctx, id)
	if errors.Is(err, ErrBusy) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = s.performNext(ctx, id)
	return errors.Join(err, lock.Close())
}

// Stop ends a run. One that is running is asked to stop, in whichever process has it.
func (s *Service) Stop(ctx context.Context, id string) error {
	for {
		run, err := s.Store.UpdateRun(ctx, id, func(run *store.AutomationRun, _ *store.StoredAutomation) error {
			if run.Work.Stop = true; !run.State.Open() {
				return ErrEnded
			}
			return nil
		})
		if err != nil || run.State == store.RunRunning {
			return err
		}
		if err := s.close(ctx, run, stoppedByUser()); !errors.Is(err, errAlreadyClaimed) {
			return err
		}
	}
}

// closeAll ends an automation's runs that are in those states, which running is not among.
func (s *Service) closeAll(ctx context.Context, id string, v verdict, states ...store.RunState) error {
	runs, err := s.runs(ctx, id, states...)
	return errors.Join(err, s.closeEach(ctx, runs, v))
}

// supersedeParked ends the parked runs of a schedule, whose next run does their work. No other run gives way.
func (s *Service) supersedeParked(ctx context.Context, id string) error {
	runs, err := s.runs(ctx, id, store.RunParked)
	runs = slices.DeleteFunc(runs, func(run store.AutomationRun) bool { return run.Cause != Schedule })
	return errors.Join(err, s.closeEach(ctx, runs, verdict{store.RunSuperseded, "gave_way", msg.New("automation.gave_way", "it still waited for approval when the next run began")}))
}

func (s *Service) closeEach(ctx context.Context, runs []store.AutomationRun, v verdict) (err error) {
	for _, run := range runs {
		if closeErr := s.close(ctx, run, v); !errors.Is(closeErr, errAlreadyClaimed) {
			err = errors.Join(err, closeErr)
		}
	}
	return err
}
