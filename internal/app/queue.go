package app

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"syscall"

	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/redact"
	"ambit/internal/session"
	"ambit/internal/store"
)

const maxQueued = 20

// Errors of messages.
var (
	ErrQueueFull = msg.New("app.queue_full", "{limit} messages are waiting already, which is the limit", maxQueued)
	ErrNoMessage = msg.New("app.no_message", "there is no such message")
	ErrNoRun     = msg.New("app.no_run", "no run is under way to take the message")
	// ErrDiskFull refuses a message that cannot be stored.
	ErrDiskFull = msg.New("message.disk_full", "nothing was sent, because the message cannot be saved. Check that the disk has free space")
)

// notAccepted words a failure to store a message.
func notAccepted(err error) error {
	if store.IsFull(err) || errors.Is(err, syscall.ENOSPC) {
		return ErrDiskFull
	}
	return err
}

// Delivery says what becomes of a message that is sent while a run is under way.
type Delivery string

// The values of Delivery.
const (
	// Steer adds it to the run's next step.
	Steer Delivery = "steer"
	// Queue starts a run with it once this one has finished.
	Queue Delivery = "queue"
)

// Send starts a run with a message and the conversation's settings, in the background. Its questions go to the
// subscribers. While a run is under way, the message is delivered as asked instead. Either way it is in the
// store when Send returns. A message whose ID the conversation has accepted before is not delivered again.
func (a *App) Send(ctx context.Context, record store.Conversation, message event.UserMessage, delivery Delivery) error {
	return a.change(record.ID, func(c *liveConversation) error {
		message.ID = cmp.Or(message.ID, store.NewID())
		if accepted, err := a.Store.Accepted(ctx, c.id, message.ID); accepted || err != nil {
			return err
		}
		if h := c.handle.Load(); h != nil {
			return c.enqueue(ctx, h, message, delivery)
		}
		return c.runInBackground(ctx, record, &message)
	})
}

// Enqueue is Send for a caller that starts the conversation's runs itself.
func (a *App) Enqueue(ctx context.Context, id string, message event.UserMessage, delivery Delivery) error {
	return a.change(id, func(c *liveConversation) error {
		if h := c.handle.Load(); h != nil {
			return c.enqueue(ctx, h, message, delivery)
		}
		return ErrNoRun
	})
}

// SendQueued starts a run with a message that a stop or a restart has left in the queue. The others follow when it has finished.
func (a *App) SendQueued(ctx context.Context, record store.Conversation, message string) error {
	return a.change(record.ID, func(c *liveConversation) error { return c.runQueued(ctx, record, message) })
}

// Retry is Send for a run that carries on from where the last one stopped.
func (a *App) Retry(ctx context.Context, record store.Conversation) error {
	return a.change(record.ID, func(c *liveConversation) error { return c.runInBackground(ctx, record, nil) })
}

// Stop stops a conversation's run, and the client that makes it. Queued messages stay queued.
func (a *App) Stop(id string) {
	_ = a.with(id, func(c *liveConversation) error {
		stop := func() (h *Handle) {
			if h = c.handle.Load(); h != nil {
				h.stop(session.ErrStopped)
			}
			return h
		}
		// A start can hold the mutex for long. It is needed only where one run is handing over to the next.
		if h := stop(); h == nil || h != c.handle.Load() {
			c.mutex.Lock()
			defer c.mutex.Unlock()
			stop()
		}
		return nil
	})
}

// Unqueue takes back a message that is waiting its turn.
func (a *App) Unqueue(ctx context.Context, id, message string) error {
	return a.change(id, func(c *liveConversation) error {
		c.queueRead = false
		err := a.Store.Dequeue(ctx, id, message)
		if errors.Is(err, store.ErrNotFound) {
			return ErrNoMessage
		}
		return err
	})
}

// runInBackground needs the mutex, as do the other methods in this file.
func (c *liveConversation) runInBackground(ctx context.Context, record store.Conversation, message *event.UserMessage) error {
	life, stop := context.WithCancelCause(c.app.life)
	h, err := c.take(ctx, record, Client{Approver: c.app.AskSubscribers(c.id), Stop: stop, ShowsApproval: true, RichAnswers: true})
	if err != nil {
		stop(nil)
		return err
	}
	run, err := h.start(ctx, Request{Message: message, Inherit: true})
	if err != nil {
		stop(nil)
		return errors.Join(err, h.giveUp())
	}
	go func() {
		defer stop(nil)
		run.Finish(life)
		c.report(h.Close())
	}()
	return nil
}

func (c *liveConversation) runQueued(ctx context.Context, record store.Conversation, id string) error {
	message, err := c.app.Store.QueuedMessage(ctx, c.id, id)
	if errors.Is(err, store.ErrNotFound) {
		return ErrNoMessage
	}
	if err == nil {
		err = c.runInBackground(ctx, record, &message)
	}
	c.queueRead = false
	return err
}

func (c *liveConversation) enqueue(ctx context.Context, h *Handle, message event.UserMessage, delivery Delivery) error {
	if len(c.queued()) >= maxQueued {
		return ErrQueueFull
	}
	if h.client.Goal {
		delivery = Steer // no run of the user's can follow a goal's
	}
	secrets := c.app.savedSecrets(ctx)
	masker := redact.New(h.record.MaskKey)
	masker.Add(secrets...)
	if delivery == Steer && c.runtime != nil {
		// If it misses this run, it must not start a bolder one.
		message.Mode = cmp.Or(message.Mode, string(c.runtime.conversation.Restriction()))
	}
	if err := c.app.Store.Enqueue(ctx, c.id, session.Masked(message, masker, secrets), delivery == Steer); err != nil {
		return notAccepted(err)
	}
	c.queueRead = false
	if delivery == Steer {
		h.steering = append(h.steering, message.ID)
	}
	return nil
}

// queued describes the messages that wait. One that steered a run which has ended waits like any other.
func (c *liveConversation) queued() (all []event.Queued) {
	if !c.queueRead {
		messages, err := c.app.Store.Queue(context.Background(), c.id)
		c.queue, c.queueRead = nil, err == nil
		for _, message := range messages {
			shown := event.Queued{ID: message.ID, Text: cmp.Or(message.Command, message.Text)}
			for _, attached := range message.Attachments {
				shown.Attachments = append(shown.Attachments, attached.Name)
			}
			c.queue = append(c.queue, shown)
		}
	}
	h := c.handle.Load()
	for _, shown := range c.queue {
		shown.Steers = h != nil && slices.Contains(h.steering, shown.ID)
		all = append(all, shown)
	}
	return all
}
