package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"ambit/internal/app"
	"ambit/internal/event"
	"ambit/internal/prompt"
	"ambit/internal/terminal"
)

// heldID stands for the id of an input that waits in memory.
const heldID = "held"

// hold keeps an input until the command that is under way has ended.
func (c *chat) hold(in terminal.Input) {
	if in.Kind != terminal.Withdraw {
		c.waiting = append(c.waiting, in)
		c.cli.ui.Queued(event.Queued{ID: heldID, Text: in.Typed})
	} else if last := len(c.waiting) - 1; last >= 0 {
		c.giveBack(c.waiting[last])
		c.waiting = c.waiting[:last]
		c.listHeld()
	}
}

func (c *chat) giveBackHeld() {
	for _, in := range slices.Backward(c.waiting) {
		c.giveBack(in)
	}
	c.waiting = nil
	c.listHeld()
}

// takesMessages is called by the work of while, once a conversation is stored and has a run under way.
func (c *chat) takesMessages(id string) {
	if c.cli.ui != nil {
		c.started <- id
	}
}

func (c *chat) listHeld() {
	if ui := c.cli.ui; ui != nil {
		ui.Unqueued(heldID)
		for _, in := range c.waiting {
			ui.Queued(event.Queued{ID: heldID, Text: in.Typed})
		}
	}
}

// enqueue stores a message for the run under way, or for after it.
func (c *chat) enqueue(ctx context.Context, in terminal.Input) error {
	message, err := c.compose(ctx, in)
	delivery := app.Steer
	if _, compacts := prompt.CompactCommand(message.Text); compacts || in.Later || message.Command != "" {
		delivery = app.Queue
	}
	if err == nil {
		c.cli.ui.Queued(event.Queued{ID: message.ID, Text: in.Typed, Steers: delivery == app.Steer})
		if err = c.cli.Enqueue(ctx, *c.running, message, delivery); err != nil {
			c.cli.ui.Unqueued(message.ID)
		}
	}
	if err != nil {
		c.giveBack(in)
		return err
	}
	c.typed[message.ID], c.attachments = queuedInput{in, c.attachments}, nil
	return nil
}

// withdraw takes the last few messages that wait back into the composer.
func (c *chat) withdraw(ctx context.Context, conversation string, count int) error {
	queue, err := c.cli.Store.Queue(ctx, conversation)
	for _, message := range slices.Backward(queue[max(len(queue)-count, 0):]) {
		if failed := c.cli.Unqueue(ctx, conversation, message.ID); failed == nil {
			c.takeBack(message)
		} else if !errors.Is(failed, app.ErrNoMessage) { // else the run has just taken it
			return failed
		}
	}
	return err
}

// takeBack puts a message that is stored no more into the composer.
func (c *chat) takeBack(message event.UserMessage) {
	queued, known := c.typed[message.ID]
	if !known {
		queued = queuedInput{Input: terminal.Input{Text: cmp.Or(message.Command, message.Text)}}
		if message.Command == "" { // a command makes its own again, and so does a mention
			queued.attachments = slices.DeleteFunc(message.Attachments, func(a event.Attachment) bool { return strings.Contains(message.Text, terminal.Mention(a.Name)) })
		}
	}
	delete(c.typed, message.ID)
	c.attachments = append(queued.attachments, c.attachments...)
	if ui := c.cli.ui; ui != nil {
		ui.Unqueued(message.ID)
		ui.GiveBack(queued.Input)
	} else {
		c.cli.err.Line("> " + queued.Text)
	}
}
