package session

import (
	"context"
	"iter"
	"sync"
	"time"

	"ambit/internal/event"
	"ambit/internal/store"
)

// replayPage is how many stored events are read at once, so that a slow reader holds no transaction open.
const replayPage = 100

// Broker makes one stream of this process's events and those that other
// processes store. Stored events pass in the order of their numbers, without
// gaps, so that a reader can resume from the last that it saw.
type Broker struct {
	store *store.Store

	mutex sync.Mutex
	// last is the newest stored event that has passed; negative until the store has been read.
	last        int64
	live        map[string]*progress
	subscribers map[*subscriber]bool
	closed      bool
}

// NewBroker returns a Broker that does nothing until its first Poll or subscriber.
func NewBroker(records *store.Store) *Broker {
	return &Broker{store: records, last: -1, live: map[string]*progress{}, subscribers: map[*subscriber]bool{}}
}

// Publish passes on an event of this process. It never waits for a reader.
func (b *Broker) Publish(e event.Event) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch {
	case b.last < 0:
	case e.Seq == 0 || e.Seq == b.last+1:
		b.pass(e)
	case e.Seq > b.last:
		_ = b.pull(context.Background()) // e is in the store, so the next pull finds it
	}
}

// Announce publishes an event that is not stored.
func (b *Broker) Announce(conversation string, data event.Payload) {
	b.Publish(event.Event{Conversation: conversation, Time: time.Now(), Data: data})
}

// Started reports whether Poll has succeeded yet. Until then, events are not passed on.
func (b *Broker) Started() bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.last >= 0
}

// Poll passes on what has been stored unannounced.
func (b *Broker) Poll(ctx context.Context) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.pull(ctx)
}

func (b *Broker) pull(ctx context.Context) error {
	if b.last < 0 {
		seq, unfinished, err := b.store.OpenRuns(ctx)
		if err != nil {
			return err
		}
		b.last = seq
		for _, id := range unfinished {
			b.progressOf(id).unfinished = true
		}
	}
	for e, err := range b.store.Events(ctx, store.Filter{After: b.last}) {
		if err != nil {
			return err
		}
		b.pass(e)
	}
	return nil
}

func (b *Broker) pass(e event.Event) {
	b.last = max(b.last, e.Seq)
	if e.Conversation != "" {
		p := b.progressOf(e.Conversation)
		if p.observe(e); p.over() {
			delete(b.live, e.Conversation)
		}
	}
	for s := range b.subscribers {
		s.push(e)
	}
}

func (b *Broker) progressOf(id string) *progress {
	if b.live[id] == nil {
		b.live[id] = newProgress()
	}
	return b.live[id]
}

// Status returns the latest one that was published for a conversation.
func (b *Broker) Status(id string) event.Status {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if p := b.live[id]; p != nil {
		return p.status
	}
	return event.Status{State: event.Idle}
}

// Unfinished lists the conversations that have a run started and not finished, in any process.
func (b *Broker) Unfinished() (ids []string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for id, p := range b.live {
		if p.unfinished {
			ids = append(ids, id)
		}
	}
	return ids
}

// Forget drops what is known of a conversation that cannot be opened, or is deleted.
func (b *Broker) Forget(id string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	delete(b.live, id)
}

// Close ends the subscriptions.
func (b *Broker) Close() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.closed = true
	for s := range b.subscribers {
		s.end(ErrClosed)
	}
}

// join adds a subscriber, who will get all that follows the stored event upTo and the snapshot.
func (b *Broker) join(ctx context.Context, s *subscriber) (upTo int64, snapshot []event.Event, err error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.closed {
		return 0, nil, ErrClosed
	}
	if err := b.pull(ctx); err != nil {
		return 0, nil, err
	}
	for id, p := range b.live {
		snapshot = append(snapshot, p.snapshot(id)...)
	}
	b.subscribers[s] = true
	return b.last, append(snapshot, event.Event{Time: time.Now(), Data: &event.Changed{Topic: event.TopicLive}}), nil
}

func (b *Broker) leave(s *subscriber) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	delete(b.subscribers, s)
}

// Subscribe yields the stored events after a sequence number (none if that is
// negative), then a snapshot of all that is going on, closed by a Changed event
// on the topic "live", and then each event as it happens. It ends with an error:
// ErrBehind for a reader that does not keep up, which never slows a run.
func (b *Broker) Subscribe(ctx context.Context, after int64) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		send := func(events []event.Event, err error) bool {
			for _, e := range events {
				if !yield(e, nil) {
					return false
				}
			}
			if err != nil {
				yield(event.Event{}, err)
			}
			return err == nil
		}
		s := newSubscriber()
		defer b.leave(s)
		upTo, snapshot, err := b.join(ctx, s)
		for err == nil && after >= 0 && after < upTo {
			var page []event.Event
			if page, after, err = b.page(ctx, after, upTo); !send(page, nil) {
				return
			}
		}
		for more := send(snapshot, err); more; {
			more = send(s.take(ctx))
		}
	}
}

// page returns the next stored events up to a number, and the number to go on after.
func (b *Broker) page(ctx context.Context, after, upTo int64) ([]event.Event, int64, error) {
	var page []event.Event
	for e, err := range b.store.Events(ctx, store.Filter{After: after}) {
		if err != nil || e.Seq > upTo {
			return page, upTo, err
		}
		if page = append(page, e); len(page) == replayPage {
			return page, e.Seq, nil
		}
	}
	return page, upTo, nil
}
