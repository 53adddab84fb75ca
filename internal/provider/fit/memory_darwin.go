package fit

import "golang.org/x/sys/unix"

// Memory returns the bytes of memory that this machine has, or zero.
func Memory() int64 {
	total, _ := unix.SysctlUint64("hw.memsize")
	return int64(total)
}
