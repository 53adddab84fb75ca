package fit

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// Memory returns the bytes of memory that this machine has, or zero.
func Memory() int64 {
	var status struct { // MEMORYSTATUSEX
		size, _ uint32
		total   uint64
		_       [6]uint64
	}
	status.size = uint32(unsafe.Sizeof(status))
	_, _, _ = windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx").Call(uintptr(unsafe.Pointer(&status)))
	return int64(status.total)
}
