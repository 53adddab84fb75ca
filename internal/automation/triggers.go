package automation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ambit/internal/automation/notify"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/store"
	"ambit/internal/truncate"
)

const (
	// maxOpen is how many of an automation's runs can be queued, running or parked before its trigger has to wait.
	maxOpen = 200
	// keptSubject is how many characters of its payload a run's record holds.
	keptSubject = 200
)

// occurrence is one thing that happened outside, and that calls for a run or else for an entry in the history.
type occurrence struct {
	// key is shared by its repeats, for as long as window, or for good if that is zero.
	key    string
	window time.Duration
	// payload is given to the model as outside content.
	payload []event.Attachment
	// missed, if set, says why it gets no run, and count how many times, files or items it stands for.
	missed *verdict
	count  int
	// files and advance move the trigger past it. advance may also add to the run, or refuse.
	files   store.FileUpdates
	advance func(*store.StoredAutomation, *store.AutomationRun, store.RunLoad) error
}

func missed(code string, reason *msg.Message) *verdict {
	return &verdict{store.RunMissed, code, reason}
}

// source listens for one automation's occurrences until ctx ends, in one process
// at a time, and fires each. Its failure pauses the automation, except errAlreadyClaimed, which starts it anew.
type source func(ctx context.Context, a record) error

// fire stores an occurrence as a run, and moves its trigger past it, or does neither. Every run begins here.
// For a repeat it gives the first one's run, and store.ErrClaimed.
func (s *Service) fire(ctx context.Context, a record, cause string, o occurrence) (store.AutomationRun, error) {
	run := store.AutomationRun{ID: store.NewID(), Automation: a.ID, Cause: cause, State: store.RunQueued, Created: s.Now(), Occurrence: cmp.Or(o.key, store.NewID())}
	claim := store.Claim{Payload: s.payload(o.payload), Files: o.files}
	if o.window > 0 {
		claim.Since = run.Created.Add(-o.window)
	}
	if n := len(claim.Payload); n > 0 {
		run.Subject = subject(claim.Payload[n-1].Text)
	}
	if o.missed != nil {
		run.Missed = o.count
		o.missed.apply(&run)
	}
	// A file whose content is as it was has lost nothing, and a formatter leaves many.
	notice := o.missed != nil && isDelivered(run) && run.Code != codeSameContent
	if notice {
		run.Work.Untold.Notices = []string{string(notify.ItemsSkipped)}
	}
	claim.Admit = func(now *store.StoredAutomation, load store.RunLoad) error {
		if o.advance != nil {
			if err := o.advance(now, &run, load); err != nil {
				return err
			}
		}
		if run.State.Open() && isDelivered(run) && load.Open >= maxOpen {
			return ErrFull
		}
		return nil
	}
	err := s.Store.ClaimRun(ctx, &run, claim)
	if errors.Is(err, ErrFull) {
		report(ctx, s.notify(ctx, notify.Full, a, ""))
	} else if err == nil && notice {
		report(ctx, s.tell(ctx, a, run))
	}
	return run, err
}

// isDelivered reports whether a run is for a delivery, files or an item, whose work no later run would do.
func isDelivered(run store.AutomationRun) bool {
	return run.Cause == Webhook || run.Cause == Files || run.Cause == Connection
}

// subject is the start of a payload, on one line.
func subject(text string) string {
	return truncate.End(strings.Join(strings.Fields(truncate.Head(text, 20*keptSubject)), " "), keptSubject)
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
	if _, _, err := s.next(ctx, id); err != nil { // marks the runs that are held, which are not in its way
		return none, err
	}
	cause := Manual
	if trial != "" {
		cause = Trial
	}
	return s.fire(ctx, a, cause, occurrence{payload: sample, advance: func(_ *store.StoredAutomation, run *store.AutomationRun, load store.RunLoad) error {
		if run.Work.Attended = trial == TrialAsk; load.Busy > 0 {
			return ErrBusy
		}
		return nil
	}})
}

// payload makes what a trigger brought fit to be stored with its run: masked, and marked as outside content.
func (s *Service) payload(brought []event.Attachment) []event.Attachment {
	payload, masker := slices.Clone(brought), s.App.Masker()
	for i := range payload {
		payload[i].Text, payload[i].Outside = masker.Mask(payload[i].Text), true
	}
	return payload
}

// listener is a source at work. Its context ends when it does.
type listener struct {
	life context.Context
	end  context.CancelFunc
}

// listen keeps one listener for each armed trigger that has a source, and no other.
func (s *Service) listen(ctx context.Context, all []store.StoredAutomation) {
	wanted := map[string]listener{}
	for _, stored := range all {
		a := decodeRecord(stored)
		if s.sources[a.Trigger.Kind] == nil || a.Paused != nil {
			continue
		}
		key := fmt.Sprint(a.ID, a.ActiveSince.UnixNano(), a.Trigger.Files)
		l, known := s.listeners[key]
		if !known || l.life.Err() != nil {
			l.life, l.end = context.WithCancel(ctx)
			s.background.Go(func() {
				defer l.end()
				if err := s.listenTo(l.life, a); err != nil { // the store's, which would only fail again at once
					report(l.life, err)
					sleep(l.life, time.Minute)
				}
			})
		}
		wanted[key] = l
	}
	for key, l := range s.listeners {
		if _, still := wanted[key]; !still {
			l.end()
		}
	}
	s.listeners = wanted
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func (s *Service) listenTo(ctx context.Context, a record) error {
	lock := lockIn(s.App.Home, a.ID+"-listener")
	defer lock.Close()
	_, failure := lock.TryLockContext(ctx, lockPollInterval)
	if failure == nil {
		failure = s.sources[a.Trigger.Kind](ctx, a)
	}
	if ctx.Err() != nil || errors.Is(failure, store.ErrNotFound) || errors.Is(failure, errAlreadyClaimed) {
		return nil
	}
	ctx = context.WithoutCancel(ctx) // the pause ends it
	_, err := s.changed(ctx, a.ID, s.Store.UpdateAutomation(ctx, a.ID, func(a *store.StoredAutomation) error {
		a.Paused = pause("trigger_failed", msg.New("automation.trigger_failed", "its trigger failed: {cause}", failure))
		return nil
	}), "paused, since its trigger failed")
	return errors.Join(err, s.notify(ctx, notify.Paused, a, ""))
}
