package intercept

import (
	"errors"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// notification is struct seccomp_notif.
type notification struct {
	id          uint64
	pid, _      uint32
	number, abi uint32
	_           uint64
	args        [6]uint64
}

// response is struct seccomp_notif_resp.
type response struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

// Serve answers a listener's calls until stop, which waits for the Handler and closes the listener.
// A process that outlives it gets ENOSYS from every call that would have been held.
func Serve(listener *os.File, handle Handler) (stop func()) {
	fd := int(listener.Fd())
	stopped, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		listener.Close()
		return func() {}
	}
	// From Linux 6.6, this hands the processor straight to whoever answers.
	_ = unix.IoctlSetInt(fd, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	var working sync.WaitGroup
	working.Go(func() {
		for await(fd, stopped) {
			// Each is received at once, since until then a signal makes the call fail with EINTR.
			n := new(notification)
			if ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_RECV, n) == nil {
				working.Go(func() { answer(fd, n, handle) })
			}
		}
	})
	return sync.OnceFunc(func() {
		_, _ = unix.Write(stopped, []byte{1, 7: 0}) // its counter cannot overflow
		working.Wait()
		unix.Close(stopped)
		listener.Close()
	})
}

// await reports whether a call waits. It is false once stopped, or when no process is left.
func await(listener, stopped int) bool {
	for {
		fds := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}, {Fd: int32(stopped), Events: unix.POLLIN}}
		if _, err := unix.Poll(fds, -1); !errors.Is(err, unix.EINTR) && fds[0].Revents != unix.POLLERR {
			return err == nil && fds[1].Revents == 0 && fds[0].Revents&unix.POLLIN != 0
		}
	}
}

func answer(listener int, n *notification, handle Handler) {
	reply := &response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	calls := decode(n)
	// If the caller has died meanwhile, its process ID may be another's.
	if len(calls) > 0 && ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, &n.id) != nil {
		return
	}
	for _, call := range calls {
		if handle(call) != nil {
			reply.errno, reply.flags = -int32(unix.EDQUOT), 0
			break
		}
	}
	_ = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, reply) // it fails only if the caller has died
}

func ioctl[T any](fd int, request uintptr, argument *T) error {
	for {
		switch _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(argument))); errno {
		case 0:
			return nil
		case unix.EINTR:
		default:
			return errno
		}
	}
}
