package automation

import (
	"context"
	"errors"
	"slices"
	"time"

	"ambit/internal/automation/notify"
	"ambit/internal/budget"
	"ambit/internal/msg"
	"ambit/internal/store"
	"ambit/internal/vault"
)

// vaultRetry is how long runs wait for a locked vault before they try again, unless it is unlocked in the workbench.
const vaultRetry = time.Minute

// holdReason says why a queued run for a delivery, files or an item must wait. Its code is empty if it need not.
// A pause does not hold a run that has begun, which the user may just have answered.
func holdReason(a record, run store.AutomationRun, day budget.Budget, vaultLocked bool) verdict {
	switch {
	case a.Paused != nil && run.Started.IsZero():
		return verdict{store.RunQueued, codePaused, ErrPaused}
	case day.UsedUp() != "":
		return verdict{store.RunQueued, codeDayBudget, dayUsedUp(day)}
	case vaultLocked:
		return verdict{store.RunQueued, codeVaultLocked, msg.Of(vault.ErrLocked)}
	}
	return verdict{state: store.RunQueued}
}

// next returns an automation's oldest queued run that may start. It brings up to date why each of the others waits.
func (s *Service) next(ctx context.Context, id string) (next store.AutomationRun, ready bool, _ error) {
	a, err := s.record(ctx, id)
	if err != nil {
		return next, false, err
	}
	now := s.Now()
	queued, err := s.runs(ctx, id, store.RunQueued)
	left, leftErr := s.allowance(ctx, a, store.AutomationRun{Work: store.RunWork{Day: a.day(now)}})
	if err := errors.Join(err, leftErr); err != nil {
		return next, false, err
	}
	vaultLocked := slices.ContainsFunc(queued, func(run store.AutomationRun) bool {
		wait := run.Work.Retry.Sub(now)
		return wait > 0 && wait <= vaultRetry // the clock may have been set back
	})
	for _, run := range slices.Backward(queued) {
		v := verdict{state: store.RunQueued}
		if isDelivered(run) {
			v = holdReason(a, run, left.day, vaultLocked && run.Work.Reply == nil)
		}
		// A retry that fails must not make the others look as if they could start.
		if stillLocked := run.Code == codeVaultLocked && v.code == ""; v.code != run.Code && !stillLocked {
			if err := s.hold(ctx, a, run, v); err != nil {
				return next, false, err
			}
		}
		if v.code == "" && !ready {
			next, ready = run, true
		}
	}
	return next, ready, nil
}

func (s *Service) hold(ctx context.Context, a record, run store.AutomationRun, v verdict) error {
	_, err := s.Store.UpdateRun(ctx, run.ID, func(run *store.AutomationRun, _ *store.StoredAutomation) error {
		if run.State == store.RunQueued {
			v.apply(run)
		}
		return nil
	})
	if err == nil && v.code == codeDayBudget {
		return s.notify(ctx, notify.DayBudget, a, run.ID)
	}
	return err
}

// Unlocked lets the runs start that wait for the vault.
func (s *Service) Unlocked(ctx context.Context) error {
	queued, err := s.runs(ctx, "", store.RunQueued)
	for _, run := range queued {
		if run.Code != codeVaultLocked {
			continue
		}
		_, failed := s.Store.UpdateRun(ctx, run.ID, func(run *store.AutomationRun, _ *store.StoredAutomation) error {
			if run.Work.Retry = (time.Time{}); run.State == store.RunQueued {
				verdict{state: store.RunQueued}.apply(run)
			}
			return nil
		})
		err = errors.Join(err, failed)
	}
	return err
}
