package schedule

import (
	"context"
	"time"
)

// glance is how often a wait looks at the wall clock. Timers stand still while
// the machine sleeps, and know nothing of the clock being set.
const glance = 30 * time.Second

// Clock tells wall-clock time.
type Clock interface {
	Now() time.Time
	// Wait returns at a time or when ctx ends. It may return sooner.
	Wait(ctx context.Context, until time.Time)
}

// WallClock is the machine's clock.
type WallClock struct{}

// Now implements Clock. Its times have no monotonic reading, so they compare as the wall clock does.
func (WallClock) Now() time.Time { return time.Now().Round(0) }

// Wait implements Clock.
func (c WallClock) Wait(ctx context.Context, until time.Time) {
	select {
	case <-ctx.Done():
	case <-time.After(min(until.Sub(c.Now()), glance)):
	}
}
