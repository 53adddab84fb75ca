package session

import (
	"context"

	"ambit/internal/event"
	"ambit/internal/prompt"
	"ambit/internal/store"
)

// Rewind takes the user's message with that sequence number, and all after it, out of what the
// model is sent and of what the tools think it has seen. The model is told that the changed files
// still hold what was done after the message. After any error but a full disk, the conversation must be closed.
func (c *Conversation) Rewind(ctx context.Context, seq int64, changed []string) error {
	payloads := []event.Payload{&event.Rewound{To: seq}}
	if len(changed) > 0 {
		payloads = append(payloads, prompt.RewoundUpdate(changed))
	}
	if err := c.log.commit(payloads...); err != nil {
		return err
	}
	c.log.reset()
	for _, t := range c.toolset.Tools {
		if t.OnRewind != nil {
			t.OnRewind()
		}
	}
	ctx = context.WithoutCancel(ctx)
	if err := c.load(ctx); err != nil {
		return err
	}
	return c.dropRewoundTitle(ctx)
}

// dropRewoundTitle removes a title that a rewound message gave. One that the user gave stays.
func (c *Conversation) dropRewoundTitle(ctx context.Context) error {
	records := c.config.Store
	stored, err := records.ConversationByID(ctx, c.ID())
	if err != nil {
		return err
	}
	rewound, err := records.Rewinds(ctx, c.ID())
	if err != nil {
		return err
	}
	fromMessage := false
	for e, err := range records.Events(ctx, store.Filter{Conversation: c.ID(), Types: []event.Payload{new(event.UserMessage)}}) {
		if err != nil {
			return err
		}
		if message, ok := e.Data.(*event.UserMessage); ok {
			title := c.titleOf(message)
			if title != "" && !rewound(e.Seq) {
				return nil
			}
			fromMessage = fromMessage || title == stored.Title
		}
	}
	if !fromMessage {
		return nil
	}
	c.log.forgetTitle()
	return records.UpdateConversation(ctx, c.ID(), store.ConversationUpdate{Title: new("")})
}
