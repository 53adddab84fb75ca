//go:build unix

package proof

import (
	"io/fs"

	"golang.org/x/sys/unix"
)

// written returns when a file last changed, in nanoseconds, by a time that no command can set.
func written(abs string, info fs.FileInfo) int64 {
	var stat unix.Stat_t
	if unix.Lstat(abs, &stat) != nil {
		return info.ModTime().UnixNano()
	}
	return stat.Ctim.Nano()
}
