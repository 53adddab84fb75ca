package automation

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"ambit/internal/app"
	"ambit/internal/automation/watch"
	"ambit/internal/change"
	"ambit/internal/change/blob"
	"ambit/internal/change/swap"
	"ambit/internal/store"
	"ambit/internal/workspace"
	"ambit/internal/workspace/dirfd"
)

// clockLag is how far a file's time can be behind the clock, since file systems read a coarser one.
const clockLag = dirfd.CoarseClock

// authors sorts changed files by who changed them.
type authors struct {
	// runs are the changes of automations, others those of somebody else, and unclear may be either.
	runs, others, unclear []watch.Change
	// touched may be either too, but have the content that they had.
	touched []watch.Change
	// removed are the paths of files that a run moved or deleted, and that are not among the changes.
	removed []string
}

// attribute finds out which changes are those of automations, so that none triggers itself, not even by way of another.
// They were listed after began. It gives ErrBusy if a run has been at work since, and so may have been seen halfway.
func (s *Service) attribute(ctx context.Context, a record, changes []watch.Change, began time.Time) (by authors, _ error) {
	runs, err := s.runsAround(ctx, a, a.listedAt())
	if err != nil {
		return by, err
	}
	written := map[string]change.Written{}
	read := map[string]bool{}
	for _, run := range runs {
		if !read[run.Workspace] {
			read[run.Workspace] = true
			if err := s.readJournal(ctx, a, run.Workspace, runs, changes, written); err != nil {
				return by, err
			}
		}
	}
	// In this order, a run that ends between the two looks is seen by the second.
	busy, err := s.busyIn(ctx, a)
	since, sinceErr := s.runsAround(ctx, a, began)
	if err := errors.Join(err, sinceErr); err != nil {
		return by, err
	}
	if now := s.Now(); busy || slices.ContainsFunc(since, func(run store.AutomationRun) bool { return !run.Ended.After(now) }) {
		return by, ErrBusy
	}
	for _, c := range changes {
		list := by.listFor(c, written, runs, a.Workspace)
		*list = append(*list, c)
		delete(written, c.Path)
	}
	by.removed = slices.Sorted(maps.Keys(written))
	return by, nil
}

// runsAround lists the runs that have worked in or around an automation's folder since a time.
func (s *Service) runsAround(ctx context.Context, a record, since time.Time) ([]store.AutomationRun, error) {
	runs, err := s.Store.AutomationRuns(ctx, store.RunFilter{EndedSince: since})
	return slices.DeleteFunc(runs, func(run store.AutomationRun) bool { return !overlap(run.Workspace, a.Workspace) }), err
}

// readJournal adds to written those of the changes that the runs made while they worked in dir, and the files that they removed.
func (s *Service) readJournal(ctx context.Context, a record, dir string, runs []store.AutomationRun, changes []watch.Change, written map[string]change.Written) error {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var paths []string
	for _, c := range changes {
		if path, inReach := workspace.Within(dir, filepath.Join(a.Workspace, c.Path)); inReach {
			paths = append(paths, path)
		}
	}
	// After its end, a run's conversation is the user's.
	ofRun := func(origin change.Origin, began time.Time) bool {
		return slices.ContainsFunc(runs, func(run store.AutomationRun) bool { return run.ID == origin.Conversation && !began.After(run.Ended) })
	}
	return s.App.InFolder(ctx, dir, func(folder *app.Folder) error {
		found, err := folder.Journal.WrittenSince(change.PositionAt(a.listedAt()), paths, ofRun)
		for path, w := range found {
			if watched, inside := workspace.Within(a.Workspace, filepath.Join(dir, path)); inside {
				written[watched] = w
			}
		}
		return err
	})
}

// listFor returns the list in which a change in the folder dir belongs.
func (by *authors) listFor(c watch.Change, written map[string]change.Written, runs []store.AutomationRun, dir string) *[]watch.Change {
	w, inJournal := written[c.Path]
	if inJournal && !w.Uncovered {
		switch {
		case w.Overwritten || !foundAsListed(w.Before, c.Before):
			return &by.others
		case w.Unsure:
			return &by.unclear
		}
		return &by.runs
	}
	during := func(span store.TimeSpan) bool {
		return c.Modified.After(span.From.Add(-clockLag)) && !c.Modified.After(span.To)
	}
	idle := func(span store.TimeSpan) bool {
		return c.Modified.After(span.From) && c.Modified.Before(span.To.Add(-clockLag))
	}
	// The journal may leave out a file that got a new time, but no new content.
	alike := c.Before != nil && c.After != nil && c.Before.Size == c.After.Size && c.Before.Sum == c.After.Sum
	for _, run := range runs {
		if _, inReach := workspace.Within(run.Workspace, filepath.Join(dir, c.Path)); !inReach {
			continue
		}
		open := during(store.TimeSpan{From: run.Started, To: run.Ended})
		touched := alike && open && !slices.ContainsFunc(run.Work.Idle, idle)
		if touched && c.After.Sum != (blob.Sum{}) {
			return &by.touched
		} else if touched || w.Uncovered && open || slices.ContainsFunc(run.Work.Unrecorded, during) {
			return &by.unclear
		}
	}
	return &by.others
}

// foundAsListed reports whether a run found a file as it was last listed, so that nobody had changed it before.
func foundAsListed(found swap.State, listed *store.FileStamp) bool {
	if listed == nil || !found.HasContent() {
		return listed == nil && !found.HasContent()
	}
	hashed := listed.Sum != (blob.Sum{}) && !found.Unknown() && !found.Sum.IsStamp()
	return found.Size == listed.Size && (!hashed || found.Sum == listed.Sum)
}

// overlap reports whether one of two folders is, or is in, the other.
func overlap(a, b string) bool {
	_, inA := workspace.Within(a, b)
	_, inB := workspace.Within(b, a)
	return inA || inB
}
