// Package dirfd reads large trees quickly, through open folders.
//
// The first Handle comes from os.Root, and no call follows a link or goes up, so
// none leaves that root. os.Root would do the same, but resolves each path anew
// and allocates a FileInfo for each file.
package dirfd

import (
	"errors"
	"io"
	"io/fs"
	"time"
)

// CoarseClock is how far the kernel's stamps on files may lag behind the time.
const CoarseClock = 50 * time.Millisecond

// ErrTooManyEntries refuses a folder with more names than were asked for.
var ErrTooManyEntries = errors.New("the folder has too many entries")

var errNotFile = errors.New("it is not a regular file")

// Stat is what shows that a file has changed. Where the system has no change
// time or inode, they are zero. All special files are fs.ModeIrregular.
type Stat struct {
	Size, Mtime, Ctime int64
	Inode              uint64
	Mode               fs.FileMode
	UID, GID           uint32
}

// Racy says that a write after the moment at, in nanoseconds, might leave the Stat as it is.
// It allows for the kernel's coarse clock, and for file systems that count in whole or even seconds.
func (s Stat) Racy(at int64) bool {
	changed, margin := s.Ctime, CoarseClock
	if changed == 0 {
		changed = s.Mtime
	}
	if changed%int64(time.Second) == 0 {
		margin += 2 * time.Second
	}
	return changed >= at-int64(margin)
}

// Read returns the start of a regular file, or nothing.
func (h Handle) Read(name string, limit int64) string {
	if stat, err := h.Stat(name); err != nil || !stat.Mode.IsRegular() {
		return ""
	}
	file, err := h.File(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, limit))
	return string(text)
}
