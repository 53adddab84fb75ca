package automation

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/store"
)

func (s *Service) record(ctx context.Context, id string) (record, error) {
	stored, err := s.Store.Automation(ctx, id)
	return decodeRecord(stored), err
}

func (s *Service) runs(ctx context.Context, id string, states ...store.RunState) ([]store.AutomationRun, error) {
	return s.Store.AutomationRuns(ctx, store.RunFilter{Automation: id, States: states})
}

// List lists the automations by name.
func (s *Service) List(ctx context.Context) ([]Automation, error) {
	stored, err := s.Store.Automations(ctx)
	all := make([]Automation, len(stored))
	for i := 0; i < len(all) && err == nil; i++ {
		all[i], err = s.describe(ctx, decodeRecord(stored[i]))
	}
	return all, err
}

// Get finds an automation by its id.
func (s *Service) Get(ctx context.Context, id string) (Automation, error) {
	a, err := s.record(ctx, id)
	if err != nil {
		return Automation{}, err
	}
	return s.describe(ctx, a)
}

func (s *Service) describe(ctx context.Context, a record) (Automation, error) {
	described := Automation{
		ID: a.ID, Created: a.Created, Paused: a.Paused,
		Draft: Draft{Name: a.Name, Definition: a.Definition, Grants: ruleTexts(a.Grants), Approval: a.approval()},
	}
	now := s.Now()
	if timetable := a.schedule(); timetable != nil && a.Paused == nil {
		if next := timetable.Next(later(now, a.scheduledUpTo())); !next.At.IsZero() {
			described.Next = &next
		}
	}
	if a.Trigger.Connection != nil && a.Paused == nil {
		described.Polling = new(readCursor(a.StoredAutomation).Polling)
	}
	runs, err := s.runs(ctx, a.ID, store.RunQueued, store.RunRunning, store.RunParked)
	if err == nil && len(runs) == 0 {
		runs, err = s.Store.AutomationRuns(ctx, store.RunFilter{Automation: a.ID, Limit: 1})
	}
	if err != nil {
		return described, err
	}
	if len(runs) > 0 {
		described.LastRun = &runs[len(runs)-1]
		if i := slices.IndexFunc(runs, func(run store.AutomationRun) bool { return run.State == store.RunRunning }); i >= 0 {
			described.LastRun = &runs[i]
		}
	}
	described.SpentToday, err = s.Store.SpentOn(ctx, a.ID, a.day(now))
	return described, err
}

// Create adds an automation, whose trigger counts from now unless it is paused.
func (s *Service) Create(ctx context.Context, d Draft, paused bool) (Automation, error) {
	var a record
	if a.ID, a.Created = store.NewID(), s.Now(); paused {
		a.Paused = pausedByUser()
	}
	return s.save(ctx, a, d, "created", func(files store.FileUpdates, change func(*store.StoredAutomation)) error {
		change(&a.StoredAutomation)
		return s.Store.AddAutomation(ctx, a.StoredAutomation, files)
	})
}

// Update replaces an automation's definition. An attempt under way keeps the old one, except that revoked grants stop counting.
func (s *Service) Update(ctx context.Context, id string, d Draft) (Automation, error) {
	a, err := s.record(ctx, id)
	if err != nil {
		return Automation{}, err
	}
	return s.save(ctx, a, d, "changed", func(files store.FileUpdates, change func(*store.StoredAutomation)) error {
		return s.Store.UpdateAutomationFiles(ctx, id, files, func(a *store.StoredAutomation) error {
			change(a)
			return nil
		})
	})
}

func (s *Service) save(ctx context.Context, old record, d Draft, verb string, write func(store.FileUpdates, func(*store.StoredAutomation)) error) (none Automation, _ error) {
	if err := s.checkDraft(ctx, &d); err != nil {
		return none, err
	}
	// A connection's items are the same in any folder, and arming anew would lose those since the last poll.
	rearm := !d.Trigger.Connection.sameItems(old.Trigger.Connection) && (!reflect.DeepEqual(d.Trigger, old.Trigger) || d.Workspace != old.Workspace)
	armed := s.Now()
	var files store.FileUpdates
	if rearm {
		err := cmp.Or(d.checkStillAhead(armed), s.checkConnection(ctx, d.Trigger.Connection))
		if err == nil {
			files, err = s.startingFiles(ctx, old, d.Definition)
		}
		if err != nil {
			return none, err
		}
	}
	grants, err := s.parseGrants(d, old)
	if err != nil {
		return none, err
	}
	secret := ""
	if d.Trigger.Kind == Webhook && d.Trigger.Auth != old.Trigger.Auth {
		if secret, err = s.newSecret(ctx, old.ID, d.Trigger); err != nil {
			return none, err
		}
	}
	definition, _ := json.Marshal(d.Definition) // checked numbers and strings always encode
	err = write(files, func(a *store.StoredAutomation) {
		a.Name, a.Definition, a.Grants, a.Approval = d.Name, definition, grants, string(d.Approval)
		switch {
		case rearm && keepsChanges(old, d.Definition):
		case rearm && d.Trigger.Kind == Files:
			a.ActiveSince, a.Cursor = armed, filesCursor(armed)
		case rearm:
			a.ActiveSince, a.Cursor = armed, ""
		}
		if secret != "" || d.Trigger.Kind != Webhook {
			a.SecretHash = secretHash(secret)
		}
	})
	if err != nil {
		return none, errors.Join(err, s.dropSecret(ctx, old.ID, d.Trigger, old.Trigger))
	}
	saved, err := s.changed(ctx, old.ID, s.dropSecret(ctx, old.ID, old.Trigger, d.Trigger),
		fmt.Sprintf("%s: %s, approval mode %s, grants [%s]", verb, d.Trigger, d.Approval, strings.Join(ruleTexts(grants), ", ")))
	saved.Secret = secret
	return saved, err
}

// changed notes a change in the audit trail and returns its result, unless making it gave an error.
func (s *Service) changed(ctx context.Context, id string, err error, what string) (Automation, error) {
	if err != nil {
		return Automation{}, err
	}
	a, err := s.record(ctx, id)
	if err != nil {
		return Automation{}, err
	}
	described, err := s.describe(ctx, a)
	return described, errors.Join(err, s.audit(ctx, a, what))
}

func (s *Service) audit(ctx context.Context, a record, what string) error {
	return s.Store.AppendAudit(ctx, &event.Configured{Workspace: a.Workspace, Automation: a.ID, Change: fmt.Sprintf("“%s” %s", a.Name, what)})
}

func pausedByUser() *store.AutomationPause {
	return pause("user", msg.New("automation.you_paused", "you paused it"))
}

func pause(code string, reason *msg.Message) *store.AutomationPause {
	return &store.AutomationPause{Code: code, Reason: reason.Text, ReasonMsg: reason}
}

// switchedOff reports whether the user wants nothing of the trigger. If Ambit paused the automation, what comes meanwhile waits.
func switchedOff(a store.StoredAutomation) bool {
	return a.Paused != nil && (a.Paused.Code == "user" || a.Paused.Code == "imported")
}

// Pause switches an automation's trigger off. A run under way goes on, and those that wait go on waiting.
func (s *Service) Pause(ctx context.Context, id string) (Automation, error) {
	return s.changed(ctx, id, s.Store.UpdateAutomation(ctx, id, func(a *store.StoredAutomation) error {
		a.Paused = pausedByUser()
		return nil
	}), "paused")
}

// Resume makes the trigger count again. Files and items since a pause by Ambit are caught up on,
// and those since one by the user are reported as not run. An imported webhook gets its secret.
func (s *Service) Resume(ctx context.Context, id string) (Automation, error) {
	a, err := s.record(ctx, id)
	if err == nil {
		err = s.check(ctx, &a.Definition)
	}
	if err == nil {
		err = s.checkConnection(ctx, a.Trigger.Connection)
	}
	if err == nil && a.Trigger.Kind == Files && a.listedAt().IsZero() {
		err = s.startList(ctx, a)
	}
	var renewed Automation
	if err == nil && a.Trigger.Kind == Webhook && a.SecretHash == "" {
		renewed, err = s.RenewSecret(ctx, id)
	}
	if err != nil {
		return Automation{}, err
	}
	resumed, err := s.changed(ctx, id, s.Store.UpdateAutomation(ctx, id, func(a *store.StoredAutomation) error {
		if a.Paused == nil {
			return nil
		}
		// A single time that came during the pause fires late, since no later one would do its work.
		if paused := decodeRecord(*a); !paused.once() && (switchedOff(*a) || paused.Trigger.Kind == Schedule) {
			a.ActiveSince = s.Now()
		}
		a.Paused, a.Failures = nil, 0
		return nil
	}), "resumed")
	resumed.Secret = renewed.Secret
	return resumed, err
}

// Delete forgets an automation with its history, unless it is running. Its transcripts and goals stay.
func (s *Service) Delete(ctx context.Context, id string) error {
	a, err := s.record(ctx, id)
	if err != nil {
		return err
	}
	var lock io.Closer
	ended := s.Store.Watch(ctx, lockPollInterval, func() bool { // a worker holds on for a moment after its last run
		if lock, err = s.lock(ctx, id); !errors.Is(err, ErrBusy) {
			return false
		}
		running, readErr := s.runs(ctx, id, store.RunRunning)
		return readErr == nil && len(running) == 0
	})
	if err := cmp.Or(err, ended); err != nil {
		return err
	}
	defer lock.Close()
	if err := s.closeAll(ctx, id, stoppedByUser(), store.RunQueued, store.RunParked); err != nil {
		return err
	}
	if err := s.Store.DeleteAutomation(ctx, id); err != nil {
		return err
	}
	return errors.Join(s.dropSecret(ctx, id, a.Trigger, Trigger{}), s.audit(ctx, a, "deleted"))
}

func (a record) approval() policy.Approval {
	return cmp.Or(policy.Approval(a.Approval), policy.ApproveAsk)
}
