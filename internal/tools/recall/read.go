package recall

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"ambit/internal/event"
	"ambit/internal/store"
	"ambit/internal/truncate"
)

// pageBytes is about how much of a conversation one call reads.
const pageBytes = 16 << 10

// messagesFrom yields a conversation's messages from an event on, less those that are empty or were rewound.
func (r *reading) messagesFrom(ctx context.Context, id string, seq int64) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		for e, err := range r.Store.Events(ctx, store.Filter{Conversation: id, After: seq - 1, Types: []event.Payload{new(event.UserMessage), new(event.Reply)}}) {
			standing := false
			if err == nil {
				standing, err = r.Store.Searchable(ctx, e.Seq)
			}
			if (standing || err != nil) && !yield(e, err) {
				return
			}
		}
	}
}

// read writes about so many bytes of a conversation, from an event on.
func (r *reading) read(ctx context.Context, id string, seq int64, room int) error {
	if err := r.Store.Index(ctx); err != nil {
		return err
	}
	if opened, err := r.open(ctx, id); err != nil {
		return err
	} else if !opened {
		return errors.New("that conversation is this one, was deleted, or is out of reach. " + r.reach())
	}
	first := true
	for e, err := range r.messagesFrom(ctx, id, seq) {
		if err != nil {
			return err
		}
		text := truncate.EndBytes(r.said(e), room*3/4)
		if !first && r.text.Len()+len(text) > room*7/8 {
			fmt.Fprintf(&r.text, "\n[More follows: recall %s]", Link(id, e.Seq))
			return nil
		}
		r.message(e, text)
		first = false
	}
	r.text.WriteString("\n[End of the conversation]")
	return nil
}
