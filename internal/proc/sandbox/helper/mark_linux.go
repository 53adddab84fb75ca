package helper

import "golang.org/x/sys/unix"

// MarkCommands marks this process and all that descend from it, for good, so that the vault's key holder can refuse them.
//
// The mark is a hard limit of zero on file locks. Linux has not enforced that limit since 2.4, so nothing
// changes for a command. It survives exec, setsid and new namespaces, and only root can raise it.
func MarkCommands() error { return unix.Setrlimit(unix.RLIMIT_LOCKS, &unix.Rlimit{}) }

// MayBeCommand reports whether a process has the mark, or cannot be examined.
func MayBeCommand(pid int) bool {
	var limit unix.Rlimit
	return unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) != nil || limit.Max == 0
}
