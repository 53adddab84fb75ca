package app

import (
	"context"
	"slices"
	"strings"

	"ambit/internal/event"
	"ambit/internal/history"
	"ambit/internal/llm"
	"ambit/internal/prompt"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/truncate"
)

// maxAttachedConversation is how many bytes of a conversation another one is given.
const maxAttachedConversation = 60 << 10

// Latest returns up to limit of a conversation's last events that were not rewound, oldest
// first, and whether there are earlier ones. If types are given, it returns only those.
func (a *App) Latest(ctx context.Context, id string, limit int, types ...event.Payload) (events []event.Event, more bool, _ error) {
	rewound, err := a.Store.Rewinds(ctx, id)
	if err != nil {
		return nil, false, err
	}
	for e, err := range a.Store.Events(ctx, store.Filter{Conversation: id, Types: types, NewestFirst: true}) {
		if err != nil {
			return nil, false, err
		}
		if rewound(e.Seq) {
			continue
		}
		if more = len(events) == limit; more {
			break
		}
		events = append(events, e)
	}
	slices.Reverse(events)
	return events, more, nil
}

// Spending is what all the runs of a conversation have spent, those that were rewound too.
type Spending struct {
	llm.Usage
	Cost        float64
	Runs, Steps int
}

// Spending counts the runs that have ended.
func (a *App) Spending(ctx context.Context, id string) (sum Spending, _ error) {
	for e, err := range a.Store.Events(ctx, store.Filter{Conversation: id, Types: []event.Payload{new(event.RunFinished)}}) {
		if err != nil {
			return sum, err
		}
		if end, ok := e.Data.(*event.RunFinished); ok {
			sum.Input += end.Usage.Input
			sum.Cached += end.Usage.Cached
			sum.Output += end.Usage.Output
			sum.Cost += end.Charge.Cost
			sum.Steps += end.Steps
			sum.Runs++
		}
	}
	return sum, nil
}

// Modes returns those that a run on some terms would have now.
func (h *Handle) Modes(ctx context.Context, terms Terms) (session.Modes, error) {
	return controls{Handle: h, terms: terms}.Modes(ctx)
}

// withConversation calls do with the conversation, which stays loaded meanwhile.
func (h *Handle) withConversation(do func(*session.Conversation)) error {
	return h.live.change(func() error {
		if h.live.handle.Load() != h || h.live.runtime == nil {
			return session.ErrClosed
		}
		do(h.live.runtime.conversation)
		return nil
	})
}

// Contents says what fills the model's window.
func (h *Handle) Contents() (contents prompt.Contents, err error) {
	err = h.withConversation(func(c *session.Conversation) { contents = c.Contents() })
	return contents, err
}

// AsAttachment returns the conversation so far, for another to go on from, or nothing if
// it is empty. Of a long one it has the end. If this one is tainted, it taints the other.
func (h *Handle) AsAttachment(ctx context.Context) ([]event.Attachment, error) {
	events, _, err := h.live.app.Latest(ctx, h.ID(), 400, new(event.UserMessage), new(event.Reply))
	if err != nil || len(events) == 0 {
		return nil, err
	}
	var text strings.Builder
	for _, e := range events {
		text.WriteString(history.Markdown(e))
	}
	attached := event.Attachment{Name: "the conversation so far", Text: truncate.Start(text.String(), maxAttachedConversation)}
	err = h.withConversation(func(c *session.Conversation) { attached.Outside = c.Tainted() })
	return []event.Attachment{attached}, err
}
