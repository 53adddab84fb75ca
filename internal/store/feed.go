package store

import (
	"context"
	"sync"
	"time"
)

// feedInterval is how soon a write by another process is noticed.
const feedInterval = 100 * time.Millisecond

// feed tells waiters that the database has changed. It polls only while somebody waits.
type feed struct {
	mutex sync.Mutex
	// next is closed at the next change. It is nil while nobody waits.
	next    chan struct{}
	polling bool
	// version is the last that was seen. Only the poller uses it.
	version int64
}

// Changed returns a channel that is closed at the next change to the database, by
// any process. Call it before reading, so that no change in between is missed.
// Events that this process adds to a conversation do not count: their writer publishes them.
func (s *Store) Changed() <-chan struct{} {
	s.feed.mutex.Lock()
	if s.feed.next == nil {
		s.feed.next = make(chan struct{})
	}
	next, start := s.feed.next, !s.feed.polling
	s.feed.polling = true
	s.feed.mutex.Unlock()
	if start {
		go s.pollChanges()
	}
	return next
}

// Watch calls look now, after each change to the database, and at least once in
// every interval, for what the database does not show: locks and the clock.
// It returns when look returns false, or with the error of ctx when that ends.
func (s *Store) Watch(ctx context.Context, interval time.Duration, look func() (again bool)) error {
	timer := time.NewTimer(interval)
	defer timer.Stop()
	for ctx.Err() == nil {
		changed := s.Changed()
		if !look() {
			return nil
		}
		timer.Reset(interval)
		select {
		case <-ctx.Done():
		case <-changed:
		case <-timer.C:
		}
	}
	return ctx.Err()
}

// Notify wakes those who wait for a change. Writes call it themselves.
func (s *Store) Notify() {
	s.feed.mutex.Lock()
	defer s.feed.mutex.Unlock()
	if s.feed.next != nil {
		close(s.feed.next)
		s.feed.next = nil
	}
}

// pollChanges ends when the store is closed, or nobody waits. SQLite's data_version changes with
// the commits of other connections, and all of this process's go through the writer.
func (s *Store) pollChanges() {
	ticker := time.NewTicker(feedInterval)
	defer ticker.Stop()
	for {
		var version int64
		if s.writer.QueryRowContext(context.Background(), "PRAGMA data_version").Scan(&version) == nil && version != s.feed.version {
			s.feed.version = version
			s.Notify()
		}
		select {
		case <-s.closed:
			return
		case <-ticker.C:
		}
		s.feed.mutex.Lock()
		awaited := s.feed.next != nil
		s.feed.polling = awaited
		s.feed.mutex.Unlock()
		if !awaited {
			return
		}
	}
}
