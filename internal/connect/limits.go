package connect

import (
	"context"
	"sync"
	"time"

	"ambit/internal/msg"
)

// limits remembers until when each rate limit is spent, so that no call of this process presses on it.
// They go by a connection's revision: another account, or another RPC service, has limits of its own.
type limits struct {
	mu    sync.Mutex
	until map[[2]string]time.Time
}

func (l *limits) block(revision, limit string, until time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.until == nil {
		l.until = map[[2]string]time.Time{}
	}
	if key := [2]string{revision, limit}; until.After(l.until[key]) {
		l.until[key] = until
	}
}

func (l *limits) blockedFor(revision, limit string) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.until[[2]string{revision, limit}]
}

// waitForRateLimit waits for a rate limit and adds that to waited, unless the sum would pass maxWait.
func (c *Client) waitForRateLimit(ctx context.Context, limit string, waited *time.Duration) error {
	wait := c.manager.limits.blockedFor(c.Revision, limit).Sub(c.Now())
	if wait <= 0 {
		return nil
	}
	rounded := max(wait.Round(time.Second), time.Second)
	if *waited += wait; *waited > maxWait {
		text := msg.New("connect.rate_limited", "its rate limit is reached, so nothing was done. Try again in {time}", rounded)
		return msg.New("error.about", "{name}: {cause}", c.service.Title, &Failure{Reason: text, Wait: wait})
	}
	if c.notice != nil && wait > 3*time.Second {
		c.notice(msg.New("connect.waiting", "Waiting {time} for the rate limit of {service}.", rounded, c.service.Title))
	}
	return c.Sleep(ctx, wait)
}
