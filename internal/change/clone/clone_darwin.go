package clone

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// File clones an open file to a path that does not exist yet.
func File(source *os.File, to string) error {
	if err := unix.Fclonefileat(int(source.Fd()), unix.AT_FDCWD, to, unix.CLONE_NOOWNERCOPY); err != nil {
		return err
	}
	if err := unlock(to); err != nil {
		return errors.Join(err, os.Remove(to))
	}
	return nil
}

// unlock lets the owner link and remove a clone, which has the original's attributes.
// The other flags stay, since one of them says that the content is compressed.
func unlock(path string) error {
	const locks = unix.UF_IMMUTABLE | unix.UF_APPEND
	var st unix.Stat_t
	err := unix.Lstat(path, &st)
	if err == nil && st.Flags&locks != 0 {
		err = unix.Chflags(path, int(st.Flags&^locks))
	}
	return errors.Join(err, os.Chmod(path, 0o600))
}

// Possible says whether a file can be cloned into a folder.
func Possible(source *os.File, folder string) bool {
	var from, to unix.Statfs_t
	if unix.Fstatfs(int(source.Fd()), &from) != nil || unix.Statfs(folder, &to) != nil {
		return false
	}
	return from.Fsid == to.Fsid && unix.ByteSliceToString(from.Fstypename[:]) == "apfs"
}
