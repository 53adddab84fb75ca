package automation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ambit/internal/automation/watch"
	"ambit/internal/event"
	"ambit/internal/store"
)

const (
	// maxNamed is how many changed files the model is told of.
	maxNamed = 200
	// eventLag is how long after a write the OS's word of it may be read.
	eventLag = 2 * time.Second
)

// watchFiles is the source for changing files. Changes wait while a run is under
// way in the workspace, and then those that any automation made are left out, so
// that none triggers itself, not even by way of another.
func (s *Service) watchFiles(ctx context.Context, a record) error {
	if err := s.checkWorkspace(ctx, &a.Definition); err != nil {
		return err
	}
	watcher, err := watch.Start(ctx, a.Workspace, s.App.Home, *a.Trigger.Files)
	if err != nil {
		return err
	}
	defer watcher.Close()
	var changes []watch.Change
	for watcher.Wait(ctx) == nil {
		// All that changes during a run starts one run after it, not one for each pause.
		if waited, err := s.awaitIdle(ctx, a); err != nil {
			return err
		} else if waited {
			watcher.Postpone()
			continue
		}
		taken, err := watcher.Take(ctx)
		if err == nil {
			taken, err = s.othersChanges(ctx, a, taken)
		}
		if err != nil {
			return err
		}
		changes = append(changes, taken...)
		if len(changes) == 0 {
			continue
		}
		if _, err := s.fire(ctx, a, occurrence{key: store.NewID(), payload: listChanges(changes)}); errors.Is(err, ErrTooFrequent) {
			watcher.Postpone()
		} else if changes = nil; err != nil {
			return err
		}
	}
	return ctx.Err()
}

// othersChanges returns the changes that no automation made. Only a run's end says what it wrote, so it waits for that.
func (s *Service) othersChanges(ctx context.Context, a record, changes []watch.Change) ([]watch.Change, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	if _, err := s.awaitIdle(ctx, a); err != nil {
		return nil, err
	}
	first := slices.MinFunc(changes, func(a, b watch.Change) int { return a.Seen.Compare(b.Seen) })
	runs, err := s.Store.AutomationRuns(ctx, store.RunFilter{EndedSince: first.Seen.Add(-eventLag)})
	return slices.DeleteFunc(changes, func(change watch.Change) bool {
		return slices.ContainsFunc(runs, func(run store.AutomationRun) bool { return madeByRun(run, a.Workspace, change) })
	}), err
}

// awaitIdle returns once no run is under way in the workspace.
func (s *Service) awaitIdle(ctx context.Context, a record) (waited bool, err error) {
	ended := s.Store.Watch(ctx, tickInterval, func() (busy bool) {
		busy, err = s.busyIn(ctx, a)
		waited = waited || busy
		return busy && err == nil
	})
	return waited, cmp.Or(ended, err)
}

func (s *Service) busyIn(ctx context.Context, a record) (bool, error) {
	runs, err := s.runs(ctx, "", store.RunQueued, store.RunRunning)
	return slices.ContainsFunc(runs, func(run store.AutomationRun) bool {
		return run.Automation == a.ID || run.State == store.RunRunning && overlap(run.Workspace, a.Workspace)
	}), err
}

// within returns the way from a folder to a path, if that is in it.
func within(dir, path string) (rel string, is bool) {
	rel, err := filepath.Rel(dir, path)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// overlap reports whether one of two folders is, or is in, the other.
func overlap(a, b string) bool {
	_, inA := within(a, b)
	_, inB := within(b, a)
	return inA || inB
}

// madeByRun reports whether a change in the folder dir is a run's own.
func madeByRun(run store.AutomationRun, dir string, change watch.Change) bool {
	path, inReach := within(run.Workspace, filepath.Join(dir, change.Path))
	during := change.Seen.After(run.Started) && change.Seen.Before(run.Ended.Add(eventLag)) && !change.Modified.After(run.Ended)
	covers := func(changed string) bool {
		return changed == path || strings.HasSuffix(changed, "/") && strings.HasPrefix(path+"/", changed)
	}
	return inReach && during && (run.Work.ChangesUnknown || slices.ContainsFunc(run.Work.Changed, covers))
}

func listChanges(changes []watch.Change) []event.Attachment {
	var text strings.Builder
	for _, change := range changes[:min(len(changes), maxNamed)] {
		fmt.Fprintf(&text, "%s %q\n", change.Op, change.Path)
	}
	if len(changes) > maxNamed {
		fmt.Fprintf(&text, "and %d more\n", len(changes)-maxNamed)
	}
	return []event.Attachment{{Name: "changed files", Text: text.String()}}
}
