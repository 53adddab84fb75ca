package dirfd

import (
	"cmp"
	"errors"
	"io"
	"os"
	"syscall"
)

// Handle is an open folder.
type Handle struct{ root *os.Root }

// Open returns a Handle on a root's own folder.
func Open(root *os.Root) (Handle, error) { return Handle{root}.OpenDir(".") }

// OpenDir opens a folder beneath this one, by a path with slashes.
func (h Handle) OpenDir(rel string) (Handle, error) {
	root, err := h.root.OpenRoot(rel)
	return Handle{root}, err
}

// Close must be called once.
func (h Handle) Close() { _ = h.root.Close() }

// HasReliableTimes is never so, for lack of a change time.
func (h Handle) HasReliableTimes() bool { return false }

// Birth does not know: a new file inherits the time of one that just had its name.
func (h Handle) Birth(string) (born int64, links int) { return 0, 0 }

// Created returns the creation time that the system keeps for a name, or 0. Unlike Birth, it may be earlier than the truth.
func (h Handle) Created(name string) int64 {
	info, err := h.root.Lstat(name)
	if err != nil {
		return 0
	}
	return max(info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds(), 0)
}

// Names lists the folder, in no order, or gives ErrTooManyEntries.
func (h Handle) Names(limit int) (names []string, _ error) {
	folder, err := h.root.Open(".")
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	for len(names) <= limit {
		more, err := folder.Readdirnames(1024)
		if errors.Is(err, io.EOF) {
			return names, nil
		} else if err != nil {
			return nil, err
		}
		names = append(names, more...)
	}
	return nil, ErrTooManyEntries
}

// File opens a regular file by its name.
func (h Handle) File(name string) (io.ReadSeekCloser, error) {
	if stat, err := h.Stat(name); err != nil || !stat.Mode.IsRegular() {
		return nil, cmp.Or(err, errNotFile)
	}
	return h.root.Open(name)
}

// Stat describes what has this name, and not what it links to.
func (h Handle) Stat(name string) (Stat, error) {
	info, err := h.root.Lstat(name)
	if err != nil {
		return Stat{}, err
	}
	return Stat{Size: info.Size(), Mtime: info.ModTime().UnixNano(), Mode: info.Mode()}, nil
}
