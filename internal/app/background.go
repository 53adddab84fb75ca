package app

import (
	"context"
	"slices"

	"ambit/internal/event"
	"ambit/internal/msg"
)

// ErrNoCommands says that a conversation has no commands to act on.
var ErrNoCommands = msg.New("app.no_background", "this conversation has no background commands")

// withCommands runs do with a conversation's tools, if those can run commands. do may take a while.
func (a *App) withCommands(id string, do func(*toolRuntime) error) error {
	return a.with(id, func(c *liveConversation) error {
		c.mutex.Lock()
		rt := c.runtime
		c.mutex.Unlock()
		if rt == nil || rt.commands == nil {
			return ErrNoCommands
		}
		err := do(rt)
		return c.change(func() error { return err })
	})
}

// Background lists a conversation's background commands, also those that have ended while it was loaded.
func (a *App) Background(id string) (all []event.Background) {
	_ = a.withCommands(id, func(rt *toolRuntime) error {
		all = rt.background()
		return nil
	})
	return all
}

// BackgroundOutput returns the latest output of a background command.
func (a *App) BackgroundOutput(id string, command int) (output string, err error) {
	err = a.withCommands(id, func(rt *toolRuntime) (err error) {
		output, err = rt.commands.Output(command)
		return err
	})
	return output, err
}

// StopBackground ends one of a conversation's background commands.
func (a *App) StopBackground(id string, command int) error {
	return a.withCommands(id, func(rt *toolRuntime) error { return rt.commands.Stop(command) })
}

// Forward opens a port of a conversation's loopback to the user's browser.
func (a *App) Forward(ctx context.Context, id string, port int) (event.Forward, error) {
	forward := event.Forward{Port: port}
	err := a.change(id, func(c *liveConversation) (err error) {
		if c.runtime == nil || c.runtime.sandbox == nil || c.idle() {
			return ErrNoCommands
		}
		forward.URL, err = c.runtime.sandbox.Forward(ctx, port)
		if err == nil && !slices.Contains(c.forwards, forward) {
			c.forwards = append(c.forwards, forward)
		}
		return err
	})
	return forward, err
}
