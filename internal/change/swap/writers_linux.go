package swap

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// hasWriter asks for a read lease, which Linux refuses while the file is open for writing.
// Whoever opens it for writing before the release sends this process SIGIO, which Go ignores.
func hasWriter(f *os.File) bool {
	if isRemote(f) {
		return isLocked(f)
	}
	_, err := unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if err != nil {
		// Only a file's owner gets a lease, and not on every file system.
		return errors.Is(err, unix.EAGAIN) || isLocked(f)
	}
	// Closing is not enough, since a child that is being started shares the descriptor.
	_, _ = unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
	return false
}

// isRemote says that the file is on NFS or SMB, which also refuse a lease on a file that nobody has open.
func isRemote(f *os.File) bool {
	var system unix.Statfs_t
	if unix.Fstatfs(int(f.Fd()), &system) != nil {
		return false
	}
	kind := uint32(system.Type)
	return kind == unix.NFS_SUPER_MAGIC || kind == unix.CIFS_SUPER_MAGIC || kind == unix.SMB2_SUPER_MAGIC
}
