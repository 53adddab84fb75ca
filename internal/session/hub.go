package session

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"sync"
	"time"

	"ambit/internal/event"
	"ambit/internal/policy"
	"ambit/internal/store"
)

// pollInterval is how often a watched Hub looks for what other processes have done.
const pollInterval = 200 * time.Millisecond

// Errors of a Hub's conversations.
var (
	ErrRunning    = errors.New("a run is under way; stop it first")
	ErrNoQuestion = errors.New("that question is no longer waiting")
	ErrNoMessage  = errors.New("there is no such message")
	ErrNoCommands = errors.New("this conversation has no background commands")
)

// Settings are the user's choices for a conversation. An empty one means the default.
type Settings struct {
	event.ModelChoice
	Mode     policy.Mode
	Approval policy.Approval
}

// Bench is an open conversation with all that it works with.
type Bench interface {
	Conversation() *Conversation
	// Setup prepares a run with a model, and with the default modes.
	Setup(context.Context, event.ModelChoice) (Setup, error)
	// Stale reports whether opening it now would give it other tools.
	Stale(context.Context) bool
	Background() []event.Background
	BackgroundOutput(command int) (string, error)
	StopBackground(command int) error
	Forward(ctx context.Context, port int) (url string, err error)
	Close() error
}

// Opener opens a conversation with config, to which it adds Equip.
type Opener func(ctx context.Context, config Config) (Bench, error)

// Hub runs many conversations at once for any number of watchers. Runs belong
// to it, not to the request that began them. A conversation stays open only
// while it has a run or a background command, so other processes can take their turn.
type Hub struct {
	store  *store.Store
	open   Opener
	broker *broker
	// life ends with Close, and all runs with it.
	life    context.Context
	end     context.CancelFunc
	watcher sync.WaitGroup

	mutex sync.Mutex
	desks map[string]*desk
}

// NewHub returns a Hub, which must be closed.
func NewHub(records *store.Store, open Opener) *Hub {
	h := &Hub{store: records, open: open, broker: newBroker(records), desks: map[string]*desk{}}
	h.life, h.end = context.WithCancel(context.Background())
	h.watcher.Go(h.watch)
	return h
}

// Close stops every run, each of which records that it was interrupted, and then ends the subscriptions.
func (h *Hub) Close() error {
	h.end()
	h.watcher.Wait()
	var err error
	for _, d := range h.all() {
		err = errors.Join(err, d.release())
	}
	h.broker.close()
	return err
}

func (h *Hub) desk(id string) *desk {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.desks[id] == nil {
		h.desks[id] = newDesk(h, id)
	}
	return h.desks[id]
}

func (h *Hub) all() []*desk {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return slices.Collect(maps.Values(h.desks))
}

// watch notices what announces itself in no other way: other processes' events, their deaths, and background commands ending.
func (h *Hub) watch() {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-h.life.Done():
			return
		case <-ticker.C:
		}
		if h.broker.watched() {
			_ = h.broker.poll(h.life) // the next tick tries again
		}
		h.settle()
	}
}

func (h *Hub) settle() {
	for id, unfinished := range h.broker.unsettled() {
		h.desk(id).settle(unfinished)
	}
}

// Subscribe yields the stored events after a sequence number (none if that is
// negative), then a snapshot of all that is going on, closed by a Changed event
// on the topic "live", and then each event as it happens. It ends with an error:
// ErrBehind for a reader that does not keep up, which never slows a run.
func (h *Hub) Subscribe(ctx context.Context, after int64) iter.Seq2[event.Event, error] {
	if h.broker.poll(ctx) == nil { // else the subscription reports it
		h.settle()
	}
	return h.broker.subscribe(ctx, after)
}

// Announce publishes an event that is not stored.
func (h *Hub) Announce(conversation string, data event.Payload) {
	h.broker.announce(conversation, data)
}

// Status says what is going on in a conversation.
func (h *Hub) Status(id string) event.Status { return h.broker.status(id) }

// Send starts a run with a message, and returns once it has started. While a
// run is under way, the message is delivered as asked instead.
func (h *Hub) Send(ctx context.Context, record store.Conversation, settings Settings, message event.UserMessage, delivery Delivery) error {
	return h.desk(record.ID).send(ctx, record, settings, &message, delivery)
}

// Retry starts a run that carries on from where the last one stopped.
func (h *Hub) Retry(ctx context.Context, record store.Conversation, settings Settings) error {
	return h.desk(record.ID).send(ctx, record, settings, nil, Queue)
}

// Adjust changes the modes from a conversation's next action, and its model from the next run.
func (h *Hub) Adjust(id string, settings Settings) { h.desk(id).settings.Store(&settings) }

// Stop stops a conversation's run. Queued messages stay queued.
func (h *Hub) Stop(id string) { h.desk(id).stop() }

// Unqueue removes a message that is waiting its turn.
func (h *Hub) Unqueue(id, message string) error { return h.desk(id).unqueue(message) }

// Answer answers the waiting question whose first call is call. Each question takes one answer.
func (h *Hub) Answer(id, call string, answer Answer) error { return h.desk(id).answer(call, answer) }

// Rewind takes the user's message with that sequence number, and all after it, out of a conversation.
func (h *Hub) Rewind(ctx context.Context, record store.Conversation, seq int64) error {
	for e, err := range h.store.Events(ctx, store.Filter{Conversation: record.ID, After: seq - 1}) {
		if err != nil {
			return err
		}
		if _, ok := e.Data.(*event.UserMessage); !ok || e.Seq != seq {
			break
		}
		return h.desk(record.ID).rewind(ctx, record, seq)
	}
	return ErrNoMessage
}

// Release stops all that a conversation is doing, drops its queue and closes it.
func (h *Hub) Release(id string) error { return h.desk(id).release() }

// ReleaseWorkspace releases every conversation that works in dir.
func (h *Hub) ReleaseWorkspace(dir string) error {
	var err error
	for _, d := range h.all() {
		if d.worksIn(dir) {
			err = errors.Join(err, d.release())
		}
	}
	return err
}

// StopBackground ends one of a conversation's background commands.
func (h *Hub) StopBackground(id string, command int) error {
	return h.desk(id).stopBackground(command)
}

// BackgroundOutput returns the latest output of a background command.
func (h *Hub) BackgroundOutput(id string, command int) (string, error) {
	return h.desk(id).backgroundOutput(command)
}

// Forward opens a port of a conversation's loopback to the user's browser.
func (h *Hub) Forward(ctx context.Context, id string, port int) (event.Forward, error) {
	return h.desk(id).forward(ctx, port)
}
