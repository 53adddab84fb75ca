package scan

import "golang.org/x/sys/unix"

// datesFolders says that the file system is known to stamp a folder whenever
// its names change. Shared and FAT file systems may not.
func (h handle) datesFolders() bool {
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
