package app

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"ambit/internal/change"
	"ambit/internal/event"
	"ambit/internal/policy"
	"ambit/internal/session"
	"ambit/internal/store"
)

// Settings are the user's choices for a conversation. An empty one means the default.
type Settings struct {
	event.ModelChoice
	session.Modes
}

func (s Settings) stored() store.RunSettings {
	return store.RunSettings{ModelChoice: s.ModelChoice, Mode: string(s.Mode), Approval: string(s.Approval)}
}

// LastRun returns how a conversation's latest run began, or the zero value, and whether that run stopped short.
func (a *App) LastRun(ctx context.Context, id string) (_ event.RunStarted, unfinished bool, _ error) {
	start, err := a.Store.LastEvent(ctx, id, new(event.RunStarted))
	started, found := start.Data.(*event.RunStarted)
	if !found {
		return event.RunStarted{}, false, ignoreNotFound(err)
	}
	end, err := a.Store.LastEvent(ctx, id, new(event.RunStarted), new(event.RunFinished))
	finished, ended := end.Data.(*event.RunFinished)
	return *started, !ended || finished.Outcome != event.Finished, err
}

func ignoreNotFound(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

// Settings returns those that a conversation's next run will have: what the user chose for it or,
// if they never did, how its latest run began. Its history never goes to another provider unasked.
func (a *App) Settings(ctx context.Context, record store.Conversation) (none Settings, _ error) {
	stored, err := a.Store.RunSettings(ctx, record.ID)
	if err != nil {
		return none, err
	}
	settings := Settings{stored.ModelChoice, session.Modes{Mode: policy.Mode(stored.Mode), Approval: policy.Approval(stored.Approval)}}
	chosen, err := a.Store.HasSettings(ctx, record.ID)
	switch {
	case err != nil:
		return none, err
	case chosen:
		return settings, a.keepProvider(ctx, record.ID, &settings.ModelChoice)
	}
	return settings, a.inheritModes(ctx, record, &settings.Modes)
}

// inheritModes keeps of the last run's modes those that can stand for the conversation's.
func (a *App) inheritModes(ctx context.Context, record store.Conversation, modes *session.Modes) error {
	trust, err := a.Trust(ctx, record.Workspace)
	if err != nil {
		return err
	}
	// The approval mode holds only if it is narrower: the folder may be trusted less by now.
	if order := policy.Approvals(); slices.Index(order, modes.Approval) >= slices.Index(order, trust.Approval) {
		modes.Approval = ""
	}
	// A mode that a command such as /plan asked for was for that message alone.
	last, err := a.Store.LastEvent(ctx, record.ID, new(event.UserMessage))
	if message, found := last.Data.(*event.UserMessage); found && policy.Mode(message.Mode) == modes.Mode {
		modes.Mode = ""
	}
	return ignoreNotFound(err)
}

// keepProvider makes a choice that leaves the provider open mean the one of the conversation's
// last run, although the default may be another by now, or the name may mean another address.
func (a *App) keepProvider(ctx context.Context, id string, choice *event.ModelChoice) error {
	last, _, err := a.LastRun(ctx, id)
	if err != nil || choice.BaseURL != "" || last.Provider == "" {
		return err
	}
	if choice.Provider == "" {
		choice.Provider, choice.Model = last.Provider, cmp.Or(choice.Model, last.Model)
	}
	saved, err := a.Store.Providers(ctx)
	if choice.Provider == last.Provider && !slices.ContainsFunc(saved, func(p store.Provider) bool { return p.Name == choice.Provider }) {
		choice.BaseURL = last.BaseURL
	}
	return err
}

// CheckSettings refuses a provider that does not exist.
func (a *App) CheckSettings(ctx context.Context, settings Settings) error {
	if settings.Provider == "" && settings.BaseURL == "" {
		return nil
	}
	_, err := a.Providers.Find(ctx, settings.Provider, settings.BaseURL)
	return err
}

// CreateConversation saves a conversation that has had no run yet.
func (a *App) CreateConversation(ctx context.Context, record store.Conversation, settings Settings) error {
	if err := a.CheckSettings(ctx, settings); err != nil {
		return err
	}
	return notAccepted(a.Store.CreateConversation(ctx, record, settings.stored()))
}

// UpdateSettings changes a conversation's modes from its next action, and its model from its next run.
func (a *App) UpdateSettings(ctx context.Context, record store.Conversation, update func(*Settings)) error {
	a.updating.Lock()
	defer a.updating.Unlock()
	old, err := a.Settings(ctx, record)
	if err != nil {
		return err
	}
	settings := old
	update(&settings)
	// A provider that has gone must not keep the modes from changing.
	if settings.Provider != old.Provider || settings.BaseURL != old.BaseURL {
		if err := a.CheckSettings(ctx, settings); err != nil {
			return err
		}
		if settings.Provider == "" {
			settings.Provider, _ = a.Providers.DefaultName(ctx) // the next run says so if there is none
		}
	}
	if err := a.Store.UpdateConversation(ctx, record.ID, store.ConversationUpdate{Settings: new(settings.stored())}); err != nil {
		return err
	}
	a.SwitchModes(record.ID, settings.Modes)
	return nil
}

// Release stops a conversation's run and its background commands, and closes it.
func (a *App) Release(id string) error {
	return a.with(id, func(c *liveConversation) error { return c.release(session.ErrStopped) })
}

// DeleteConversation stops a conversation, and deletes it for good with its queue.
// Its runs can still be undone, but the undo data no longer quotes it.
func (a *App) DeleteConversation(ctx context.Context, id string) error {
	if err := a.Release(id); err != nil {
		return err
	}
	if a.Store.ConversationLocked(id) {
		return store.ErrBusy
	}
	// This comes first, so that after a failure there is still a conversation to delete again.
	if err := change.Forget(a.undoDir(), id); err != nil {
		return err
	}
	err := a.Store.DeleteConversation(ctx, id)
	return a.change(id, func(c *liveConversation) error {
		c.queueRead = false
		return err
	})
}
