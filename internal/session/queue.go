package session

import (
	"cmp"
	"fmt"
	"slices"

	"ambit/internal/event"
	"ambit/internal/policy"
	"ambit/internal/store"
)

const maxQueued = 20

// ErrQueueFull refuses a message beyond those that may wait.
var ErrQueueFull = fmt.Errorf("%d messages are waiting already, which is the limit", maxQueued)

// Delivery says what becomes of a message that is sent while a run is under way.
type Delivery string

// The values of Delivery.
const (
	// Steer adds it to the run's next step.
	Steer Delivery = "steer"
	// Queue starts a run with it once this one has finished.
	Queue Delivery = "queue"
)

type queued struct {
	event.Queued
	message event.UserMessage
}

func (d *desk) enqueue(message event.UserMessage, delivery Delivery) error {
	if len(d.queue) >= maxQueued {
		return ErrQueueFull
	}
	shown := event.Queued{ID: store.NewID(), Text: cmp.Or(message.Command, message.Text), Steers: delivery == Steer}
	d.queue = append(d.queue, queued{shown, message})
	return nil
}

func (d *desk) unqueue(id string) error {
	return d.change(func() error {
		i := slices.IndexFunc(d.queue, func(waiting queued) bool { return waiting.ID == id })
		if i < 0 {
			return ErrNoMessage
		}
		d.queue = slices.Delete(d.queue, i, i+1)
		return nil
	})
}

// Steering implements Pilot.
func (d *desk) Steering() (messages []event.UserMessage) {
	d.report(d.change(func() error {
		d.queue = slices.DeleteFunc(d.queue, func(waiting queued) bool {
			if waiting.Steers {
				messages = append(messages, waiting.message)
			}
			return waiting.Steers
		})
		return nil
	}))
	return messages
}

// Modes implements Pilot.
func (d *desk) Modes() (policy.Mode, policy.Approval) {
	settings := d.settings.Load()
	return settings.Mode, settings.Approval
}
