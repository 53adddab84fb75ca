package app

import (
	"cmp"
	"context"
	"errors"

	"ambit/internal/change"
	"ambit/internal/event"
	"ambit/internal/history"
	"ambit/internal/store"
)

// Rewind says what to take back.
type Rewind struct {
	// Seq is the number of the user's message. That and all after it go.
	Seq int64
	// Files undoes the changes made since, and Conversation takes the events out of what the model is sent.
	Files, Conversation bool
	// Confirmed includes changes that the user may have made themselves.
	Confirmed bool
}

// Rewound is what a rewind did.
type Rewound struct {
	change.Report
	// Unqueued are the messages that were queued after that one. They are stored no more, so the client hands them back to the user.
	Unqueued []event.UserMessage
}

// Rewind goes back to before a message. Background commands that started or got input after it are stopped,
// and others go on. It takes the files back first: if that is refused, the conversation is as it was.
func (a *App) Rewind(ctx context.Context, record store.Conversation, to Rewind) (Rewound, error) {
	return a.rewind(ctx, record, to, nil)
}

// Rewind is App.Rewind for the client that has the conversation, between its runs.
func (h *Handle) Rewind(ctx context.Context, to Rewind) (Rewound, error) {
	return h.live.app.rewind(ctx, h.record, to, h)
}

// rewind refuses if any client but holder, which may be nil, has the conversation.
func (a *App) rewind(ctx context.Context, record store.Conversation, to Rewind, holder *Handle) (done Rewound, err error) {
	if err := a.RefuseGoal(ctx, record.ID); err != nil {
		return done, err
	}
	filter := store.Filter{Conversation: record.ID, After: to.Seq - 1, Before: to.Seq + 1, Types: []event.Payload{new(event.UserMessage)}}
	found, _, err := a.Store.EventPage(ctx, filter, 1, 0)
	if len(found) == 0 {
		return done, cmp.Or[error](err, ErrNoMessage)
	}
	err = a.change(record.ID, func(c *liveConversation) (err error) {
		var client Client
		if c.handle.Load() != holder || holder != nil && holder.cancelRun.Load() != nil {
			return ErrRunning
		} else if holder != nil {
			client = holder.client
		}
		if err := c.openRuntime(ctx, record, client); err != nil {
			return err
		}
		if to.Files && record.Workspace != "" {
			done.Report, err = c.rewindFiles(ctx, record.Workspace, found[0], to.Confirmed)
		}
		if err != nil || !to.Conversation {
			return err
		}
		return c.rewindConversation(context.WithoutCancel(ctx), record.Workspace, found[0], &done)
	})
	return done, err
}

// rewindFiles needs the mutex, as does rewindConversation.
func (c *liveConversation) rewindFiles(ctx context.Context, workspace string, message event.Event, confirmed bool) (report change.Report, err error) {
	err = c.app.InFolder(ctx, workspace, func(f *Folder) (err error) {
		// A rewind that has yet to be confirmed stops nothing.
		if err := f.Restorer.CheckRewind(ctx, c.id, message.Seq, confirmed); err != nil {
			return err
		}
		if c.runtime.commands != nil {
			c.runtime.commands.StopAfter(message.Time)
		}
		report, err = f.Restorer.Rewind(ctx, c.id, message.Seq, confirmed)
		return err
	})
	return report, err
}

func (c *liveConversation) rewindConversation(ctx context.Context, workspace string, message event.Event, done *Rewound) error {
	if c.runtime.commands != nil {
		done.Notes = append(done.Notes, c.runtime.commands.DropAfter(message.Time)...)
	}
	var remaining history.LaterChanges
	if workspace != "" {
		// A conversation can be rewound even if its folder is gone.
		_ = c.app.InFolder(ctx, workspace, func(f *Folder) (err error) {
			remaining, err = f.Restorer.ChangesAfter(ctx, c.id, message.Seq)
			return err
		})
	}
	if err := c.runtime.conversation.Rewind(ctx, message.Seq, remaining.Paths); store.IsFull(err) {
		return err
	} else if err != nil {
		return errors.Join(err, c.closeRuntime())
	}
	var id string
	if said, ok := message.Data.(*event.UserMessage); ok {
		id = said.ID
	}
	var err error
	done.Unqueued, err = c.app.Store.DequeueAfter(ctx, c.id, id)
	c.queueRead = false
	return err
}
