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

// RefuseGoal returns ErrGoalsOwn if a conversation belongs to a goal.
func (a *App) RefuseGoal(ctx context.Context, id string) error {
	if _, err := a.Store.Goal(ctx, id); err != nil {
		return ignoreNotFound(err)
	}
	return ErrGoalsOwn
}

// Settings returns those that a conversation's next run will have: what the user chose for it or,
// if they never did, how its latest run began. Its history never goes to another provider unasked.
func (a *App) Settings(ctx context.Context, record store.Conversation) (none Settings, _ error) {
	stored, err := a.Store.ChosenSettings(ctx, record.ID)
	if err != nil {
		return none, err
	}
	inherits := stored == nil
	if inherits {
		last, _, err := a.LastRun(ctx, record.ID)
		if err != nil {
			return none, err
		}
		if stored = &last; last.SavedProvider {
			stored.BaseURL = ""
		}
	}
	settings := Settings{stored.ModelChoice, modesOf(stored)}
	if inherits {
		err = a.inheritModes(ctx, record, &settings.Modes)
	}
	if err == nil {
		err = a.keepProvider(ctx, record.ID, &settings.ModelChoice)
	}
	return settings, err
}

func modesOf(stored *store.RunSettings) session.Modes {
	return session.Modes{Mode: policy.Mode(stored.Mode), Approval: policy.Approval(stored.Approval)}
}

// ChosenModes returns the modes that the user has chosen for a conversation, which need not be saved yet.
func (a *App) ChosenModes(ctx context.Context, id string) (session.Modes, error) {
	stored, err := a.Store.ChosenSettings(ctx, id)
	if stored == nil {
		return session.Modes{}, ignoreNotFound(err)
	}
	return modesOf(stored), nil
}

// inheritModes keeps of the last run's modes those that can stand for the conversation's.
func (a *App) inheritModes(ctx context.Context, record store.Conversation, modes *session.Modes) error {
	trust, err := a.Trust(ctx, record.Workspace)
	if err != nil {
		return err
	}
	// The approval mode holds only if it is narrower: the folder may be trusted less by now.
	modes.Approval = trust.Within(modes.Approval)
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
	chosen, err := a.ChosenModes(ctx, record.ID)
	if err != nil {
		return err
	}
	settings := old
	if settings.Mode == policy.ModeAct {
		settings.Mode = chosen.Mode // an inherited one must not look like a switch to a client with a narrower mode
	}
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
	return a.Store.UpdateConversation(ctx, record.ID, store.ConversationUpdate{Settings: new(settings.stored())})
}

// Release stops a conversation's run and its background commands, and closes it.
func (a *App) Release(id string) error {
	return a.with(id, func(c *liveConversation) error { return c.release(session.ErrStopped, c.unload) })
}

// DeleteConversation stops a conversation, and deletes it for good with its queue.
// Its runs can still be undone, but the undo data no longer quotes it.
func (a *App) DeleteConversation(ctx context.Context, id string) error {
	if w, err := a.Store.ConversationWorktree(ctx, id); err == nil && w.Conversation == id {
		return ErrHasWorktree
	}
	return a.with(id, func(c *liveConversation) error {
		return c.release(session.ErrStopped, func() error { return c.delete(ctx) })
	})
}

// delete needs the mutex.
func (c *liveConversation) delete(ctx context.Context) error {
	a := c.app
	// Events that wait to be saved must outlive a deletion that would fail for the same cause.
	if rt := c.runtime; rt != nil {
		if err := rt.conversation.Suspend(); err != nil {
			return err
		}
	}
	if err := c.closeRuntime(); err != nil {
		return err
	}
	if a.Store.ConversationLocked(c.id) {
		return store.ErrBusy
	}
	// This comes first, so that after a failure there is still a conversation to delete again.
	if err := errors.Join(change.Forget(a.undoDir(), c.id), a.deleteScratch(c.id)); err != nil {
		return err
	}
	c.queueRead = false
	return a.Store.DeleteConversation(ctx, c.id)
}
