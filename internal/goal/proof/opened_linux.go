package proof

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// openWatch learns which files in some folders are opened, by any process.
type openWatch struct {
	events  *os.File
	folders map[uint32]string
	opened  map[string]bool
	// missed says that the kernel has dropped events.
	missed bool
	done   chan struct{}
}

// watchOpens starts to watch folders of top. stop returns the files that were opened, or nil if that is not known.
func watchOpens(top string, folders []string) (stop func() map[string]bool) {
	unknown := func() map[string]bool { return nil }
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return unknown
	}
	w := &openWatch{events: os.NewFile(uintptr(fd), "inotify"), folders: map[uint32]string{}, opened: map[string]bool{}, done: make(chan struct{})}
	for _, folder := range folders {
		watch, err := unix.InotifyAddWatch(fd, filepath.Join(top, folder), unix.IN_OPEN|unix.IN_ONLYDIR|unix.IN_DONT_FOLLOW)
		if err == nil {
			w.folders[uint32(watch)] = folder
		} else if !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ENOTDIR) {
			w.events.Close()
			return unknown
		}
	}
	go func() {
		defer close(w.done)
		w.readAll(w.events.Read)
	}()
	return func() map[string]bool {
		defer w.events.Close()
		if w.events.SetReadDeadline(time.Now()) != nil {
			return nil
		}
		<-w.done
		w.readAll(func(p []byte) (int, error) { return unix.Read(fd, p) })
		if w.missed {
			return nil
		}
		return w.opened
	}
}

func (w *openWatch) readAll(read func([]byte) (int, error)) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := read(buffer)
		if err != nil || n <= 0 {
			return
		}
		for rest := buffer[:n]; len(rest) > 0; {
			watch, mask := binary.NativeEndian.Uint32(rest), binary.NativeEndian.Uint32(rest[4:])
			end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(rest[12:]))
			w.missed = w.missed || mask&unix.IN_Q_OVERFLOW != 0
			if mask == unix.IN_OPEN {
				name := bytes.TrimRight(rest[unix.SizeofInotifyEvent:end], "\x00")
				w.opened[path.Join(w.folders[watch], string(name))] = true
			}
			rest = rest[end:]
		}
	}
}
