package session

import (
	"context"
	"errors"

	"ambit/internal/event"
	"ambit/internal/store"
)

// ErrStopped is the cause with which a watcher's stop ends the context of led work.
var ErrStopped = errors.New("the user stopped it")

// Seat joins the runs of a led conversation to a Hub's watchers.
type Seat struct {
	Publish  func(event.Event)
	Approver Approver
	Pilot    Pilot
}

// Lead takes a conversation for a caller that opens it and makes its runs
// itself. Meanwhile watchers see it as running, and can answer, steer and stop it.
func (h *Hub) Lead(ctx context.Context, record store.Conversation, work func(context.Context, Seat) error) error {
	d := h.desk(record.ID)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(h.life, func() { cancel(ErrClosed) })()
	done := make(chan struct{})
	defer close(done)
	err := d.change(func() error {
		if d.cancel != nil {
			return ErrRunning
		}
		d.report(d.close())
		if err := errors.Join(h.life.Err(), h.broker.poll(ctx)); err != nil {
			return err
		}
		d.record, d.cancel, d.done, d.elsewhere = record, func() { cancel(ErrStopped) }, done, false
		return nil
	})
	if err != nil {
		return err
	}
	defer func() { d.report(d.change(func() error { return d.finished(false) })) }()
	return work(ctx, Seat{Publish: h.broker.publish, Approver: d, Pilot: d})
}
