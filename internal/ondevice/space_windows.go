package ondevice

import "golang.org/x/sys/windows"

// FreeSpace returns the bytes that this user may still write to a folder's disk.
func FreeSpace(dir string) (int64, error) {
	name, err := windows.UTF16PtrFromString(dir)
	if err != nil {
		return 0, err
	}
	var free uint64
	err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	return int64(free), err
}
