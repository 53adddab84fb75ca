package dirfd

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// Watch adds this very folder to an inotify instance, whatever its path is by now.
func (h Handle) Watch(inotify int, mask uint32) (int, error) {
	return unix.InotifyAddWatch(inotify, "/proc/self/fd/"+strconv.Itoa(h.fd), mask)
}
