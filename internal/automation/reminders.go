package automation

import (
	"cmp"
	"context"
	"errors"
	"time"
	"unicode/utf8"

	"ambit/internal/automation/notify"
	"ambit/internal/msg"
	"ambit/internal/store"
)

const (
	// maxReminder is how many characters a reminder can have, which must fit a notification.
	maxReminder = 1000
	// keptReminder is how long a reminder for a single time stays in the list after it was sent.
	keptReminder = 7 * 24 * time.Hour
)

var errNotOnlyText = invalid(msg.New("automation.reminder_only_text", "a reminder needs a schedule and a text of at most {limit} characters, and takes no workspace, goal or grant", maxReminder))

// checkReminder drops the model, which a reminder does not use.
func (d *Definition) checkReminder() error {
	if d.Trigger.Kind != Schedule || d.Workspace != "" || d.Goal != nil || utf8.RuneCountInString(d.Instruction) > maxReminder {
		return errNotOnlyText
	}
	d.Model = ChosenModel{}
	return cmp.Or(d.Trigger.check(), d.checkBudgets())
}

// remind does a reminder's run. Its notice is stored with its end, so a crash does not lose it.
func (s *Service) remind(ctx context.Context, a record, queued store.AutomationRun) error {
	run, err := s.Store.UpdateRun(ctx, queued.ID, func(run *store.AutomationRun, _ *store.StoredAutomation) error {
		if run.State != store.RunQueued {
			return errAlreadyClaimed
		}
		verdict{state: store.RunFinished}.apply(run)
		run.Started, run.Ended = s.Now(), s.Now()
		run.Work.Untold.Audit, run.Work.Untold.Notices = []string{auditLine(*run)}, []string{string(notify.Reminder)}
		return nil
	})
	if err != nil {
		return err
	}
	return s.tell(context.WithoutCancel(ctx), a, run)
}

// dropOldReminder deletes a reminder for a single time, some days after it was sent.
func (s *Service) dropOldReminder(ctx context.Context, a record) error {
	if !a.Reminder || !a.once() || a.Cursor == "" || s.Now().Sub(a.scheduledUpTo()) < keptReminder {
		return nil
	}
	runs, err := s.Store.AutomationRuns(ctx, store.RunFilter{Automation: a.ID, Limit: 1})
	if err != nil || len(runs) == 0 || runs[0].State != store.RunFinished || s.Now().Sub(runs[0].Ended) < keptReminder {
		return err
	}
	if err = s.Delete(ctx, a.ID); errors.Is(err, store.ErrNotFound) { // another process was first
		return nil
	}
	return err
}
