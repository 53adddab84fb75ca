package clone

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// File clones an open file to a path that does not exist yet.
func File(source *os.File, to string) error {
	f, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(unix.IoctlFileClone(int(f.Fd()), int(source.Fd())), f.Close()); err != nil {
		return errors.Join(err, os.Remove(to))
	}
	return nil
}

// Possible says whether a file can be cloned into a folder. It tries that with a file that never gets a name.
func Possible(source *os.File, folder string) bool {
	fd, err := unix.Open(folder, unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	return unix.IoctlFileClone(fd, int(source.Fd())) == nil
}
