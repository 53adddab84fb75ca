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
		for e, err := range s.Walk(ctx, Filter{Conversation: id}) {
			if (err != nil || !rewound(e.Seq)) && !yield(e, err) {
				return
			}
		}
	}
}
