package app

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"time"

	"ambit/internal/event"
	"ambit/internal/session"
	"ambit/internal/store"
)

const (
	// watchInterval is how soon the App notices what the store does not show: a process that died, or a background command that ended.
	watchInterval = 200 * time.Millisecond
	// idleWatchInterval replaces it while no conversation is loaded or running.
	idleWatchInterval = time.Second
	// At most maxIdle conversations stay loaded after their last run, each for idleLife.
	maxIdle  = 4
	idleLife = 10 * time.Minute
)

// ServeWorkbench makes this the process that shows all conversations, and that can run a model in a browser tab.
func (a *App) ServeWorkbench(ctx context.Context) error {
	a.workbench.Store(true)
	return a.startBroker(ctx)
}

// startBroker begins to follow what happens in every conversation, and brings their statuses up to date.
func (a *App) startBroker(ctx context.Context) error {
	first := !a.broker.Started()
	if err := a.broker.Poll(ctx); err != nil {
		return err
	}
	a.watching.Do(func() { a.watcher.Go(a.watch) })
	a.wakeWatcher()
	a.refresh()
	if first {
		return a.RefreshQueues(ctx)
	}
	return nil
}

// RefreshQueues puts the stored queues in the conversations' statuses, such as after an import.
func (a *App) RefreshQueues(ctx context.Context) error {
	ids, err := a.Store.ConversationsWithQueue(ctx)
	for _, id := range ids {
		_ = a.change(id, func(c *liveConversation) error {
			c.queueRead = false
			return nil
		})
	}
	return err
}

// Subscribe follows all conversations, in all processes, as session.Broker describes.
func (a *App) Subscribe(ctx context.Context, after int64) iter.Seq2[event.Event, error] {
	_ = a.startBroker(ctx) // the subscription reports a failure
	return a.broker.Subscribe(ctx, after)
}

// Status says what is going on in a conversation. It is for the process that serves the workbench.
func (a *App) Status(id string) event.Status { return a.broker.Status(id) }

// Announce tells the subscribers to read something again.
func (a *App) Announce(topic event.Topic) { a.broker.Announce("", &event.Changed{Topic: topic}) }

// StopRuns stops every run, each of which records that it was interrupted, and then ends the subscriptions. No run starts after it.
func (a *App) StopRuns() error {
	a.end(session.ErrClosed)
	a.watching.Do(func() {})
	a.watcher.Wait()
	var err error
	for _, id := range a.liveIDs() {
		err = errors.Join(err, a.with(id, func(c *liveConversation) error { return c.release(session.ErrClosed, c.closeRuntime) }))
	}
	a.broker.Close()
	return err
}

// watch notices what other processes do, and what ends without an event.
func (a *App) watch() {
	for {
		changed := a.Store.Changed() // before the poll, so that no change falls between the two
		if a.broker.Started() {
			_ = a.broker.Poll(a.life) // the next round tries again
		}
		a.refresh()
		a.unloadIdle()
		if a.atRest() {
			a.Store.Notify() // those who still wait say so again, so the store stops polling if nobody does
			select {
			case <-a.life.Done():
				return
			case <-a.used:
				continue
			}
		}
		interval := watchInterval
		if len(a.liveIDs())+len(a.broker.Unfinished()) == 0 {
			interval = idleWatchInterval
		}
		select {
		case <-a.life.Done():
			return
		case <-time.After(interval):
		case <-changed:
		}
	}
}

// atRest reports that there is nothing to watch: no subscriber, and only conversations whose client waits for the user.
func (a *App) atRest() bool {
	ids, resting := a.liveIDs(), 0
	for _, id := range ids {
		a.visit(id, func(c *liveConversation) {
			if h := c.handle.Load(); h != nil && h.client.Stop == nil && h.cancelRun.Load() == nil && c.runtime != nil && !c.runtime.hasRunningCommand() {
				resting++
			}
		})
	}
	return !a.broker.Started() && resting > 0 && resting == len(ids)
}

// wakeWatcher ends a rest.
func (a *App) wakeWatcher() {
	select {
	case a.used <- struct{}{}:
	default:
	}
}

// refresh brings up to date the conversations that have something going on.
func (a *App) refresh() {
	unfinished := a.broker.Unfinished()
	for _, id := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.liveIDs(), unfinished)))) {
		a.visit(id, func(c *liveConversation) {
			c.report(c.enforceTrust(a.life))
			c.report(c.recoverRun(slices.Contains(unfinished, id)))
		})
	}
}

// enforceTrust stops the run in a folder whose trust has been revoked, and then its background commands.
func (c *liveConversation) enforceTrust(ctx context.Context) error {
	if !c.lostTrust(ctx) {
		return nil
	}
	if h := c.handle.Load(); h != nil {
		h.stop(session.ErrUntrusted)
		if h.client.Tools != nil || h.cancelRun.Load() != nil {
			return nil // the tools are still in use
		}
		if h.client.Stop == nil && !c.runtime.stale {
			c.report(UntrustedError{h.record.Workspace})
		}
	}
	return c.unload()
}

// recoverRun notes a run that another process has under way, and closes one whose process has died.
func (c *liveConversation) recoverRun(unfinished bool) error {
	a := c.app
	if c.handle.Load() != nil || c.runtime != nil && !c.runtime.conversation.Suspended() {
		return nil
	}
	c.elsewhere = unfinished && a.Store.ConversationLocked(c.id)
	if c.elsewhere || !unfinished || !a.workbench.Load() {
		return nil
	}
	record, err := a.Store.ConversationByID(a.life, c.id)
	if err == nil {
		err = c.openRuntime(a.life, record, Client{})
	}
	if err == nil {
		return c.closeRuntime()
	}
	if errors.Is(err, store.ErrBusy) || a.life.Err() != nil {
		return nil //nolint:nilerr // another process recovers it, or the next start does
	}
	a.broker.Forget(c.id)
	return ignoreNotFound(err)
}

// unloadIdle closes the conversations that have been idle for too long, or are too many.
func (a *App) unloadIdle() {
	idleSince := map[string]time.Time{}
	for _, id := range a.liveIDs() {
		a.visit(id, func(c *liveConversation) {
			if c.idle() {
				idleSince[id] = c.idleSince
			}
		})
	}
	newestFirst := slices.SortedFunc(maps.Keys(idleSince), func(x, y string) int { return idleSince[y].Compare(idleSince[x]) })
	for i, id := range newestFirst {
		if i < maxIdle && time.Since(idleSince[id]) < idleLife {
			continue
		}
		a.visit(id, func(c *liveConversation) {
			if c.idle() {
				c.report(c.closeRuntime())
			}
		})
	}
}

func (c *liveConversation) idle() bool {
	return c.handle.Load() == nil && c.runtime != nil && c.runtime.conversation.Suspended()
}
