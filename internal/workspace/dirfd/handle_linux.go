package dirfd

import "golang.org/x/sys/unix"

// HasReliableTimes says that the file system is known to stamp a file whenever it is written, and a folder whenever
// its names change. Shared and FAT file systems may not.
func (h Handle) HasReliableTimes() bool {
	var info unix.Statfs_t
	if unix.Fstatfs(h.fd, &info) != nil {
		return false
	}
	const zfs = 0x2fc12fc1
	switch uint32(info.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs:
		return true
	}
	return false
}

// Birth returns when a file was made, or 0, and how many names it has.
func (h Handle) Birth(name string) (born int64, links int) {
	var st unix.Statx_t
	if unix.Statx(h.fd, name, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME|unix.STATX_NLINK, &st) != nil || st.Mask&unix.STATX_BTIME == 0 {
		return 0, 0
	}
	return st.Btime.Sec*1e9 + int64(st.Btime.Nsec), int(st.Nlink)
}

// Created returns the creation time that the system keeps for a name, or 0. Unlike Birth, it may be earlier than the truth.
func (h Handle) Created(name string) int64 {
	born, _ := h.Birth(name)
	return born
}

// openBeneath is OpenDir in one call, which an old kernel or a container may refuse.
func (h Handle) openBeneath(rel string) (Handle, bool) {
	fd, err := unix.Openat2(h.fd, rel, &unix.OpenHow{Flags: readFlags | unix.O_DIRECTORY, Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS})
	return Handle{fd}, err == nil
}
