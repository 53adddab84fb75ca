package sandbox

import (
	"errors"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"ambit/internal/proc"
)

// namespace is a command in a PID namespace, which ends as a whole with its first process.
type namespace struct {
	channel *channel
	// pidfd tells when that process has gone; it is -1 if it is gone already.
	pidfd int

	mu    sync.Mutex
	ended bool
}

func newNamespace(channel *channel) *namespace {
	n := &namespace{channel: channel, pidfd: -1, ended: channel.childPID == 0}
	if fd, err := unix.PidfdOpen(channel.childPID, 0); err == nil {
		n.pidfd = fd
	}
	return n
}

func (n *namespace) Wait() proc.Exit {
	exit := n.channel.exit()
	// Bubblewrap's exit ends the namespace; nothing may still be writing when the caller looks at the files.
	for n.pidfd >= 0 {
		const patience = 10_000 // milliseconds, for a process stuck in the kernel
		if _, err := unix.Poll([]unix.PollFd{{Fd: int32(n.pidfd), Events: unix.POLLIN}}, patience); !errors.Is(err, unix.EINTR) {
			break
		}
	}
	n.release()
	return exit
}

// Terminate signals the group that the first process leads, which itself ignores the signal.
func (n *namespace) Terminate() { n.signal(-n.channel.childPID, unix.SIGTERM) }

func (n *namespace) Kill() { n.signal(n.channel.childPID, unix.SIGKILL) }

func (n *namespace) signal(pid int, signal syscall.Signal) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.ended {
		_ = unix.Kill(pid, signal) // it may just have exited
	}
}

func (n *namespace) release() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.ended = true
	n.channel.conn.Close()
	if n.pidfd >= 0 {
		unix.Close(n.pidfd)
	}
}
