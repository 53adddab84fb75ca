package session

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"ambit/internal/event"
	"ambit/internal/store"
)

// desk is a Hub's side of one conversation: it opens and closes it, and runs it.
type desk struct {
	hub      *Hub
	id       string
	settings atomic.Pointer[Settings]

	mutex  sync.Mutex
	record store.Conversation
	// bench is nil while the conversation is closed.
	bench    Bench
	forwards []event.Forward
	// background outlasts the bench, as then does each command's last output, so
	// that the user can still see why one ended.
	background []event.Background
	outputs    map[int]string
	// While a run is under way, cancel stops it and done is closed at its end.
	cancel    context.CancelFunc
	done      chan struct{}
	elsewhere bool
	queue     []queued
	asking    *asking
}

func newDesk(hub *Hub, id string) *desk {
	d := &desk{hub: hub, id: id}
	d.settings.Store(&Settings{})
	return d
}

// change makes a change under the lock, closes the conversation if nothing
// needs it any more, and publishes the status if that has changed.
func (d *desk) change(do func() error) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	err := do()
	status := event.Status{State: event.Idle}
	if d.bench != nil && len(d.bench.Background()) > 0 {
		d.background, d.outputs = d.bench.Background(), nil
	}
	switch {
	case d.asking != nil:
		status.State, status.Question = event.Waiting, d.asking.question
	case d.cancel != nil:
		status.State = event.Running
	case d.elsewhere:
		status.State = event.RunningElsewhere
	case !slices.ContainsFunc(d.background, func(command event.Background) bool { return command.Running }):
		d.report(d.close())
	}
	for _, waiting := range d.queue {
		status.Queued = append(status.Queued, waiting.Queued)
	}
	status.Background, status.Forwards = d.background, slices.Clone(d.forwards)
	if !reflect.DeepEqual(status, d.hub.broker.status(d.id)) {
		d.hub.broker.announce(d.id, &status)
	}
	return err
}

// report tells the user of a failure that no request waits for.
func (d *desk) report(err error) {
	if err != nil {
		d.hub.broker.announce(d.id, &event.Notice{Text: err.Error()})
	}
}

func (d *desk) open(ctx context.Context, record store.Conversation) error {
	if d.hub.life.Err() != nil {
		return ErrClosed
	}
	if d.bench != nil && d.bench.Stale(ctx) {
		d.report(d.close())
	}
	if d.record = record; d.bench != nil {
		return nil
	}
	if err := d.hub.broker.poll(ctx); err != nil {
		return err
	}
	bench, err := d.hub.open(ctx, Config{Store: d.hub.store, Record: record, Publish: d.hub.broker.publish, Approver: d})
	if err == nil {
		d.bench, d.elsewhere = bench, false
	}
	return err
}

func (d *desk) close() error {
	if d.bench == nil {
		return nil
	}
	bench := d.bench
	d.bench, d.forwards = nil, nil
	err := bench.Close()
	if ended := bench.Background(); len(ended) > 0 {
		d.background, d.outputs = ended, map[int]string{}
		for _, command := range ended {
			d.outputs[command.ID], _ = bench.BackgroundOutput(command.ID) // it fails only for an unknown id
		}
	}
	return err
}

func (d *desk) send(ctx context.Context, record store.Conversation, settings Settings, message *event.UserMessage, delivery Delivery) error {
	return d.change(func() error {
		d.settings.Store(&settings)
		switch {
		case d.cancel == nil:
			return d.start(ctx, record, message)
		case message == nil:
			return ErrRunning
		}
		return d.enqueue(*message, delivery)
	})
}

func (d *desk) start(ctx context.Context, record store.Conversation, message *event.UserMessage) error {
	if err := d.open(ctx, record); err != nil {
		return err
	}
	setup, err := d.bench.Setup(ctx, d.settings.Load().ModelChoice)
	if err != nil {
		return err
	}
	setup.Pilot = d
	life, cancel := context.WithCancel(d.hub.life)
	work, done := d.bench.Conversation().Start(life, message, setup), make(chan struct{})
	d.cancel, d.done = cancel, done
	go func() {
		defer close(done)
		defer cancel()
		end := work(life)
		d.report(d.change(func() error { return d.finished(end.Outcome == event.Finished && life.Err() == nil) }))
	}()
	return nil
}

// finished goes on to the next queued message, unless the run went wrong or was stopped.
func (d *desk) finished(well bool) error {
	d.cancel, d.done = nil, nil
	for i := range d.queue {
		d.queue[i].Steers = false
	}
	if !well || len(d.queue) == 0 {
		return nil
	}
	// The run has stored the conversation, if it was new.
	record, err := d.hub.store.Conversation(d.hub.life, d.id)
	if err == nil {
		err = d.start(d.hub.life, record, &d.queue[0].message)
	}
	if err == nil {
		d.queue = d.queue[1:]
	}
	return err
}

// stop returns a channel that is closed once the run has ended, or nil if there is none.
func (d *desk) stop() <-chan struct{} {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.cancel != nil {
		d.cancel()
	}
	return d.done
}

func (d *desk) release() error {
	for {
		if done := d.stop(); done != nil {
			<-done
		}
		err := d.change(func() error {
			if d.cancel != nil {
				return ErrRunning // another message got in first
			}
			err := d.close()
			d.queue, d.background, d.outputs = nil, nil, nil
			return err
		})
		if !errors.Is(err, ErrRunning) {
			return err
		}
	}
}

func (d *desk) rewind(ctx context.Context, record store.Conversation, seq int64) error {
	return d.change(func() error {
		if d.cancel != nil {
			return ErrRunning
		}
		if err := d.open(ctx, record); err != nil {
			return err
		}
		d.bench.Conversation().log.record(&event.Rewound{To: seq})
		// The transcript, and what the tools think the model has seen, are made anew on opening.
		return d.close()
	})
}

// settle brings the status up to date, and closes a run whose process has died.
func (d *desk) settle(unfinished bool) {
	d.report(d.change(func() error {
		if d.bench != nil || d.cancel != nil {
			return nil
		}
		if d.elsewhere = unfinished && d.hub.store.ConversationLocked(d.id); d.elsewhere || !unfinished {
			return nil
		}
		record, err := d.hub.store.Conversation(d.hub.life, d.id)
		if err == nil {
			err = d.open(d.hub.life, record)
		}
		if errors.Is(err, store.ErrBusy) || errors.Is(err, context.Canceled) || errors.Is(err, ErrClosed) {
			return nil
		}
		if d.hub.broker.forget(d.id); errors.Is(err, store.ErrNotFound) {
			return nil
		}
		return err
	}))
}

func (d *desk) worksIn(dir string) bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.record.Workspace == dir
}
