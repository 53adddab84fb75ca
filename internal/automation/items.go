package automation

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"ambit/internal/connect"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/store"
)

// poll gives each new item a run, or else a place in an entry of the history. Each step claims its
// items and marks them as seen at once, and only the last moves on, so a crash loses and repeats nothing.
// Nor does a full queue: the items that do not fit stay with the service until the next poll.
func (s *Service) poll(ctx context.Context, a record, now time.Time) error {
	c := readCursor(a.StoredAutomation)
	last := later(a.ActiveSince, c.Checked)
	since := later(a.ActiveSince, last.Add(min(now.Sub(last), 0)-indexLag)) // the clock may have been set back
	listed, err := s.list(ctx, a, since)
	if err == nil && !c.Checked.IsZero() && c.Checked.Before(a.ActiveSince) {
		err = s.reportPause(ctx, a, c, listed)
	}
	if err != nil {
		return err
	}
	err = s.fireItems(ctx, a, c.unseen(listed, since), len(listed))
	full := errors.Is(err, ErrFull)
	if err != nil && !full {
		return err
	}
	return s.Store.UpdateAutomation(ctx, a.ID, func(stored *store.StoredAutomation) error {
		return a.moveCursor(stored, func(c *cursor) error {
			if c.Tried, c.Trouble = now, nil; full {
				return nil
			}
			c.Checked = now
			// What is still listed stays, whatever the service's clock says.
			maps.DeleteFunc(c.Seen, func(key string, at int64) bool {
				return at < since.Add(-indexLag).Unix() && !slices.ContainsFunc(listed, func(item connect.Item) bool { return item.Key == key })
			})
			return nil
		})
	})
}

func (s *Service) list(ctx context.Context, a record, since time.Time) ([]connect.Item, error) {
	return s.App.Connections().Poll(ctx, a.Trigger.Connection.Trigger, a.Trigger.Connection.Query, since)
}

// reportPause makes an entry for the items that came while the user had paused the automation. fresh are those since.
func (s *Service) reportPause(ctx context.Context, a record, c cursor, fresh []connect.Item) error {
	listed, err := s.list(ctx, a, c.Checked)
	items := slices.DeleteFunc(c.unseen(listed, c.Checked), func(item connect.Item) bool {
		if item.Time.IsZero() {
			return slices.ContainsFunc(fresh, func(other connect.Item) bool { return other.Key == item.Key })
		}
		return !item.Time.Before(a.ActiveSince.Truncate(time.Second))
	})
	if err != nil || len(items) == 0 {
		return err
	}
	return s.claimItems(ctx, a, occurrence{missed: missed(codePaused, ErrPaused)}, items...)
}

// unseen returns the new items, the oldest first. Those without a time are taken to be listed newest first.
func (c cursor) unseen(listed []connect.Item, since time.Time) (items []connect.Item) {
	seen := maps.Clone(c.Seen)
	for _, item := range slices.Backward(listed) {
		// Some services count whole seconds.
		if _, known := seen[item.Key]; !known && (item.Time.IsZero() || !item.Time.Before(since.Truncate(time.Second))) {
			seen[item.Key], items = 0, append(items, item)
		}
	}
	slices.SortStableFunc(items, func(a, b connect.Item) int { return a.Time.Compare(b.Time) })
	return items
}

// fireItems queues a run for each new item of a listing. If that is full and all new, older ones may be beyond it.
func (s *Service) fireItems(ctx context.Context, a record, items []connect.Item, listed int) error {
	if len(items) >= connect.MaxItems && len(items) == listed {
		open, err := s.runs(ctx, a.ID, store.RunQueued, store.RunRunning, store.RunParked)
		if err == nil && len(open) < maxOpen { // else each poll would say so again
			reason := msg.New("automation.backlog", "a poll finds only the newest {count} items, so any older ones since the last poll were not run", listed)
			err = s.claimItems(ctx, a, occurrence{key: "before " + items[0].Key, missed: missed(codeBacklog, reason)})
		}
		if err != nil {
			return err
		}
	}
	for _, item := range items {
		text, err := item.Load(ctx)
		o := occurrence{key: "item " + item.Key, payload: []event.Attachment{{Name: a.Trigger.Connection.Trigger, Text: text}}}
		// One that the service will never give must not hold up the others.
		if failure, answered := errors.AsType[*connect.Failure](err); answered && !failure.Transient && failure.Wait == 0 {
			o.missed = missed(codeUnreadable, msg.New("automation.item_unreadable", "an item could not be read: {cause}", err))
		} else if err != nil {
			return err
		}
		if err := s.claimItems(ctx, a, o, item); err != nil {
			return err
		}
	}
	return nil
}

// claimItems fires the occurrence that stands for some items, unless somebody has dealt with one of them.
func (s *Service) claimItems(ctx context.Context, a record, o occurrence, items ...connect.Item) error {
	see := func(c *cursor) error {
		for _, item := range items {
			if _, known := c.Seen[item.Key]; known {
				return errAlreadyClaimed
			}
			c.Seen[item.Key] = later(s.Now(), item.Time).Unix()
		}
		return nil
	}
	o.count = len(items)
	o.advance = func(now *store.StoredAutomation, _ *store.AutomationRun, _ store.RunLoad) error {
		return a.moveCursor(now, see)
	}
	_, err := s.fire(ctx, a, Connection, o)
	if errors.Is(err, store.ErrClaimed) { // before the clock was set back, or the trigger armed again
		return s.Store.UpdateAutomation(ctx, a.ID, func(now *store.StoredAutomation) error { return a.moveCursor(now, see) })
	}
	return err
}
