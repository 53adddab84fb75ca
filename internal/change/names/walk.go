package names

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"ambit/internal/change/scan"
	"ambit/internal/workspace/dirfd"
)

const (
	// maxPath is the longest path that Git, or a mount, can use.
	maxPath = 4096
	// workersPerCore is more than one because a worker keeps its place while it waits for its subfolders.
	workersPerCore = 4
)

var errWorthWatching = errors.New("watching costs less from here on")

// walker visits the folders that are due. One that it does not get to stays so.
type walker struct {
	*Index
	ctx     context.Context
	stop    context.CancelCauseFunc
	ignored func(string) bool
	start   int64
	workers chan struct{}
	checks  atomic.Int64
	changed atomic.Bool
}

// place is what a folder inherits from those above it.
type place struct {
	path string
	// watchable says that all of them are watched.
	watchable bool
	budget    budget
}

func (x *Index) walk(ctx context.Context, ignored func(string) bool) error {
	top, err := dirfd.Open(x.root)
	if err != nil {
		return err
	}
	defer top.Close()
	w := &walker{Index: x, ignored: ignored, start: time.Now().UnixNano(), workers: make(chan struct{}, workersPerCore*runtime.GOMAXPROCS(0))}
	w.ctx, w.stop = context.WithCancelCause(ctx)
	defer w.stop(nil)
	w.visit(top, x.top, place{watchable: x.watching})
	x.checksLeft -= w.checks.Load()
	if w.changed.Load() {
		x.found = nil
	}
	if err = context.Cause(w.ctx); errors.Is(err, errWorthWatching) {
		x.startWatching()
		return x.walk(ctx, ignored)
	}
	return err
}

func (w *walker) visit(parent dirfd.Handle, f *folder, at place) {
	if !w.watching && w.watcher != nil && w.checks.Add(1) > min(w.checksLeft, checksInOneWalk) {
		w.stop(errWorthWatching)
	}
	if w.ctx.Err() != nil {
		return
	}
	at.budget = at.budget.enter(f, func() bool { return w.ignored(at.path) })
	if !at.watchable || !at.budget.opens(f) {
		w.unwatch(f)
	}
	if !at.budget.opens(f) {
		w.set(f, Unlisted, nil, nil)
		f.due = false
		return
	}
	// Most folders have no subfolder, and so need not be opened.
	if !at.watchable && len(f.children) == 0 {
		if stat, err := parent.Stat(f.name); err == nil && f.isCurrent(stat, at) {
			return
		}
	}
	h, err := parent.OpenDir(f.name)
	if err != nil {
		w.fail(parent, f, err)
		return
	}
	defer h.Close()
	if f.stale || f.kind == Unlisted {
		if err := w.check(h, f, at); err != nil {
			w.fail(parent, f, err)
			return
		}
	}
	w.visitChildren(h, f, at)
	f.due = f.stale || slices.ContainsFunc(f.children, func(child *folder) bool { return child.due })
}

func (w *walker) visitChildren(h dirfd.Handle, f *folder, at place) {
	var running sync.WaitGroup
	for _, child := range f.children {
		if !child.due && (f.watch != 0 || child.watch == 0) {
			continue
		}
		child.due = true // if f has lost its watch, so must the child
		inner := place{path: scan.Join(at.path, child.name), watchable: f.watch != 0, budget: at.budget.divide(f)}
		select {
		case w.workers <- struct{}{}:
			running.Go(func() {
				w.visit(h, child, inner)
				<-w.workers
			})
		default:
			w.visit(h, child, inner)
		}
	}
	running.Wait()
}

// isCurrent says that listing f would show nothing new.
func (f *folder) isCurrent(stat dirfd.Stat, at place) bool {
	if f.kind == Unlisted && (!at.budget.ignored || at.budget.share > int(f.tried)) {
		return false
	}
	return f.stamp != stamp{} && f.stamp == stamp{stat.Inode, stat.Ctime}
}

// check watches an open folder if it can, and lists it if it has changed.
func (w *walker) check(h dirfd.Handle, f *folder, at place) error {
	if len(at.path) > maxPath {
		return fs.ErrPermission
	}
	reliable := sync.OnceValue(h.HasReliableTimes)
	if at.watchable && reliable() {
		w.watcher.add(h, f, w.inbox)
	} else {
		w.unwatch(f)
	}
	f.stale = f.watch == 0
	// This fails without the permission to search it, which opening does not need.
	stat, err := h.Stat(".")
	if err != nil || f.isCurrent(stat, at) {
		return err
	}
	// Root can list it all the same, but a command, which has no capabilities, cannot.
	if stat.Mode&0o500 != 0o500 && f.parent != nil && isOwn(stat) {
		return fs.ErrPermission
	}
	f.stamp = stamp{}
	if reliable() && !stat.Racy(w.start) {
		f.stamp = stamp{stat.Inode, stat.Ctime}
	}
	return w.list(h, f, at)
}

func (w *walker) list(h dirfd.Handle, f *folder, at place) error {
	var (
		entries  []Entry
		children []*folder
		parts    gitParts
	)
	mayGoOn, whole := at.budget.counter(h, f), true
	err := h.Entries(func(name []byte, mode fs.FileMode) bool {
		kind := f.classify(name)
		parts |= gitPart(name)
		if (kind != 0 || mode.IsDir()) && (w.skip == "" || w.skip != scan.Join(at.path, string(name))) {
			if kind != 0 {
				entries = append(entries, Entry{string(name), mode, kind})
			}
			if mode.IsDir() && kind != Git {
				children = append(children, f.childOrNew(string(name)))
			}
		}
		whole = mayGoOn()
		return whole
	})
	switch {
	case err != nil:
		return err
	case !whole:
		f.tried = int16(at.budget.share)
		w.set(f, Unlisted, nil, nil)
		return nil
	case at.budget.ignored && len(children) < len(f.children):
		f.each(func(inner *folder) { inner.due = true }) // their shares grow
	}
	var kind Kind
	if parts.makeRepository() {
		kind = Bare
	}
	w.set(f, kind, entries, children)
	f.listed.Store(true)
	return nil
}

// set replaces what is kept of a folder.
func (w *walker) set(f *folder, kind Kind, entries []Entry, children []*folder) {
	slices.SortFunc(entries, func(a, b Entry) int { return comparePaths(a.Path, b.Path) })
	slices.SortFunc(children, compareNames)
	children = slices.CompactFunc(children, func(a, b *folder) bool { return a.name == b.name }) // a busy folder can list a name twice
	if kind == f.kind && slices.Equal(entries, f.entries) && slices.Equal(children, f.children) {
		return
	}
	before := f.children
	f.kind, f.entries, f.children = kind, entries, children
	for _, old := range before {
		if f.child(old.name) == nil {
			old.each(w.unwatch)
		}
	}
	w.changed.Store(true)
}

// fail deals with a folder that could not be listed. It is tried again at every call.
func (w *walker) fail(parent dirfd.Handle, f *folder, err error) {
	w.unwatch(f)
	f.stamp = stamp{}
	if f.parent == nil || errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.ENOMEM) {
		w.stop(err)
		return
	}
	var kind Kind
	if stat, _ := parent.Stat(f.name); errors.Is(err, fs.ErrPermission) && isOwn(stat) {
		kind = Locked
	}
	w.set(f, kind, nil, nil)
}

func isOwn(stat dirfd.Stat) bool { return stat.Mode.IsDir() && int(stat.UID) == os.Geteuid() }

func (w *walker) unwatch(f *folder) {
	f.stale = true
	if f.watch != 0 {
		w.watcher.remove(f)
	}
}
