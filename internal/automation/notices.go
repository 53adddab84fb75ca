package automation

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"ambit/internal/automation/notify"
	"ambit/internal/policy"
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
	case run.State == store.RunFinished && run.Code != "":
		return []notify.Kind{notify.Review}
	case run.State == store.RunFinished && a.NotifyFinished:
		return []notify.Kind{notify.Finished}
	}
	return nil
}

// toolProblems are what kept tools from working, and only the user can fix. The run itself may have ended well.
func (at *attempt) toolProblems(ctx context.Context, did activity) (kinds []notify.Kind) {
	needed := did.servers
	for _, rule := range allowed(at.a, at.run) {
		if server, _, _ := strings.Cut(rule.Pattern, "/"); rule.Kind == policy.KindMCP {
			needed = append(needed, server)
		} else if at.cannotPost(ctx, rule) {
			kinds = []notify.Kind{notify.Disconnected}
		}
	}
	if did.signedOut || len(needed) > 0 && slices.ContainsFunc(at.App.SignedOutServers(ctx, at.a.Workspace), func(server string) bool { return slices.Contains(needed, server) }) {
		kinds = append(kinds, notify.SignedOut)
	}
	if did.locked {
		kinds = append(kinds, notify.VaultLocked)
	}
	return kinds
}

// alreadyNotified reports whether the user has been told as much already: today, of a trouble that
// lasts, or within the hour, of what was not run, of a full queue, or of a question that they have not answered.
func (s *Service) alreadyNotified(ctx context.Context, kind notify.Kind, a record, run string, now time.Time) (bool, error) {
	earlier, err := s.Store.Notices(ctx, false)
	i := slices.IndexFunc(earlier, func(n store.AutomationNotice) bool { return n.Automation == a.ID && n.Kind == string(kind) })
	if i < 0 {
		return false, err
	}
	switch last := earlier[i]; kind {
	case notify.VaultLocked, notify.SignedOut, notify.DayBudget, notify.Disconnected, notify.Unchecked:
		return a.day(last.Time) == a.day(now), nil
	case notify.ItemsSkipped, notify.Full:
		return now.Sub(last.Time) < time.Hour, nil
	case notify.Parked:
		told, err := s.Store.AutomationRun(ctx, last.Run)
		if errors.Is(err, store.ErrNotFound) {
			return false, nil
		}
		unanswered := told.State == store.RunSuperseded || told.State == store.RunParked && told.ID != run
		return now.Sub(last.Time) < time.Hour && unanswered, err
	}
	return false, nil
}

// notify tells the user, in the app at once and elsewhere in the background.
func (s *Service) notify(ctx context.Context, kind notify.Kind, a record, run string) error {
	now := s.Now()
	if known, err := s.alreadyNotified(ctx, kind, a, run, now); known || err != nil {
		return err
	}
	notice := store.AutomationNotice{Time: now, Kind: string(kind), Automation: a.ID, Name: a.Name, Run: run}
	if kind == notify.Reminder {
		notice.Text = a.Instruction
	}
	send, err := s.Notifier.Record(ctx, notice)
	if err == nil {
		ctx := context.WithoutCancel(ctx) // sending has a time limit of its own
		s.background.Go(func() { report(ctx, send(ctx)) })
	}
	return err
}
