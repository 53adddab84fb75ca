package wire

import (
	"errors"
	"io"
	"sync/atomic"
	"time"

	"ambit/internal/egress"
	"ambit/internal/llm"
	"ambit/internal/msg"
)

// watchedBody is a response's body that ends its request when the server is
// silent for too long, or sends only keep-alives. Only time inside Read counts
// after the first byte, so a slow consumer is never taken for a silent server.
type watchedBody struct {
	source    io.Reader
	timer     *time.Timer
	firstByte time.Duration
	// limit bounds each read after the first byte.
	limit time.Duration
	// keepAlive bounds waited, the time in reads since the reply last grew.
	keepAlive, waited time.Duration
	started           bool
	expired           atomic.Bool
}

func watch(limits Options, cancel func()) *watchedBody {
	body := &watchedBody{firstByte: limits.FirstByte, limit: limits.Idle, keepAlive: limits.KeepAlive}
	body.timer = time.AfterFunc(limits.FirstByte, func() {
		body.expired.Store(true)
		cancel()
	})
	return body
}

func (b *watchedBody) Read(p []byte) (int, error) {
	if b.waited > b.keepAlive {
		return 0, stalled(msg.New("provider.only_keep_alives", "the reply stalled: only keep-alives came for {time}", b.keepAlive))
	}
	if b.started {
		b.timer.Reset(b.limit)
	}
	began := time.Now()
	n, err := b.source.Read(p)
	b.waited += time.Since(began)
	if b.started = b.started || n > 0; b.started {
		b.timer.Stop()
	}
	if err == nil || errors.Is(err, io.EOF) && !b.expired.Load() {
		return n, err
	}
	return n, b.explain(err, func(err error) error {
		return &Failure{Message: "the connection broke before the reply was finished: " + egress.FailureReason(err).Text, Transient: true}
	})
}

// following returns decode, made to tell the body of each event that adds to the reply or ends it.
func (b *watchedBody) following(reply *Reply, decode func([]byte) error) func([]byte) error {
	return func(event []byte) error {
		size, stop := reply.size, reply.stop
		err := decode(event)
		if reply.size != size || reply.stop != stop {
			b.waited = 0
		}
		return err
	}
}

// explain names the limit if that is what caused err.
func (b *watchedBody) explain(err error, otherwise func(error) error) error {
	switch {
	case !b.expired.Load():
		return otherwise(err)
	case b.started:
		return stalled(msg.New("provider.idle", "the reply stalled: nothing came for {time}, the idle limit", b.limit))
	default:
		return stalled(msg.New("provider.no_first_byte", "the provider sent nothing for {time}, the first-byte limit", b.firstByte))
	}
}

func stalled(reason *msg.Message) error {
	return &llm.RetryableError{Fault: llm.FaultStalled, Reason: reason, Advice: msg.New("advice.check_server", "Check the server, then try again")}
}

// drain reads to the end, if that comes within grace.
func (b *watchedBody) drain(grace time.Duration) {
	b.timer.Reset(grace)
	_, _ = io.Copy(io.Discard, b.source) // At worst the connection is not used again.
}
