package automation

import (
	"context"
	"slices"

	"ambit/internal/automation/notify"
	"ambit/internal/store"
)

// notices says what the user is told of a run that has ended or parked. They are there for a trial.
func notices(a record, run store.AutomationRun) []notify.Kind {
	byCode := map[string]notify.Kind{codeVaultLocked: notify.VaultLocked, codeUnauthorized: notify.SignedOut, codeDayBudget: notify.DayBudget}
	switch {
	case run.Cause == Trial:
	case byCode[run.Code] != "":
		return []notify.Kind{byCode[run.Code]}
	case run.State == store.RunParked:
		return []notify.Kind{notify.Parked}
	case run.State == store.RunFailed || run.State == store.RunLimited:
		return []notify.Kind{notify.Failed}
	case run.State == store.RunFinished && (a.NotifyFinished || run.Code != ""):
		return []notify.Kind{notify.Finished}
	}
	return nil
}

// notify tells the user. Of a trouble that lasts, they are told once a day.
func (s *Service) notify(ctx context.Context, kind notify.Kind, a record, run string) error {
	defer s.stir()
	now := s.Now()
	if kind == notify.VaultLocked || kind == notify.SignedOut || kind == notify.DayBudget {
		earlier, err := s.Store.Notices(ctx, false)
		if err != nil || slices.ContainsFunc(earlier, func(n store.AutomationNotice) bool {
			return n.Automation == a.ID && n.Kind == string(kind) && a.day(n.Time) == a.day(now)
		}) {
			return err
		}
	}
	send, err := s.Notifier.Record(ctx, kind, a.AutomationRecord, run, now)
	if err == nil {
		ctx := context.WithoutCancel(ctx) // sending has a time limit of its own
		s.errands.Go(func() { report(ctx, send(ctx)) })
	}
	return err
}
