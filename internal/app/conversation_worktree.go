package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"ambit/internal/change"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/store"
	"ambit/internal/worktree"
)

// What can be wrong with a conversation's worktree.
var (
	ErrNoWorktree     = msg.New("app.no_worktree", "the conversation has no worktree")
	ErrHasWorktree    = msg.New("app.has_worktree", "the conversation has a worktree; apply, keep or discard that first")
	ErrNestedWorktree = msg.New("app.nested_worktree", "the folder is one of Ambit's worktrees already; start from the folder that it was made of")
	ErrNothingToKeep  = msg.New("app.nothing_to_keep", "nothing has changed in the worktree, so there is nothing to keep; discard it")
)

// NewWorktree describes a conversation that is to start in a worktree.
type NewWorktree struct {
	// Record is from store.NewConversation, with the user's folder.
	Record store.Conversation
	// Settings are nil unless the user has chosen some.
	Settings *Settings
	// Title names the branch.
	Title string
	// Rules are those that its runs are given beside the folder's.
	Rules []policy.Rule
}

// CreateInWorktree makes a worktree from a trusted folder's files as they are, and saves a conversation that works there.
func (a *App) CreateInWorktree(ctx context.Context, n NewWorktree) (record store.Conversation, err error) {
	record = n.Record
	source, err := a.Store.SourceWorkspace(ctx, record.Workspace)
	if err == nil && source != record.Workspace {
		err = ErrNestedWorktree
	}
	if err = cmp.Or(err, a.RequireTrust(ctx, record.Workspace)); err != nil {
		return record, err
	}
	manager := a.WorktreeManager(n.Rules...)
	w, err := manager.Plan(ctx, record.Workspace, record.ID, a.VaultMasker(ctx, nil).Mask(n.Title))
	if err != nil {
		return record, err
	}
	w.Uncommitted, record.Workspace = true, w.Folder()
	// Until it is ready it is temporary, and the lock keeps it from being taken for a stale one.
	lock, err := a.Store.LockConversation(record.ID)
	if err != nil {
		return record, err
	}
	defer lock.Close()
	if err := a.saveWorktree(ctx, record.ID, worktreeRecord{Worktree: w}, true); err != nil {
		return record, err
	}
	if err := a.makeReady(ctx, manager, w, record, n.Settings); err != nil {
		return record, errors.Join(err, a.removeWorktree(context.WithoutCancel(ctx), w, false))
	}
	return a.Store.ConversationByID(ctx, record.ID)
}

func (a *App) makeReady(ctx context.Context, manager worktree.Manager, w *worktree.Worktree, record store.Conversation, settings *Settings) error {
	if err := manager.Create(ctx, w); err != nil {
		return err
	}
	prepared, err := manager.Prepare(ctx, *w)
	if err != nil {
		return err
	}
	if settings != nil {
		err = a.CreateConversation(ctx, record, *settings)
	} else {
		err = a.Store.SaveConversation(ctx, record)
	}
	if err != nil {
		return err
	}
	return a.saveWorktree(context.WithoutCancel(ctx), record.ID, worktreeRecord{Worktree: prepared}, false)
}

// Worktree returns the one that a conversation works in, or ErrNoWorktree. A goal's is the goal's own.
func (a *App) Worktree(ctx context.Context, id string) (*worktree.Worktree, error) {
	_, w, err := a.storedWorktree(ctx, id)
	return w, err
}

func (a *App) storedWorktree(ctx context.Context, id string) (stored store.Worktree, w *worktree.Worktree, err error) {
	if stored, err = a.Store.ConversationWorktree(ctx, id); errors.Is(err, store.ErrNotFound) {
		return stored, nil, ErrNoWorktree
	} else if err != nil {
		return stored, nil, err
	}
	err = json.Unmarshal(stored.Data, &w)
	return stored, w, err
}

// WorktreeResult returns the work that has been done in a conversation's worktree so far.
func (a *App) WorktreeResult(ctx context.Context, id string) (*worktree.Result, error) {
	w, err := a.Worktree(ctx, id)
	if err != nil {
		return nil, err
	}
	return a.WorktreeManager().Result(ctx, w)
}

// WorktreeAction is what becomes of a worktree's result.
type WorktreeAction string

// The values of WorktreeAction.
const (
	// ApplyWorktree makes the changes in the user's folder, as one run that can be undone.
	ApplyWorktree WorktreeAction = "apply"
	// KeepWorktree commits them to the worktree's branch.
	KeepWorktree    WorktreeAction = "keep"
	DiscardWorktree WorktreeAction = "discard"
)

// ClosedWorktree says what CloseWorktree did.
type ClosedWorktree struct {
	*worktree.Worktree
	worktree.Applied
	// Run is the one that undoes it, if files were changed.
	Run string
	// LeftOut is as in worktree.Result.
	LeftOut []*msg.Message
}

// CloseWorktree deals with the result of a conversation's worktree, and removes the worktree. The conversation goes on
// in the user's folder. reviewed, if set, is the Result.Tree that the user saw. With worktree.Conflicts, nothing has changed.
func (a *App) CloseWorktree(ctx context.Context, id string, action WorktreeAction, reviewed string) (closed ClosedWorktree, err error) {
	err = a.change(id, func(c *liveConversation) error {
		if c.handle.Load() != nil {
			return ErrRunning
		}
		if _, err := a.Worktree(ctx, id); err != nil {
			return err
		}
		if err := c.unload(); err != nil { // which ends its background commands
			return err
		}
		lock, err := a.Store.LockConversation(id)
		if err != nil {
			return err
		}
		defer lock.Close()
		closed, err = a.closeWorktree(ctx, id, action, reviewed)
		return err
	})
	return closed, err
}

// closeWorktree needs the conversation's lock. It leaves the worktree only after the result is safe, so that a crash loses nothing.
func (a *App) closeWorktree(ctx context.Context, id string, action WorktreeAction, reviewed string) (none ClosedWorktree, _ error) {
	stored, w, err := a.storedWorktree(ctx, id)
	if err != nil {
		return none, err
	}
	inside, err := a.Store.Conversations(ctx, stored.Folder, -1)
	if err != nil {
		return none, err
	}
	if slices.ContainsFunc(inside, func(other store.Conversation) bool { return other.ID != id && a.Store.ConversationLocked(other.ID) }) {
		return none, store.ErrBusy
	}
	result, err := a.WorktreeManager().Result(ctx, w)
	switch {
	case err != nil && action == DiscardWorktree && ctx.Err() == nil: // one that is damaged or gone can be discarded too
		result = &worktree.Result{}
	case err != nil:
		return none, err
	case reviewed != "" && reviewed != result.Tree:
		return none, worktree.ErrStale
	}
	closed, title := ClosedWorktree{Worktree: w}, cmp.Or(inside[len(inside)-1].Title, w.Branch)
	update := &event.ContextUpdate{Topic: "worktree"}
	switch action {
	case ApplyWorktree:
		update.Text = "The user has applied the changes in your worktree to their own folder, where you work from now on."
		err = a.applyWorktree(ctx, result, change.Origin{Conversation: id, Run: store.NewID(), Title: "Apply worktree: " + title}, &closed)
	case KeepWorktree:
		update.Text = "The user has committed the changes in your worktree to the branch " + w.Branch + ". Their own folder, where you work from now on, lacks them."
		if len(result.Differences) == 0 {
			return none, ErrNothingToKeep
		}
		err = result.Commit(ctx, title+"\n")
	case DiscardWorktree:
		update.Text = "The user has discarded your worktree with its changes. You work in their own folder from now on."
		a.DiscardSubagentWork(ctx, id, w)
		err = nil
	}
	if err != nil {
		return none, err
	}
	ctx, closed.LeftOut = context.WithoutCancel(ctx), result.LeftOut()
	if err := a.Store.LeaveWorktree(ctx, stored); err != nil {
		return none, err
	}
	var told error
	if _, err := a.Store.LastEvent(ctx, id); err == nil { // else no model knows of the worktree
		told = a.Store.Append(ctx, store.Conversation{ID: id}, []event.Event{{Conversation: id, Time: time.Now(), Data: update}})
	}
	return closed, errors.Join(told, a.removeWorktree(ctx, w, action == KeepWorktree))
}

func (a *App) applyWorktree(ctx context.Context, result *worktree.Result, origin change.Origin, closed *ClosedWorktree) error {
	return a.InFolder(ctx, closed.Origin, func(f *Folder) (err error) {
		if closed.Applied, err = result.Apply(ctx, f.Journal, origin); len(closed.Files) > 0 {
			closed.Run = origin.Run
		}
		return err
	})
}
