package automation

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"ambit/internal/automation/notify"
	"ambit/internal/connect"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/store"
)

// maxBacklog is how many runs a poll starts after a gap in the polls.
const maxBacklog = 5

// poll gives each new item a run, or else a place in an entry of the history. Each step claims its
// items and marks them as seen at once, and only the last moves on, so a crash loses and repeats nothing.
func (s *Service) poll(ctx context.Context, a record, now time.Time) error {
	c := readCursor(a.StoredAutomation)
	last := later(a.ActiveSince, c.Checked)
	since := later(a.ActiveSince, last.Add(min(now.Sub(last), 0)-indexLag)) // the clock may have been set back
	listed, err := s.App.Connections().Poll(ctx, a.Trigger.Connection.Trigger, a.Trigger.Connection.Query, since)
	if err != nil {
		return err
	}
	open, err := s.runs(ctx, a.ID, store.RunQueued, store.RunRunning, store.RunParked)
	if err != nil {
		return err
	}
	room, items := max(maxWaiting-len(open), 0), c.unseen(listed, since)
	if now.Sub(last) > a.pollInterval()+indexLag {
		room = min(room, maxBacklog)
	}
	if extra := len(items) - room; extra > 0 {
		reason := msg.New("automation.backlog", "at least {count} older items were skipped: too many came at once, or too many runs are waiting", extra)
		run := s.missed(a, items[:extra], codeBacklog, reason)
		run.Due = cmp.Or(items[0].Time, last)
		if err := s.claimItems(ctx, a, run, items[:extra]); err != nil {
			return err
		}
		items = items[extra:]
	}
	for _, item := range items {
		if err := s.fireItem(ctx, a, item); err != nil {
			return err
		}
	}
	if err := s.notifyMissed(ctx, a.ID); err != nil {
		return err
	}
	return s.Store.UpdateAutomation(ctx, a.ID, func(stored *store.StoredAutomation) error {
		return a.moveCursor(stored, func(c *cursor) error {
			c.Checked, c.Tried, c.Trouble, c.PendingNotice = now, now, nil, ""
			// What is still listed stays, whatever the service's clock says.
			maps.DeleteFunc(c.Seen, func(key string, at int64) bool {
				return at < since.Add(-indexLag).Unix() && !slices.ContainsFunc(listed, func(item connect.Item) bool { return item.Key == key })
			})
			return nil
		})
	})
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

// fireItem queues an item's run. One that the service will never give must not hold up the others.
func (s *Service) fireItem(ctx context.Context, a record, item connect.Item) error {
	text, err := item.Load(ctx)
	run := s.newRun(a, Connection, "item "+item.Key)
	run.Work.Payload = s.payload([]event.Attachment{{Name: a.Trigger.Connection.Trigger, Text: text}})
	if failure, answered := errors.AsType[*connect.Failure](err); answered && !failure.Transient && failure.Wait == 0 {
		run = s.missed(a, []connect.Item{item}, codeUnreadable, msg.New("automation.item_unreadable", "an item could not be read: {cause}", err))
	} else if err != nil {
		return err
	}
	return s.claimItems(ctx, a, run, []connect.Item{item})
}

// missed makes the entry for items that get no run.
func (s *Service) missed(a record, items []connect.Item, code string, reason *msg.Message) store.AutomationRun {
	run := s.newRun(a, Connection, store.NewID())
	run.Missed = len(items)
	verdict{store.RunMissed, code, reason}.apply(&run)
	return run
}

// claimItems adds the run that stands for some items, unless somebody has dealt with one of them.
func (s *Service) claimItems(ctx context.Context, a record, run store.AutomationRun, items []connect.Item) error {
	see := func(c *cursor) error {
		for _, item := range items {
			if _, known := c.Seen[item.Key]; known {
				return errAlreadyClaimed
			}
			c.Seen[item.Key] = later(s.Now(), item.Time).Unix()
		}
		if run.State == store.RunMissed {
			c.PendingNotice = run.ID
		}
		return nil
	}
	err := s.Store.ClaimRun(ctx, &run, time.Time{}, func(now *store.StoredAutomation, _ store.RunLoad) error { return a.moveCursor(now, see) })
	if errors.Is(err, store.ErrClaimed) { // before the clock was set back, or the trigger armed again
		return s.Store.UpdateAutomation(ctx, a.ID, func(now *store.StoredAutomation) error { return a.moveCursor(now, see) })
	}
	return err
}

// notifyMissed sends the pending notice of skipped items, even if the process that skipped them died.
func (s *Service) notifyMissed(ctx context.Context, id string) error {
	a, err := s.record(ctx, id)
	if untold := readCursor(a.StoredAutomation).PendingNotice; err == nil && untold != "" {
		return s.notify(ctx, notify.ItemsSkipped, a, untold)
	}
	return err
}
