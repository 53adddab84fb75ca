// Package watch reports which files of a workspace have changed, once they have been left alone for a while.
//
// The OS's events only say when to look. What changed is found by comparing two
// listings, so events that were lost to an overflow, the time that Ambit was not running, a folder
// that was moved in whole and an editor's way of saving all come out the same. The listings
// leave out sensitive files, .git, temporary files, and ignored folders that no pattern names.
package watch

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"ambit/internal/msg"
	"ambit/internal/workspace"
)

// maxQuietPeriods is for how many quiet times files that never rest can put a report off.
const maxQuietPeriods = 30

// Watcher says when to look at a Folder. Its methods are for one goroutine.
type Watcher struct {
	*Folder
	events *fsnotify.Watcher
	// changed says that there has been an event since Wait last looked.
	changed chan struct{}
	reader  sync.WaitGroup

	mutex sync.Mutex
	// last is what the latest look found.
	last scanned
}

// Start watches the folder. The first Wait returns even if nothing happens, since files may have changed before.
func (f *Folder) Start(ctx context.Context, known Listing) (*Watcher, error) {
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, msg.New("watch.unsupported", "this system will not watch files: {cause}", err)
	}
	w := &Watcher{Folder: f, events: events, changed: make(chan struct{}, 1)}
	w.reader.Go(w.read)
	if _, _, err = w.Look(ctx, known); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// Close stops watching.
func (w *Watcher) Close() error {
	defer w.reader.Wait()
	return w.events.Close()
}

func (w *Watcher) read() {
	for {
		select {
		case e, open := <-w.events.Events:
			if !open {
				return
			}
			if rel, err := filepath.Rel(w.dir, e.Name); err == nil && w.matters(filepath.ToSlash(rel), e) {
				w.Postpone()
			}
		case _, open := <-w.events.Errors:
			if !open {
				return
			}
			w.Postpone() // events may have been lost
		}
	}
}

func (w *Watcher) matters(rel string, e fsnotify.Event) bool {
	w.mutex.Lock()
	skipped, folder := w.last.skipped[rel], w.last.folders[rel]
	w.mutex.Unlock()
	if skipped || workspace.InGit(rel) {
		return false
	}
	if folder || w.matcher.matchesFile(rel) {
		return true
	}
	info, err := os.Lstat(e.Name)
	return err == nil && info.IsDir() && w.matcher.matchesUnder(rel)
}

// Wait returns once something may have changed, and the files have since been left alone.
func (w *Watcher) Wait(ctx context.Context) error {
	var quiet, limit <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-w.changed:
			if quiet = time.After(w.matcher.quiet); limit == nil {
				limit = time.After(maxQuietPeriods * w.matcher.quiet)
			}
		case <-quiet:
			return nil
		case <-limit:
			return nil
		}
	}
}

// Postpone makes the next Wait start from now, for a caller that will not take the changes yet.
func (w *Watcher) Postpone() {
	select {
	case w.changed <- struct{}{}:
	default:
	}
}

// Look is List, and also watches the folders that it finds. If some of those are new, it reports
// false and makes the next Wait return: they were not watched, so may not have been left alone.
func (w *Watcher) Look(ctx context.Context, known Listing) (_ Listing, settled bool, _ error) {
	found, err := w.scan(ctx, known)
	if err != nil {
		return nil, false, err
	}
	w.mutex.Lock()
	w.last = scanned{folders: found.folders, skipped: found.skipped, inUse: found.inUse}
	w.mutex.Unlock()
	grown, err := w.follow(found.folders)
	if grown {
		w.Postpone()
	}
	return found.files, !grown, err
}

func (w *Watcher) follow(folders map[string]bool) (grown bool, err error) {
	watched := map[string]bool{}
	for _, name := range w.events.WatchList() {
		rel, _ := filepath.Rel(w.dir, name)
		if watched[filepath.ToSlash(rel)] = true; !folders[filepath.ToSlash(rel)] {
			_ = w.events.Remove(name) // it may be gone already
		}
	}
	for rel := range folders {
		// Adding again fixes the watch of a folder that was replaced by another.
		switch err := w.events.Add(filepath.Join(w.dir, rel)); {
		case err == nil:
			grown = grown || !watched[rel]
		case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission):
			return false, msg.New("watch.failed", "cannot watch {path} (on Linux, fs.inotify.max_user_watches may be too low): {cause}", rel, err)
		}
	}
	return grown, nil
}
