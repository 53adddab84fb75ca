//go:build unix

package ondevice

import "golang.org/x/sys/unix"

// FreeSpace returns the bytes that this user may still write to a folder's disk.
func FreeSpace(dir string) (int64, error) {
	var info unix.Statfs_t
	err := unix.Statfs(dir, &info)
	return int64(info.Bavail * uint64(info.Bsize)), err
}
