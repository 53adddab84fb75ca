// Package watch reports which files of a workspace have changed, once they have been left alone for a while.
//
// The OS's events only say when to look. What changed is found by comparing two
// listings, so events that were lost to an overflow, a folder that was moved in
// whole and an editor's way of saving all come out the same. The listings leave
// out what the file tools leave out: ignored files, sensitive ones and .git.
// They also leave out the temporary files of Ambit's own edits.
package watch

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"ambit/internal/change/swap"
	"ambit/internal/msg"
	"ambit/internal/tool"
	"ambit/internal/workspace"
	"ambit/internal/workspace/search"
)

const (
	// maxFolders keeps one automation from using up the watches that the OS gives a user.
	maxFolders = 10_000
	// maxQuietPeriods is for how many quiet times files that never rest can put a report off.
	maxQuietPeriods = 30
)

// Change is a file that is not as it was.
type Change struct {
	// Path is relative to the workspace, with slashes.
	Path string
	Op   tool.Op
	// Seen is when the OS last reported it. Modified is the file's own time, or for a deleted one its folder's.
	Seen, Modified time.Time
}

type stamp struct {
	size     int64
	modified time.Time
}

// Watcher watches one workspace. Its methods are for one goroutine.
type Watcher struct {
	dir     string
	matcher matcher
	finder  search.Finder
	events  *fsnotify.Watcher
	files   map[string]stamp
	// changed says that there has been an event since Wait last looked.
	changed chan struct{}
	reader  sync.WaitGroup

	mutex sync.Mutex
	// seen holds the time of each path's last event, and under "." that of an overflow.
	seen             map[string]time.Time
	folders, ignored map[string]bool
}

// Start watches the workspace dir, but not Ambit's data folder home.
func Start(ctx context.Context, dir, home string, files WatchedFiles) (*Watcher, error) {
	w := &Watcher{dir: dir, finder: search.Finder{SensitiveDir: filepath.ToSlash(home)}, changed: make(chan struct{}, 1), seen: map[string]time.Time{}}
	var err error
	if w.matcher, err = files.matcher(); err != nil {
		return nil, err
	}
	if w.events, err = fsnotify.NewWatcher(); err != nil {
		return nil, msg.New("watch.unsupported", "this system will not watch files: {cause}", err)
	}
	w.reader.Go(w.read)
	if w.files, _, err = w.scan(ctx); err != nil {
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
				w.signal(filepath.ToSlash(rel))
			}
		case _, open := <-w.events.Errors:
			if !open {
				return
			}
			w.signal(".") // events may have been lost
		}
	}
}

func (w *Watcher) matters(rel string, e fsnotify.Event) bool {
	w.mutex.Lock()
	ignored, folder := w.ignored[rel], w.folders[rel]
	w.mutex.Unlock()
	if ignored || workspace.InGit(rel) {
		return false
	}
	if folder || w.matcher.matchesFile(rel) {
		return true
	}
	info, err := os.Lstat(e.Name)
	return err == nil && info.IsDir() && w.matcher.matchesUnder(rel)
}

func (w *Watcher) signal(rel string) {
	w.mutex.Lock()
	w.seen[rel] = time.Now()
	w.mutex.Unlock()
	w.Postpone()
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

// Take returns what has changed since it last did, by path. If folders are new,
// it returns nothing yet: they were not watched, so may not have been left alone.
func (w *Watcher) Take(ctx context.Context) ([]Change, error) {
	began := time.Now()
	files, grown, err := w.scan(ctx)
	if err != nil || grown {
		w.Postpone()
		return nil, err
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	var changes []Change
	for rel, now := range files {
		if before, existed := w.files[rel]; !existed {
			changes = append(changes, Change{rel, tool.Create, w.lastSeen(rel), now.modified})
		} else if before.size != now.size || !before.modified.Equal(now.modified) {
			changes = append(changes, Change{rel, tool.Modify, w.lastSeen(rel), now.modified})
		}
	}
	for rel := range w.files {
		if _, listed := files[rel]; !listed {
			if folderTime, gone := w.deleted(rel); gone {
				changes = append(changes, Change{rel, tool.Delete, w.lastSeen(rel), folderTime})
			}
		}
	}
	for rel, at := range w.seen {
		if at.Before(began) {
			delete(w.seen, rel)
		}
	}
	w.files = files
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes, nil
}

// lastSeen is the time of the last event for a path or else for the nearest folder above it.
func (w *Watcher) lastSeen(rel string) time.Time {
	for w.seen[rel].IsZero() && rel != "." {
		rel = path.Dir(rel)
	}
	return cmp.Or(w.seen[rel], time.Now())
}

// deleted tells a file that is gone from one that is now ignored, and returns the time of the nearest folder that is left.
func (w *Watcher) deleted(rel string) (time.Time, bool) {
	for at := rel; ; at = path.Dir(at) {
		if info, err := os.Lstat(filepath.Join(w.dir, at)); err == nil {
			return info.ModTime(), at != rel
		} else if at == "." {
			return time.Time{}, true
		}
	}
}

// scan lists the watched files, and watches the folders that may hold some. grown says that one of those is new.
func (w *Watcher) scan(ctx context.Context) (files map[string]stamp, grown bool, err error) {
	space, err := workspace.Open(w.dir)
	if err != nil {
		return nil, false, err
	}
	defer space.Close()
	root, err := space.Resolve(".")
	if err != nil {
		return nil, false, err
	}
	listing, err := w.finder.List(ctx, root, search.Glob{})
	if err != nil {
		return nil, false, err
	}
	files, folders, ignored := map[string]stamp{}, map[string]bool{".": true}, map[string]bool{}
	for _, entry := range listing.Entries {
		switch {
		case entry.Ignored || entry.Sensitive || swap.IsTemp(path.Base(entry.Rel)):
			ignored[entry.Rel] = true
		case entry.Mode.IsDir() && w.matcher.matchesUnder(entry.Rel):
			folders[entry.Rel] = true
		case !entry.Mode.IsDir() && w.matcher.matchesFile(entry.Rel):
			if info, err := space.Root().Lstat(entry.Rel); err == nil {
				files[entry.Rel] = stamp{info.Size(), info.ModTime()}
			}
		}
	}
	if len(folders) > maxFolders {
		return nil, false, msg.New("watch.too_many_folders", "the patterns reach more than {limit} folders. Start them with a folder's name, as in src/**", maxFolders)
	}
	first := w.folders == nil
	w.mutex.Lock()
	w.folders, w.ignored = folders, ignored
	w.mutex.Unlock()
	if grown, err = w.follow(folders); first && err == nil {
		return w.scan(ctx) // the first listing was made with nothing watched
	}
	return files, grown, err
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
