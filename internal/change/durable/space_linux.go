package durable

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// FreeSpace is how many bytes an ordinary user can still write in a folder, where the system says.
func FreeSpace(dir string) (free uint64, known bool) {
	var system unix.Statfs_t
	if unix.Statfs(dir, &system) != nil || system.Blocks == 0 {
		return 0, false
	}
	return system.Bavail * uint64(system.Bsize), true
}

// Reserve makes a file that takes up room, unless there is one.
func Reserve(path string, size int64) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(unix.Fallocate(int(f.Fd()), 0, 0, size), f.Close())
}
