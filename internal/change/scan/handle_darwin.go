package scan

import "golang.org/x/sys/unix"

// datesFolders says that the file system is known to stamp a folder whenever
// its names change.
func (h handle) datesFolders() bool {
	var info unix.Statfs_t
	return unix.Fstatfs(h.fd, &info) == nil && unix.ByteSliceToString(info.Fstypename[:]) == "apfs"
}
