package scan

import "golang.org/x/sys/unix"

// datesFolders says that the file system is known to stamp a folder whenever
// its names change.
func (h handle) datesFolders() bool {
	var info unix.Statfs_t
	return unix.Fstatfs(h.fd, &info) == nil && unix.ByteSliceToString(info.Fstypename[:]) == "apfs"
}

// birth does not know: giving a new file an old time, as tar does, backdates its birth here too.
func (h handle) birth(string) (born int64, links int) { return 0, 0 }
