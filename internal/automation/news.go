package automation

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ambit/internal/automation/notify"
	"ambit/internal/store"
)

// noteNews puts into a run's record what the user is to be told of an attempt's end, so that a crash does not lose that.
func (at *attempt) noteNews(ctx context.Context, run *store.AutomationRun, problems []notify.Kind, paused bool) {
	news, kinds := &run.Work.Untold, slices.Concat(notices(at.a, *run), problems)
	if !run.Held() {
		news.Audit = append(news.Audit, auditLine(*run))
	}
	if paused {
		news.Audit, kinds = append(news.Audit, fmt.Sprintf("paused after %d failures in a row", maxFailures)), []notify.Kind{notify.Paused}
	}
	for _, kind := range kinds {
		if known, _ := at.alreadyNotified(ctx, kind, at.a, run.ID, run.Ended); !known { // notify looks again, and reports a failure
			news.Notices = append(news.Notices, string(kind))
		}
	}
}

// tell passes a run's news on. The caller has the automation's lock, unless the run never started.
func (s *Service) tell(ctx context.Context, a record, run store.AutomationRun) (err error) {
	for _, line := range run.Work.Untold.Audit {
		err = errors.Join(err, s.audit(ctx, a, line))
	}
	if !run.Held() {
		err = errors.Join(err, s.releaseGoal(ctx, run))
	}
	for _, kind := range run.Work.Untold.Notices {
		err = errors.Join(err, s.notify(ctx, notify.Kind(kind), a, run.ID))
	}
	return errors.Join(err, s.Store.RunTold(ctx, run.ID))
}

// tellUntold passes on the news of runs whose process died just after their end.
func (s *Service) tellUntold(ctx context.Context) error {
	runs, err := s.Store.AutomationRuns(ctx, store.RunFilter{Untold: true})
	for _, run := range slices.Backward(runs) {
		err = errors.Join(err, s.tellUnlessBusy(ctx, run))
	}
	return err
}

func (s *Service) tellUnlessBusy(ctx context.Context, seen store.AutomationRun) error {
	lock, err := s.lock(ctx, seen.Automation)
	if errors.Is(err, ErrBusy) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Close()
	a, err := s.record(ctx, seen.Automation)
	run, readErr := s.Store.AutomationRun(ctx, seen.ID)
	if err := errors.Join(err, readErr); err != nil {
		return err
	}
	return s.tell(ctx, a, run)
}
