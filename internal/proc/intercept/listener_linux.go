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

// server answers one listener.
//
// One thread receives and answers most calls, since waking another costs more than all the rest. A call must not be
// left waiting, though: the Handler may take minutes, and until a call is received, a signal can make it fail
// with EINTR. So while that thread is in the Handler, a standby receives the calls, and starts a goroutine for each.
type server struct {
	decoder
	handle Handler
	// listener is the filter's, stopped is an eventfd, and standby is an epoll instance that has both.
	listener, stopped, standby int
	// receiving is held from seeing that a call waits until receiving it, which would block for good if another had.
	receiving sync.Mutex
	working   sync.WaitGroup
}

// Serve answers a listener's calls until stop, which waits for the Handler and closes the listener.
// A process that outlives it gets ENOSYS from every call that would have been held.
func Serve(listener *os.File, handle Handler) (stop func()) {
	s := &server{decoder: decoder{table: systemCalls()}, handle: handle, listener: int(listener.Fd())}
	release := func() {
		s.view.close()
		unix.Close(s.stopped)
		unix.Close(s.standby)
		listener.Close()
	}
	if s.open() != nil {
		release()
		return func() {}
	}
	s.working.Go(s.serve)
	s.working.Go(s.standBy)
	return sync.OnceFunc(func() {
		_, _ = unix.Write(s.stopped, []byte{1, 7: 0}) // its counter cannot overflow
		s.working.Wait()
		release()
	})
}

func (s *server) open() error {
	// From Linux 6.6, this hands the processor straight to whoever answers.
	_ = unix.IoctlSetInt(s.listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	// One that cannot be made is -1, which cannot be watched.
	s.stopped, _ = unix.Eventfd(0, unix.EFD_CLOEXEC)
	s.standby, _ = unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	return errors.Join(
		unix.EpollCtl(s.standby, unix.EPOLL_CTL_ADD, s.stopped, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(s.stopped)}),
		unix.EpollCtl(s.standby, unix.EPOLL_CTL_ADD, s.listener, &unix.EpollEvent{Fd: int32(s.listener)}),
	)
}

func (s *server) serve() {
	s.receiving.Lock()
	defer s.receiving.Unlock()
	for s.await(-1) {
		var n notification
		if ioctl(s.listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &n) == nil {
			s.answer(&n, s.handleWithStandby)
		}
	}
}

func (s *server) handleWithStandby(call Call) error {
	watch := func(events uint32) {
		// Changing a watch allocates nothing, so it does not fail.
		_ = unix.EpollCtl(s.standby, unix.EPOLL_CTL_MOD, s.listener, &unix.EpollEvent{Events: events, Fd: int32(s.listener)})
	}
	s.receiving.Unlock()
	watch(unix.EPOLLIN)
	defer s.receiving.Lock()
	defer watch(0)
	return s.handle(call)
}

func (s *server) standBy() {
	for {
		var events [1]unix.EpollEvent
		_, err := unix.EpollWait(s.standby, events[:], -1)
		if err != nil && !errors.Is(err, unix.EINTR) || int(events[0].Fd) == s.stopped || events[0].Events&unix.EPOLLHUP != 0 {
			return
		}
		if !s.receiving.TryLock() {
			continue
		}
		n := new(notification)
		if s.await(0) && ioctl(s.listener, unix.SECCOMP_IOCTL_NOTIF_RECV, n) == nil {
			s.working.Go(func() { s.answer(n, s.handle) })
		}
		s.receiving.Unlock()
	}
}

// await reports whether a call comes within a timeout. It is false once stopped, or when no process is left.
func (s *server) await(timeout int) bool {
	for {
		fds := [...]unix.PollFd{{Fd: int32(s.listener), Events: unix.POLLIN}, {Fd: int32(s.stopped), Events: unix.POLLIN}}
		if _, err := unix.Poll(fds[:], timeout); !errors.Is(err, unix.EINTR) && fds[0].Revents != unix.POLLERR {
			return err == nil && fds[1].Revents == 0 && fds[0].Revents&unix.POLLIN != 0
		}
	}
}

func (s *server) answer(n *notification, handle Handler) {
	reply := response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	calls := s.decode(n, make([]Call, 0, 2))
	// If the caller has died meanwhile, its process ID may be another's.
	if len(calls) > 0 && ioctl(s.listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, &n.id) != nil {
		return
	}
	for _, call := range calls {
		if handle(call) != nil {
			reply.errno, reply.flags = -int32(unix.EDQUOT), 0
			break
		}
	}
	_ = ioctl(s.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &reply) // it fails only if the caller has died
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
