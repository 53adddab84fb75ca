package automation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"ambit/internal/automation/notify"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/store"
)

const (
	maxWaiting   = 20
	maxPerMinute = 30
)

// occurrence is one thing that happened outside, and that calls for a run.
type occurrence struct {
	// key is shared by its repeats, for as long as window, or for good if that is zero.
	key    string
	window time.Duration
	// payload is given to the model as outside content.
	payload []event.Attachment
}

// source listens for one automation's occurrences until ctx ends, in one process
// at a time, and fires each. Its failure pauses the automation.
type source func(ctx context.Context, a record) error

func (s *Service) newRun(a record, cause, key string) store.AutomationRun {
	return store.AutomationRun{ID: store.NewID(), Automation: a.ID, Cause: cause, State: store.RunQueued, Created: s.Now(), Occurrence: key}
}

// fire queues the run for an occurrence. For a repeat it gives the first one's run, and store.ErrClaimed.
func (s *Service) fire(ctx context.Context, a record, o occurrence) (store.AutomationRun, error) {
	run, since := s.newRun(a, a.Trigger.Kind, o.key), time.Time{}
	if o.window > 0 {
		since = run.Created.Add(-o.window)
	}
	run.Work.Payload = s.payload(o.payload)
	err := s.Store.ClaimRun(ctx, &run, since, func(now *store.StoredAutomation, load store.RunLoad) error {
		switch {
		case now.Paused != nil:
			return ErrPaused
		case load.Waiting >= maxWaiting || load.LastMinute >= maxPerMinute:
			return ErrTooFrequent
		}
		return nil
	})
	return run, err
}

// The kinds of trial.
const (
	// TrialAsk parks on each action that lacks a grant, and proposes grants for those that the user allows.
	TrialAsk = "ask"
	// TrialRefuse refuses each such action, and proposes grants for all.
	TrialRefuse = "refuse"
)

// RunNow queues a run, also of a paused automation. trial is empty for an ordinary one.
// A sample, if any, stands for a trigger's payload.
func (s *Service) RunNow(ctx context.Context, id, trial string, sample []event.Attachment) (none store.AutomationRun, _ error) {
	a, err := s.record(ctx, id)
	if err == nil {
		err = s.check(ctx, &a.Definition)
	}
	if err != nil {
		return none, err
	}
	if lock, err := s.lock(ctx, id); err == nil { // closes a run that died with its process
		lock.Close()
	}
	run := s.newRun(a, Manual, store.NewID())
	if trial != "" {
		run.Cause, run.Work.Attended = Trial, trial == TrialAsk
	}
	run.Work.Payload = s.payload(sample)
	err = s.Store.ClaimRun(ctx, &run, time.Time{}, func(_ *store.StoredAutomation, load store.RunLoad) error {
		if load.Waiting > 0 {
			return ErrBusy
		}
		return nil
	})
	return run, err
}

// payload makes what a trigger brought fit to be stored with its run: masked, and marked as outside content.
func (s *Service) payload(brought []event.Attachment) []event.Attachment {
	payload, masker := slices.Clone(brought), s.App.Masker()
	for i := range payload {
		payload[i].Text, payload[i].Outside = masker.Mask(payload[i].Text), true
	}
	return payload
}

// listen keeps one listener for each armed trigger that has a source, and no other.
func (s *Service) listen(ctx context.Context, all []store.StoredAutomation) {
	wanted := map[string]context.CancelFunc{}
	for _, stored := range all {
		a, key := decodeRecord(stored), fmt.Sprint(stored.ID, stored.ActiveSince.UnixNano())
		if s.sources[a.Trigger.Kind] == nil || a.Paused != nil {
			continue
		}
		if wanted[key] = s.listeners[key]; wanted[key] == nil {
			life, end := context.WithCancel(ctx)
			wanted[key] = end
			s.background.Go(func() { report(life, s.listenTo(life, a)) })
		}
	}
	for key, end := range s.listeners {
		if wanted[key] == nil {
			end()
		}
	}
	s.listeners = wanted
}

func (s *Service) listenTo(ctx context.Context, a record) error {
	lock := lockIn(s.App.Home, a.ID+"-listener")
	defer lock.Close()
	_, failure := lock.TryLockContext(ctx, lockPollInterval)
	if failure == nil {
		failure = s.sources[a.Trigger.Kind](ctx, a)
	}
	if ctx.Err() != nil || errors.Is(failure, store.ErrNotFound) || errors.Is(failure, ErrPaused) {
		return nil
	}
	ctx = context.WithoutCancel(ctx) // the pause ends it
	_, err := s.changed(ctx, a.ID, s.Store.UpdateAutomation(ctx, a.ID, func(a *store.StoredAutomation) error {
		a.Paused = pause("trigger_failed", msg.New("automation.trigger_failed", "its trigger failed: {cause}", failure))
		return nil
	}), "paused, since its trigger failed")
	return errors.Join(err, s.notify(ctx, notify.Paused, a, ""))
}
