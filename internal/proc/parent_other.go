//go:build unix && !linux

package proc

import "syscall"

// dieWithParent has no equivalent here; the sandbox's supervisor stands in for it.
func dieWithParent(*syscall.SysProcAttr) {}
