package store

import (
	"context"
	"iter"
	"slices"

	"ambit/internal/event"
)

// Rewinds returns the test of whether a rewind has taken an event out of a conversation.
func (s *Store) Rewinds(ctx context.Context, id string) (func(seq int64) bool, error) {
	var spans [][2]int64
	for e, err := range s.Events(ctx, Filter{Conversation: id, Types: []event.Payload{new(event.Rewound)}}) {
		if err != nil {
			return nil, err
		}
		if rewind, ok := e.Data.(*event.Rewound); ok {
			spans = append(spans, [2]int64{rewind.To, e.Seq})
		}
	}
	return func(seq int64) bool {
		return slices.ContainsFunc(spans, func(span [2]int64) bool { return span[0] <= seq && seq < span[1] })
	}, nil
}

// Transcript is Walk for a conversation as it now stands, without what was rewound.
func (s *Store) Transcript(ctx context.Context, id string) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		rewound, err := s.Rewinds(ctx, id)
		if err != nil {
			yield(event.Event{}, err)
			return
		}
		substance := []event.Payload{new(event.UserMessage), new(event.Reply), new(event.RunFinished)}
		for e, err := range s.Walk(ctx, Filter{Conversation: id}) {
			dropped := rewound(e.Seq)
			if _, starts := e.Data.(*event.RunStarted); starts && !dropped {
				// A run's start comes before its message, and goes with that.
				var next []event.Event
				next, _, err = s.EventPage(ctx, Filter{Conversation: id, After: e.Seq, Types: substance}, 1, 0)
				dropped = len(next) > 0 && rewound(next[0].Seq)
			}
			if (err != nil || !dropped) && !yield(e, err) {
				return
			}
		}
	}
}
