package document

import "syscall"

// giveUpAccess leaves the process unable to open another file or socket.
func giveUpAccess() {
	_ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{}) // lowering a limit is always allowed
}
