//go:build unix && !linux

package proc

import "syscall"

// unshareNetwork has no equivalent here, and no caller asks for it.
func unshareNetwork(*syscall.SysProcAttr) {}
