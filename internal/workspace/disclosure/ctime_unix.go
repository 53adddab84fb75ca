//go:build unix

package disclosure

import (
	"time"

	"golang.org/x/sys/unix"
)

// changeTime is when a file or its name last changed. Unlike the modification time, no command can set it.
func changeTime(path string) (time.Time, bool) {
	var stat unix.Stat_t
	err := unix.Lstat(path, &stat)
	return time.Unix(stat.Ctim.Unix()), err == nil
}
