// Package names keeps the names in a workspace that a sandbox must guard: sensitive
// files, control files and repositories. Of all else it keeps only the folders.
//
// An Index is current when Update returns, and does nothing between calls. It lists a
// folder again only if the folder's change time differs. On Linux, once checking those
// times has cost more than watching would, inotify tells it which folders to check.
//
// Hiding and quarantine rest on it, so it trusts a watch only where no change can pass unseen:
//
//   - A watch is set on the open folder, before that is listed.
//   - A folder is watched only if its parent is, whose events tell when the name comes
//     to mean another folder. All that lies beneath the name is then checked.
//   - After lost events, or a change to the system's mounts, every folder is checked.
//   - A folder without a watch is checked at every call. On a file system that other
//     machines can change, or that has no reliable times, it is listed at every call.
//
// Only a large ignored folder is listed in part; see limit.go. A folder that was listed
// once stays listed, and one that appears later is listed whole, so that no command
// can put something out of sight by filling a folder or by writing an ignore rule.
package names

import (
	"context"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"sync"
)

const (
	// Folders are checked by their times until there have been checksBeforeWatching, or checksInOneWalk at once.
	// Until then that is the cheaper way: a process with watches takes 5 to 25 ms longer to exit.
	checksBeforeWatching = 4000
	checksInOneWalk      = 500
	// maxRounds bounds how often one call catches up with what changed during it.
	maxRounds = 3
)

// Kind says why an Entry is kept. It is a set.
type Kind uint8

// The values of Kind. Nothing in a folder of installed packages is Sensitive or a ControlFile.
const (
	Sensitive Kind = 1 << iota
	// ControlFile is not set for what lies in a folder that has it.
	ControlFile
	// Git is a .git of any type. It is not entered.
	Git
	// Bare is a folder that Git would take for a bare repository.
	Bare
	// Locked is a folder that cannot be listed, although its owner, the user, could open it up.
	Locked
	// Unlisted is a folder that was left out of a large ignored one.
	Unlisted
	// Unreadable and Unwritable are the outermost paths that a rule covers, also among installed packages.
	Unreadable
	Unwritable
)

// Entry is a path from the top, with slashes. The top itself is ".".
type Entry struct {
	Path string
	// Type is fs.ModeDir, fs.ModeSymlink, fs.ModeIrregular, or 0 for a regular file.
	Type fs.FileMode
	Kind Kind
}

// Index is safe for concurrent use. Its watches are released when it is garbage collected.
type Index struct {
	root *os.Root
	skip string
	// watcher is nil where the system has none.
	watcher *watcher
	inbox   *inbox

	mu  sync.Mutex
	top *folder
	// checksLeft counts down from checksBeforeWatching.
	checksLeft int64
	watching   bool
	// found is nil if a folder has changed since it was collected.
	found *collection
}

// New returns an Index of root, less the path skip. It reads nothing yet.
func New(root *os.Root, skip string) *Index {
	return &Index{root: root, skip: skip, watcher: sharedWatcher(), inbox: &inbox{}, top: newFolder(nil, "."), checksLeft: checksBeforeWatching}
}

// Update returns the entries as they are now, each folder before what it holds. The caller
// must not change them. ignored says whether Git ignores a folder and tracks nothing in it;
// it is called from several goroutines.
func (x *Index) Update(ctx context.Context, ignored func(folder string) bool) ([]Entry, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.markChanged()
	x.markNoLongerIgnored(ignored)
	for round := 1; x.top.due; round++ {
		if err := x.walk(ctx, ignored); err != nil {
			return nil, err
		}
		// A folder that moved during the walk may have been missed at both ends.
		if round == maxRounds || !x.markChanged() {
			break
		}
	}
	return x.collected().entries, nil
}

// markChanged marks the folders that the watcher has news of, and says whether there were any.
func (x *Index) markChanged() bool {
	if !x.watching {
		return false
	}
	changes, lost := x.watcher.take(x.inbox)
	if lost {
		x.top.markTree()
	}
	for c := range changes {
		c.mark()
	}
	return lost || len(changes) > 0
}

func (x *Index) markNoLongerIgnored(ignored func(string) bool) {
	for path, f := range x.collected().partial {
		if !ignored(path) {
			f.allowance, x.found = nil, nil
			f.markTree()
		}
	}
}

// startWatching has every folder visited again, to set its watch.
func (x *Index) startWatching() {
	x.watching = true
	x.markChanged() // what the watcher lost until now does not count later
	x.top.markTree()
	watcher := x.watcher
	runtime.AddCleanup(x, func(top *folder) { go top.each(watcher.remove) }, x.top)
}

func (x *Index) collected() *collection {
	if x.found == nil {
		x.found = &collection{partial: map[string]*folder{}}
		x.found.add(x.top, "")
		slices.SortStableFunc(x.found.entries, func(a, b Entry) int { return comparePaths(a.Path, b.Path) })
	}
	return x.found
}
