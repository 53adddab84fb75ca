package names

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"ambit/internal/workspace/dirfd"
)

const watchedEvents = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVED_FROM | unix.IN_MOVED_TO | unix.IN_ATTRIB | unix.IN_ONLYDIR

// sharedWatcher serves the whole process, since a user may have only 128 inotify instances.
// Indexes of one workspace share their watches through it, too.
var sharedWatcher = sync.OnceValue(func() *watcher { return &watcher{} })

// watcher is an inotify instance. Nothing reads it but take.
type watcher struct {
	mu sync.Mutex
	// watches is nil until the descriptors are open.
	watches         map[int32][]subscriber
	inotify, mounts int
	maxWatches      int
	// losses counts the times that anything may have changed unseen.
	losses int
	buffer []byte
}

type subscriber struct {
	folder *folder
	inbox  *inbox
}

func (w *watcher) open() bool {
	if w.watches != nil {
		return true
	}
	inotify, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return false
	}
	mounts, err := unix.Open("/proc/self/mountinfo", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		_ = unix.Close(inotify)
		return false
	}
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	allowed, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	w.maxWatches = allowed / 4 // the user's editor and dev server need theirs
	w.inotify, w.mounts, w.watches, w.buffer = inotify, mounts, map[int32][]subscriber{}, make([]byte, 32<<10)
	return true
}

// add makes f.watch that of an open folder, or 0 if it cannot be watched.
func (w *watcher) add(h dirfd.Handle, f *folder, to *inbox) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.open() || f.watch == 0 && len(w.watches) >= w.maxWatches {
		return
	}
	watch, err := h.Watch(w.inotify, watchedEvents)
	if err == nil && int32(watch) == f.watch {
		return
	}
	w.unsubscribe(f)
	if err == nil {
		f.watch = int32(watch)
		w.watches[f.watch] = append(w.watches[f.watch], subscriber{f, to})
	}
}

func (w *watcher) remove(f *folder) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.unsubscribe(f)
}

func (w *watcher) unsubscribe(f *folder) {
	if f.watch == 0 {
		return
	}
	w.watches[f.watch] = slices.DeleteFunc(w.watches[f.watch], func(s subscriber) bool { return s.folder == f })
	if len(w.watches[f.watch]) == 0 {
		delete(w.watches, f.watch)
		_, _ = unix.InotifyRmWatch(w.inotify, uint32(f.watch)) // it is gone already if the folder is
	}
	f.watch = 0
}

// take empties an inbox, which by then has every change whose system call has returned.
func (w *watcher) take(from *inbox) (changes map[change]struct{}, lost bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.watches != nil && (w.drain() != nil || w.mountsChanged()) {
		w.losses++
	}
	changes, lost = from.changes, from.lost || from.losses != w.losses
	*from = inbox{losses: w.losses}
	return changes, lost
}

// drain reads what is queued now, and no more, so that a busy writer cannot keep it here.
func (w *watcher) drain() error {
	queued, err := unix.IoctlGetInt(w.inotify, unix.TIOCINQ)
	for queued > 0 && err == nil {
		var n int
		n, err = unix.Read(w.inotify, w.buffer)
		for events := w.buffer[:max(n, 0)]; len(events) > 0; {
			events = w.deliver(events)
		}
		queued -= n
	}
	return err
}

// deliver hands the first event to its subscribers, and returns the rest.
func (w *watcher) deliver(events []byte) (rest []byte) {
	watch, mask := int32(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:])
	end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
	name := bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00")
	if mask&unix.IN_Q_OVERFLOW != 0 {
		w.losses++
	}
	for _, s := range w.watches[watch] {
		switch {
		case mask&unix.IN_ATTRIB != 0 && len(name) == 0:
			s.inbox.put(change{s.folder, ""})
		case mask&unix.IN_ATTRIB != 0: // a subfolder has a watch of its own, or is checked anyway
		case len(name) == 0: // deleted or unmounted
			s.inbox.put(change{s.folder, "."})
		case mask&unix.IN_ISDIR != 0:
			s.inbox.put(change{s.folder, string(name)})
		case s.folder.matters(name):
			s.inbox.put(change{s.folder, ""})
		}
	}
	return events[end:]
}

// mountsChanged says so once for each change. A mount on a watched folder causes no event.
func (w *watcher) mountsChanged() bool {
	for {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(w.mounts), Events: unix.POLLPRI}}, 0)
		if !errors.Is(err, unix.EINTR) {
			return ready != 0
		}
	}
}
