package app

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/session"
	"ambit/internal/store"
)

// liveConversation is what this process holds of one conversation. It is forgotten once it holds nothing.
//
// After a run the conversation stays loaded for a while, so that the next message need not
// read its whole log again. Its lock is released unless a background command runs, so other processes can take their turn.
type liveConversation struct {
	app *App
	id  string
	// users counts the calls of App.with that are under way. App.mutex guards it.
	users int
	// handle is that of the client which has the conversation, if one does. It changes under mutex.
	handle atomic.Pointer[Handle]
	// loaded says that runtime is set, or that elsewhere is.
	loaded atomic.Bool

	// publishing keeps a client's events one at a time.
	publishing sync.Mutex

	mutex sync.Mutex
	// runtime is nil while the conversation is closed.
	runtime   *toolRuntime
	idleSince time.Time
	forwards  []event.Forward
	// elsewhere says that another process has a run under way.
	elsewhere bool
	question  *pendingQuestion
	// queue describes the stored queue, if queueRead is set.
	queue     []event.Queued
	queueRead bool
}

// with runs do with the live side of a conversation.
func (a *App) with(id string, do func(*liveConversation) error) error {
	a.watching.Do(func() { a.watcher.Go(a.watch) })
	a.mutex.Lock()
	c := a.live[id]
	if c == nil {
		c = &liveConversation{app: a, id: id}
		a.live[id] = c
	}
	c.users++
	a.mutex.Unlock()
	defer func() {
		a.mutex.Lock()
		defer a.mutex.Unlock()
		if c.users--; c.users == 0 && c.handle.Load() == nil && !c.loaded.Load() {
			delete(a.live, id)
		}
	}()
	return do(c)
}

// change is with and liveConversation.change in one.
func (a *App) change(id string, do func(*liveConversation) error) error {
	return a.with(id, func(c *liveConversation) error {
		return c.change(func() error { return do(c) })
	})
}

// visit is change for the watcher. It skips a conversation whose mutex is held, so that a slow one holds up no other.
func (a *App) visit(id string, do func(*liveConversation)) {
	_ = a.with(id, func(c *liveConversation) error {
		if !c.mutex.TryLock() {
			return nil
		}
		defer c.mutex.Unlock()
		return c.apply(func() error {
			do(c)
			return nil
		})
	})
}

func (a *App) liveIDs() []string {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return slices.Collect(maps.Keys(a.live))
}

// change makes a change under the mutex, lets go of the conversation if
// nothing needs it any more, and publishes the status if that has changed.
func (c *liveConversation) change(do func() error) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	defer c.app.wakeWatcher()
	return c.apply(do)
}

// apply is change for a caller that holds the mutex.
func (c *liveConversation) apply(do func() error) error {
	err := do()
	if c.runtime != nil && c.handle.Load() == nil && !c.runtime.hasRunningCommand() {
		c.suspend()
	}
	c.loaded.Store(c.runtime != nil || c.elsewhere)
	if c.app.broker.Started() {
		if status := c.status(); !reflect.DeepEqual(status, c.app.broker.Status(c.id)) {
			c.app.broker.Announce(c.id, &status)
		}
	}
	return err
}

// suspend keeps the conversation open if its last events cannot be saved. The watcher tries again.
func (c *liveConversation) suspend() {
	if c.runtime.conversation.Suspend() != nil {
		c.idleSince = time.Now()
	} else if len(c.forwards) > 0 {
		c.runtime.sandbox.CloseForwards()
		c.forwards = nil
	}
}

func (c *liveConversation) status() event.Status {
	status := event.Status{State: event.Idle, Queued: c.queued(), Background: c.runtime.background(), Forwards: slices.Clone(c.forwards)}
	switch {
	case c.question != nil:
		status.State, status.Question = event.Waiting, c.question.question
	case c.handle.Load() != nil:
		status.State = event.Running
	case c.elsewhere:
		status.State = event.RunningElsewhere
	}
	return status
}

// publish passes an event to the subscribers, and to the client if there is one.
func (c *liveConversation) publish(e event.Event) {
	c.publishing.Lock()
	defer c.publishing.Unlock()
	c.app.broker.Publish(e)
	if h := c.handle.Load(); h != nil && h.client.Publish != nil {
		h.client.Publish(e)
	}
}

// report tells the user of a failure that no request waits for.
func (c *liveConversation) report(err error) {
	if err != nil {
		c.publish(event.Event{Conversation: c.id, Time: time.Now(), Data: event.NewNotice(msg.Of(err))})
	}
}

// take gives the conversation to a client. It and the methods below it need the mutex.
func (c *liveConversation) take(ctx context.Context, record store.Conversation, client Client) (*Handle, error) {
	if c.handle.Load() != nil {
		return nil, ErrRunning
	}
	if !client.Goal {
		if err := c.app.RefuseGoal(ctx, c.id); err != nil {
			return nil, err
		}
	}
	h := &Handle{live: c, record: record, client: client, closed: make(chan struct{})}
	var err error
	if h.chosenAtFirst, err = c.app.ChosenModes(ctx, c.id); err != nil {
		return nil, err
	}
	c.handle.Store(h) // first, since opening may already publish
	if err := c.openRuntime(ctx, record, client); err != nil {
		return nil, errors.Join(err, h.giveUp())
	}
	return h, nil
}

// openRuntime keeps the loaded conversation if opening it now would give the same.
func (c *liveConversation) openRuntime(ctx context.Context, record store.Conversation, client Client) error {
	if c.app.life.Err() != nil {
		return session.ErrClosed
	}
	config, err := c.app.toolConfig(ctx, record, client)
	if err != nil {
		return err
	}
	if rt := c.runtime; rt != nil {
		current, err := rt.conversation.Resume(ctx)
		if err != nil {
			return err
		}
		if current && !rt.stale && rt.folderConfig == config.folderConfig && client.Tools == nil && (rt.folder == nil || !rt.folder.replaced()) {
			if rt.toolConfig != config {
				rt.webOff, rt.search, rt.mcp, rt.connections = config.webOff, config.search, config.mcp, config.connections
				rt.recalls = config.recalls
				rt.conversation.RenewTools(ctx)
			}
			return nil
		}
		// Closing would lose what waits to be saved.
		if err := rt.conversation.Suspend(); err != nil {
			return notAccepted(err)
		}
		if rt.hasRunningCommand() {
			c.report(msg.New("app.commands_stopped", "The background commands were stopped, because the folder or its sandbox has changed."))
		}
		c.report(c.closeRuntime())
	}
	if c.runtime, err = c.app.openRuntime(ctx, record, config, client, c.publish); err == nil {
		c.elsewhere = false
	}
	return err
}

// unload is closeRuntime, except that events which wait to be saved are not given up: the watcher tries again.
func (c *liveConversation) unload() error {
	if rt := c.runtime; rt != nil && rt.conversation.Suspend() != nil {
		rt.stale = true
		for _, command := range rt.background() {
			_ = rt.commands.Stop(command.ID) // it fails only for an unknown id
		}
		return nil
	}
	return c.closeRuntime()
}

func (c *liveConversation) closeRuntime() error {
	rt := c.runtime
	if rt == nil {
		return nil
	}
	c.runtime, c.forwards = nil, nil
	return rt.close()
}

// release stops all that the conversation is doing, and then calls finish under the mutex. Its caller must not hold that.
func (c *liveConversation) release(cause error, finish func() error) error {
	for {
		var busy *Handle
		err := c.change(func() error {
			if h := c.handle.Load(); h != nil && (h.client.Stop != nil || h.cancelRun.Load() != nil) {
				busy = h
				h.stop(cause)
				return nil
			} else if h != nil {
				c.report(h.giveUp()) // its client cannot be told
			}
			return finish()
		})
		if busy == nil {
			return err
		}
		select {
		case <-busy.closed:
		case <-time.After(watchInterval):
		}
	}
}

// lostTrust reports whether the conversation has the tools of a folder that is no longer trusted. It needs the mutex.
func (c *liveConversation) lostTrust(ctx context.Context) bool {
	rt := c.runtime
	return rt != nil && rt.trusted && errors.Is(c.app.RequireTrust(ctx, rt.workspace), session.ErrUntrusted)
}
