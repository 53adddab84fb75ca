package automation

import (
	"context"
	"errors"
	"fmt"
	"time"

	"ambit/internal/automation/schedule"
	"ambit/internal/msg"
	"ambit/internal/store"
)

// schedule returns nil unless the trigger is a schedule that can be used.
func (d Definition) schedule() *schedule.Schedule {
	if d.Trigger.Schedule == nil {
		return nil
	}
	timetable, _ := schedule.Parse(*d.Trigger.Schedule) // a bad one is refused when it is saved or resumed
	return timetable
}

// once reports whether the trigger is a single time.
func (d Definition) once() bool { return d.Trigger.Schedule != nil && d.Trigger.Schedule.Once != "" }

// checkStillAhead refuses a single time that would never fire.
func (d Definition) checkStillAhead(now time.Time) error {
	if timetable := d.schedule(); d.once() && timetable.Next(now).At.IsZero() {
		return invalid(msg.New("automation.time_passed", "{time} has passed; it is now {now}", d.Trigger.Schedule.Once, now.In(timetable.Zone).Format(DueFormat)))
	}
	return nil
}

// DueFormat is how a due time is written for a person.
const DueFormat = "Mon 2006-01-02 15:04 MST"

// scheduledUpTo is the time up to which the schedule has been dealt with. It never goes back with the clock.
func (a record) scheduledUpTo() time.Time {
	cursor, _ := time.Parse(time.RFC3339, a.Cursor) // zero before the first occurrence
	return later(a.ActiveSince, cursor)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// keepSchedule claims what has become due: one entry for all the times that were missed, and one run.
func (s *Service) keepSchedule(ctx context.Context, a record) (err error) {
	timetable, now := a.schedule(), s.Now()
	if timetable == nil || a.Paused != nil {
		return nil
	}
	backlog := timetable.Due(a.scheduledUpTo(), now)
	if backlog.Missed > 0 {
		upTo := now
		if !backlog.Run.At.IsZero() {
			upTo = backlog.Run.At.Add(-time.Second)
		}
		o := occurrence{
			key: fmt.Sprint("missed ", backlog.FirstMissed.Unix()), count: backlog.Missed,
			missed: missed("not_running", msg.New("automation.not_running", "Ambit was not running, or the machine was asleep")),
		}
		err = s.fireDue(ctx, &a, o, schedule.DueTime{At: backlog.FirstMissed}, false, upTo)
	}
	if due := backlog.Run; err == nil && !due.At.IsZero() {
		err = s.fireDue(ctx, &a, occurrence{key: fmt.Sprint("due ", due.At.Unix())}, due, backlog.Late, due.At)
	}
	if errors.Is(err, errAlreadyClaimed) || errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

var errAlreadyClaimed = msg.New("automation.changed", "somebody else has changed it meanwhile")

// fireDue fires an occurrence and moves the cursor, if the automation is still as it was read.
func (s *Service) fireDue(ctx context.Context, a *record, o occurrence, due schedule.DueTime, late bool, upTo time.Time) error {
	advance := func(now *store.StoredAutomation) error {
		if now.Cursor != a.Cursor || !now.ActiveSince.Equal(a.ActiveSince) || now.Paused != nil {
			return errAlreadyClaimed
		}
		now.Cursor = upTo.UTC().Format(time.RFC3339)
		a.Cursor = now.Cursor
		return nil
	}
	o.advance = func(now *store.StoredAutomation, run *store.AutomationRun, load store.RunLoad) error {
		run.Due, run.Shifted, run.Late = due.At, due.Shifted, late
		if run.State == store.RunQueued && load.Busy > 0 && !a.once() {
			verdict{store.RunSkipped, "overlap", msg.New("automation.overlap", "the run before it was still under way")}.apply(run)
		}
		return advance(now)
	}
	_, err := s.fire(ctx, *a, Schedule, o)
	if errors.Is(err, store.ErrClaimed) { // by another process, or before the clock was set back
		return s.Store.UpdateAutomation(ctx, a.ID, advance)
	}
	return err
}
