package automation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"ambit/internal/automation/watch"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/store"
	"ambit/internal/tool"
)

// maxNamed is how many changed files one run is given.
const maxNamed = 200

// filesCursor is the cursor of a trigger on files: the time at which the stored list of them was last complete.
func filesCursor(at time.Time) string { return at.UTC().Format(time.RFC3339Nano) }

// listedAt is zero for an automation that was imported, or saved before Ambit kept such lists.
func (a record) listedAt() time.Time {
	at, _ := time.Parse(time.RFC3339Nano, a.Cursor)
	return at
}

func (s *Service) folder(d Definition) (*watch.Folder, error) {
	return watch.NewFolder(d.Workspace, s.App.Home, *d.Trigger.Files)
}

// keepsChanges reports whether the changes that an automation has not dealt with still count under a new definition.
func keepsChanges(old record, d Definition) bool {
	return old.Trigger.Kind == Files && d.Trigger.Kind == Files && old.Workspace == d.Workspace && !old.listedAt().IsZero()
}

// startingFiles returns what makes the stored list of files that from which a new trigger counts.
func (s *Service) startingFiles(ctx context.Context, old record, d Definition) (store.FileUpdates, error) {
	stored, err := s.Store.AutomationFiles(ctx, old.ID)
	if err != nil || d.Trigger.Kind != Files {
		return updates(stored, nil), err
	}
	folder, err := s.folder(d)
	if err == nil {
		err = folder.Check()
	}
	if err != nil {
		return nil, Invalid{err}
	}
	known := stored
	if !keepsChanges(old, d) {
		known = nil
	}
	now, err := folder.List(ctx, known)
	if err != nil {
		return nil, Invalid{err}
	}
	if keepsChanges(old, d) {
		// If the old patterns can no longer be listed, they have nothing to hand over.
		if before, err := s.folder(old.Definition); err == nil {
			if listed, err := before.List(ctx, stored); err == nil {
				now = folder.Without(now, before.Compare(stored, listed))
			}
		}
	}
	return updates(stored, now), nil
}

// updates turns one list of files into another.
func updates(from, to watch.Listing) store.FileUpdates {
	all := store.FileUpdates{}
	for path := range from {
		all[path] = nil
	}
	for path, stamp := range to {
		all[path] = &stamp
	}
	maps.DeleteFunc(all, func(path string, stamp *store.FileStamp) bool {
		old, listed := from[path]
		return stamp != nil && listed && old == *stamp
	})
	return all
}

// watchFiles is the source for changing files. The folder holds them until they are claimed, so
// they can wait: for a run in the workspace to end, for room in the queue, or for Ambit to start.
func (s *Service) watchFiles(ctx context.Context, a record) error {
	if err := s.checkWorkspace(ctx, &a.Definition); err != nil {
		return err
	}
	if a.listedAt().IsZero() {
		if err := s.startList(ctx, a); err != nil {
			return err
		}
	}
	folder, err := s.folder(a.Definition)
	known, readErr := s.Store.AutomationFiles(ctx, a.ID)
	if err := cmp.Or(err, readErr); err != nil {
		return err
	}
	watcher, err := folder.Start(ctx, known)
	if err != nil {
		return err
	}
	defer watcher.Close()
	for watcher.Wait(ctx) == nil {
		// All that changes during a run starts one run after it, not one for each pause.
		waited, err := s.awaitIdle(ctx, a)
		if err == nil && !waited {
			err = s.fireChanges(ctx, a, watcher)
		}
		if waited || errors.Is(err, ErrFull) || errors.Is(err, ErrBusy) {
			watcher.Postpone()
		} else if err != nil {
			return err
		}
		if errors.Is(err, ErrFull) {
			sleep(ctx, tickInterval)
		}
	}
	return ctx.Err()
}

// startList gives an automation its first list of files, from which changes count.
func (s *Service) startList(ctx context.Context, a record) error {
	began := s.Now()
	files, err := s.startingFiles(ctx, a, a.Definition)
	if err != nil {
		return err
	}
	return s.Store.UpdateAutomationFiles(ctx, a.ID, files, func(now *store.StoredAutomation) error {
		if now.Cursor != a.Cursor {
			return errAlreadyClaimed
		}
		now.Cursor = filesCursor(began)
		return nil
	})
}

// awaitIdle returns once no run is under way in the workspace. Only then does the journal hold all that runs have changed.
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
		return run.Automation == a.ID && run.Busy() || run.State == store.RunRunning && overlap(run.Workspace, a.Workspace)
	}), err
}

// fireChanges compares the files with the stored list, and deals with each difference. It gives ErrBusy if a run came between.
func (s *Service) fireChanges(ctx context.Context, armed record, watcher *watch.Watcher) error {
	began := s.Now()
	a, err := s.record(ctx, armed.ID)
	known, readErr := s.Store.AutomationFiles(ctx, armed.ID)
	if err := cmp.Or(err, readErr); err != nil {
		return err
	}
	unchanged := func(now *store.StoredAutomation) error {
		current := decodeRecord(*now)
		if now.Paused != nil || !now.ActiveSince.Equal(armed.ActiveSince) || !reflect.DeepEqual(current.Trigger, armed.Trigger) {
			return errAlreadyClaimed
		}
		return nil
	}
	listed, settled, err := watcher.Look(ctx, known)
	if err != nil || !settled {
		return err
	}
	by, err := s.attribute(ctx, a, watcher.Compare(known, listed), began)
	if err != nil {
		return err
	}
	unseen, err := watcher.WouldList(ctx, slices.DeleteFunc(by.removed, func(path string) bool { return watch.Listing(known).Has(path) || listed.Has(path) }))
	if err != nil {
		return err
	}
	occurrences := fileOccurrences(a, by)
	if len(occurrences)+len(by.runs)+len(by.removed) == 0 && !a.listedAt().Before(a.ActiveSince) {
		return nil
	}
	fire := func(o occurrence, advance func(*store.StoredAutomation) error) error {
		o.advance = func(now *store.StoredAutomation, _ *store.AutomationRun, _ store.RunLoad) error { return advance(now) }
		_, err := s.fire(ctx, a, Files, o)
		return err
	}
	for _, o := range occurrences {
		if err := fire(o, unchanged); err != nil {
			return err
		}
	}
	moveOn := func(now *store.StoredAutomation) error {
		now.Cursor = filesCursor(began)
		return unchanged(now)
	}
	if len(unseen) > 0 { // no list holds them, so only moving the cursor claims them
		o := removedUnseen(unseen)
		o.files = claimed(by.runs)
		return fire(o, moveOn)
	}
	return s.Store.UpdateAutomationFiles(ctx, a.ID, claimed(by.runs), moveOn)
}

// removedUnseen stands for files that came and went between two listings.
func removedUnseen(paths []string) occurrence {
	var arrivals []watch.Change
	for _, path := range paths {
		arrivals = append(arrivals, watch.Change{Path: path, Op: tool.Create})
	}
	why := msg.New("automation.removed", "an automation's run moved or deleted them before Ambit saw them. Undoing that run brings them back")
	return occurrence{payload: listChanges(arrivals), missed: missed("removed", why), count: len(paths)}
}

// fileOccurrences has each change that is not a run's own in one occurrence.
func fileOccurrences(a record, by authors) (all []occurrence) {
	add := func(changes []watch.Change, why *verdict) {
		all = append(all, occurrence{payload: listChanges(changes), files: claimed(changes), missed: why, count: len(changes)})
	}
	var inPause, due []watch.Change
	for _, change := range by.others {
		if a.listedAt().Before(a.ActiveSince) && change.Modified.Before(a.ActiveSince.Add(-clockLag)) {
			inPause = append(inPause, change)
		} else {
			due = append(due, change)
		}
	}
	if len(inPause) > 0 {
		add(inPause, missed(codePaused, ErrPaused))
	}
	if len(by.unclear) > 0 {
		add(by.unclear, missed("unattributed", msg.New("automation.unattributed", "they changed during an automation's command or MCP call, and Ambit cannot tell whether that changed them. If you did, save them again")))
	}
	if len(by.touched) > 0 {
		add(by.touched, missed(codeSameContent, msg.New("automation.same_content", "they were saved during an automation's run, with the content that they already had")))
	}
	for changes := range slices.Chunk(due, maxNamed) {
		add(changes, nil)
	}
	return all
}

// claimed brings the stored list of files up to date with some changes.
func claimed(changes []watch.Change) store.FileUpdates {
	files := store.FileUpdates{}
	for _, change := range changes {
		files[change.Path] = change.After
	}
	return files
}

func listChanges(changes []watch.Change) []event.Attachment {
	var text strings.Builder
	for _, change := range changes[:min(len(changes), maxNamed)] {
		fmt.Fprintf(&text, "%s %q\n", change.Op, change.Path)
	}
	return []event.Attachment{{Name: "changed files", Text: text.String()}}
}
