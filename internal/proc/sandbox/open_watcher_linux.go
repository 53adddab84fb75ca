package sandbox

import (
	"encoding/binary"
	"sync"

	"golang.org/x/sys/unix"
)

// openWatcher tells whether files have been opened, without holding up whoever opens them. One serves
// all of a conversation's commands, because closing an inotify instance takes milliseconds.
type openWatcher struct {
	mu sync.Mutex
	fd int
	// opened is nil while there is no instance.
	opened map[int]bool
}

// add returns the watch on a file, or -1 if the system has none to give.
func (w *openWatcher) add(path string) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.opened == nil {
		fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
		if err != nil {
			return -1
		}
		w.fd, w.opened = fd, map[int]bool{}
	}
	watch, err := unix.InotifyAddWatch(w.fd, path, unix.IN_OPEN|unix.IN_ONESHOT)
	if err != nil {
		return -1
	}
	return watch
}

// take reports, once, that a watch's file has been opened. One that could not be watched counts as opened.
func (w *openWatcher) take(watch int) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if watch < 0 || w.opened == nil {
		return watch < 0
	}
	// The events of a watch on a file have no name, and so all have the same size.
	var events [64 * unix.SizeofInotifyEvent]byte
	for {
		n, _ := unix.Read(w.fd, events[:]) // it fails when there are no more
		if n <= 0 {
			break
		}
		for at := 0; at < n; at += unix.SizeofInotifyEvent {
			if mask := binary.NativeEndian.Uint32(events[at+4:]); mask&unix.IN_OPEN != 0 {
				w.opened[int(binary.NativeEndian.Uint32(events[at:]))] = true
			}
		}
	}
	opened := w.opened[watch]
	delete(w.opened, watch)
	return opened
}

func (w *openWatcher) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.opened != nil {
		unix.Close(w.fd)
		w.opened = nil
	}
}
