package proc

import (
	"cmp"
	"context"
	"sync"
	"time"
)

// Pauses adds up time that does not count toward a time limit, such as waiting for the user.
// The zero value is ready, and nil has no pauses. It is safe for concurrent use.
type Pauses struct {
	mutex sync.Mutex
	total time.Duration
	// began is set during a pause.
	began time.Time
	// waiting counts the calls of During that are under way.
	waiting int
}

// pauseCheck is the least time between two looks at a limit that a pause has moved.
const pauseCheck = 50 * time.Millisecond

// During calls wait as a pause. Pauses that overlap count once.
func (p *Pauses) During(wait func()) {
	p.mutex.Lock()
	p.began = cmp.Or(p.began, time.Now())
	p.waiting++
	p.mutex.Unlock()
	wait()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.waiting--
	if p.waiting == 0 {
		p.total += time.Since(p.began)
		p.began = time.Time{}
	}
}

// now reads a clock that stands still during pauses.
func (p *Pauses) now() time.Time {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return cmp.Or(p.began, time.Now()).Add(-p.total)
}

// WithTimeout is context.WithTimeout for time outside pauses. When it is up, context.Cause is context.DeadlineExceeded.
func (p *Pauses) WithTimeout(parent context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	if p == nil {
		return context.WithTimeout(parent, limit)
	}
	ctx, cancel := context.WithCancelCause(parent)
	deadline := p.now().Add(limit)
	go func() {
		for left := limit; left > 0; left = deadline.Sub(p.now()) {
			select {
			case <-time.After(max(left, pauseCheck)):
			case <-ctx.Done():
				return
			}
		}
		cancel(context.DeadlineExceeded)
	}()
	return ctx, func() { cancel(nil) }
}
