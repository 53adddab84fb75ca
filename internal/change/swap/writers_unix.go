//go:build linux || darwin

package swap

import (
	"os"

	"golang.org/x/sys/unix"
)

// HasWriter says that a process has the file open for writing, as far as the system can tell.
func (v *View) HasWriter(name string) bool {
	f, err := v.root.OpenFile(name, os.O_RDONLY|nonBlocking, 0)
	if err != nil {
		return false
	}
	defer f.Close()
	return hasWriter(f)
}

// isLocked says that another process has a lock on some part of the file, as databases do.
func isLocked(f *os.File) bool {
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	return unix.FcntlFlock(f.Fd(), unix.F_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK
}
