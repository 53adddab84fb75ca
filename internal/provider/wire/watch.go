package wire

import (
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"ambit/internal/egress"
)

// watchedBody is a response's body that ends its request when the server is
// silent for too long. After the first byte the timer runs only inside Read, so
// a slow consumer is never taken for a silent server.
type watchedBody struct {
	source    io.Reader
	timer     *time.Timer
	firstByte time.Duration
	// limit bounds each read after the first byte.
	limit   time.Duration
	started bool
	expired atomic.Bool
}

func watch(firstByte, idle time.Duration, cancel func()) *watchedBody {
	body := &watchedBody{firstByte: firstByte, limit: idle}
	body.timer = time.AfterFunc(firstByte, func() {
		body.expired.Store(true)
		cancel()
	})
	return body
}

func (b *watchedBody) Read(p []byte) (int, error) {
	if b.started {
		b.timer.Reset(b.limit)
	}
	n, err := b.source.Read(p)
	if b.started = b.started || n > 0; b.started {
		b.timer.Stop()
	}
	if err == nil || errors.Is(err, io.EOF) && !b.expired.Load() {
		return n, err
	}
	return n, b.explain(err, func(err error) error {
		return &Failure{Message: "the connection broke before the reply was finished: " + egress.Cause(err), Transient: true}
	})
}

// explain names the limit if that is what caused err.
func (b *watchedBody) explain(err error, otherwise func(error) error) error {
	switch {
	case !b.expired.Load():
		return otherwise(err)
	case b.started:
		return fmt.Errorf("the reply stalled: nothing came for %s, the idle limit. Check the server, then try again", b.limit)
	default:
		return fmt.Errorf("the provider sent nothing for %s, the first-byte limit. Check the server, then try again", b.firstByte)
	}
}

// drain reads to the end, if that comes within grace.
func (b *watchedBody) drain(grace time.Duration) {
	b.timer.Reset(grace)
	_, _ = io.Copy(io.Discard, b.source) // At worst the connection is not used again.
}
