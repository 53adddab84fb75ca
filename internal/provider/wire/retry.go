package wire

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

// The bounds of retrying one request.
const (
	maxAttempts  = 6
	maxWait      = time.Minute
	maxTotalWait = 3 * time.Minute
)

// retrier paces the attempts at one request.
type retrier struct {
	client *Client
	notify func(string)
	failed int
	waited time.Duration
}

// exhaustedError is a transient failure that is not waited out.
type exhaustedError struct {
	*Failure
	advice string
}

func (e *exhaustedError) Unwrap() error { return e.Failure }

// wait returns nil when it is time for another attempt.
func (r *retrier) wait(ctx context.Context, failure *Failure) error {
	if !failure.transient() {
		return failure
	}
	r.failed++
	wait := failure.wait
	if !failure.hinted {
		wait = time.Second << (r.failed - 1)
		wait -= rand.N(wait / 4)
	}
	switch {
	case wait > maxWait:
		reset := r.client.Now().Add(wait).Format("15:04 MST on 2 January")
		return &exhaustedError{failure, fmt.Sprintf("The provider asks to wait %s: try again after %s", wait.Round(time.Second), reset)}
	case r.failed == maxAttempts || r.waited+wait > maxTotalWait:
		return &exhaustedError{failure, fmt.Sprintf("Gave up after %d attempts: try again later, or use another provider", r.failed)}
	}
	r.waited += wait
	r.notify(fmt.Sprintf("The request failed (%s). Retrying in %s, attempt %d of %d.",
		r.client.quote(failure), wait.Round(100*time.Millisecond), r.failed+1, maxAttempts))
	return r.client.Sleep(ctx, wait)
}

// retryAfter reads a response's hint of how long to wait.
func retryAfter(header http.Header, now time.Time) (time.Duration, bool) {
	const longest = 365 * 24 * time.Hour
	amount := func(name string, unit time.Duration) (time.Duration, bool) {
		n, err := strconv.ParseFloat(header.Get(name), 64)
		return time.Duration(min(n*float64(unit), float64(longest))), err == nil && n >= 0
	}
	if wait, ok := amount("Retry-After-Ms", time.Millisecond); ok {
		return wait, true
	}
	if wait, ok := amount("Retry-After", time.Second); ok {
		return wait, true
	}
	date, err := http.ParseTime(header.Get("Retry-After"))
	return max(0, date.Sub(now)), err == nil
}

func sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
