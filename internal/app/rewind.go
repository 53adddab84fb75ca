package app

import (
	"cmp"
	"context"
	"errors"

	"ambit/internal/change"
	"ambit/internal/event"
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

// Rewind goes back to before a message. It takes the files back first: if that is refused, the conversation is as it was.
func (a *App) Rewind(ctx context.Context, record store.Conversation, to Rewind) (report change.Report, err error) {
	filter := store.Filter{Conversation: record.ID, After: to.Seq - 1, Before: to.Seq + 1, Types: []event.Payload{new(event.UserMessage)}}
	if found, _, err := a.Store.EventPage(ctx, filter, 1, 0); len(found) == 0 {
		return report, cmp.Or(err, ErrNoMessage)
	}
	err = a.change(record.ID, func(c *liveConversation) error {
		if c.handle.Load() != nil {
			return ErrRunning
		}
		if err := c.openRuntime(ctx, record, Client{}); err != nil {
			return err
		}
		if to.Files && record.Workspace != "" {
			err := a.InFolder(ctx, record.Workspace, func(f *Folder) (err error) {
				report, err = f.Restorer.Rewind(ctx, record.ID, to.Seq, to.Confirmed)
				return err
			})
			if err != nil {
				return err
			}
		}
		if !to.Conversation {
			return nil
		}
		// The transcript, and what the tools think the model has seen, are made anew on opening.
		return errors.Join(c.runtime.conversation.Rewind(to.Seq), c.closeRuntime())
	})
	return report, err
}
