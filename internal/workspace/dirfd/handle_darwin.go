package dirfd

import "golang.org/x/sys/unix"

// HasReliableTimes says that the file system is known to stamp a file whenever it is written, and a folder whenever
// its names change.
func (h Handle) HasReliableTimes() bool {
	var info unix.Statfs_t
	return unix.Fstatfs(h.fd, &info) == nil && unix.ByteSliceToString(info.Fstypename[:]) == "apfs"
}

// Birth does not know: giving a new file an old time, as tar does, backdates its birth here too.
func (h Handle) Birth(string) (born int64, links int) { return 0, 0 }

// Created returns the creation time that the system keeps for a name, or 0. Unlike Birth, it may be earlier than the truth.
func (h Handle) Created(name string) int64 {
	var st unix.Stat_t
	if unix.Fstatat(h.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return 0
	}
	return max(st.Btim.Nano(), 0)
}

func (h Handle) openBeneath(string) (Handle, bool) { return Handle{}, false }
