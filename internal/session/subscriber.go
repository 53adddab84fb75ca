package session

import (
	"context"
	"errors"
	"sync"

	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/msg"
)

const (
	// maxBacklog is how many events a subscriber may fall behind.
	maxBacklog = 512
	// Neighbouring deltas that wait are joined up to this size, so a fast stream is no backlog.
	maxJoined = 8 << 10
)

// Why a subscription ends.
var (
	ErrBehind = errors.New("the reader fell behind; subscribe again from the last sequence number")
	ErrClosed = msg.New("app.shutting_down", "Ambit is shutting down")
)

// subscriber is one reader's bounded queue. Pushing never waits.
type subscriber struct {
	wake chan struct{}

	mutex   sync.Mutex
	waiting []event.Event
	ended   error
}

func newSubscriber() *subscriber { return &subscriber{wake: make(chan struct{}, 1)} }

func (s *subscriber) push(e event.Event) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch {
	case s.ended != nil || s.join(e):
	case len(s.waiting) == maxBacklog:
		s.waiting, s.ended = nil, ErrBehind
	default:
		s.waiting = append(s.waiting, e)
	}
	s.signal()
}

func (s *subscriber) join(e event.Event) bool {
	if len(s.waiting) == 0 {
		return false
	}
	last := &s.waiting[len(s.waiting)-1]
	before, _ := last.Data.(*event.Delta)
	next, _ := e.Data.(*event.Delta)
	if before == nil || next == nil || before.Kind != next.Kind || next.Kind == llm.DeltaCall || last.Conversation != e.Conversation || len(before.Text) > maxJoined {
		return false
	}
	last.Data = &event.Delta{Kind: before.Kind, Text: before.Text + next.Text}
	return true
}

func (s *subscriber) end(why error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.ended = why
	s.signal()
}

func (s *subscriber) signal() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// take waits for events. It may return the last ones together with the reason that no more will come.
func (s *subscriber) take(ctx context.Context) ([]event.Event, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-s.wake:
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	events := s.waiting
	s.waiting = nil
	return events, s.ended
}
