package cli

import "syscall"

// detached keeps Ctrl-C in Ambit's terminal from reaching a process.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
