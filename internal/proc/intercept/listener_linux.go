package intercept

import (
	"errors"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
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

const (
	// patience is how long one call may keep the next from being received.
	patience = time.Millisecond
	// burst is how long after a call the next is waited for without telling Go's scheduler.
	burst = 2 * time.Millisecond
)

// server answers one listener.
//
// One goroutine receives and answers the calls, since waking a second thread costs more than all the rest. A call must
// not be left waiting, though: the Handler may take minutes, and until a call is received, a signal can make it fail
// with EINTR. So a receiver that stays on one call is replaced, and ends when it has answered that.
type server struct {
	decoder
	handle Handler
	// listener is the filter's, and stopped is an eventfd.
	listener, stopped int
	// turn counts up before and after each answer, so it is odd during one.
	turn atomic.Uint64
	// active wakes the watchdog, and ended is closed by the last receiver.
	active, ended chan struct{}
	working       sync.WaitGroup
}

// Serve answers a listener's calls until stop, which waits for the Handler and closes the listener.
// A process that outlives it gets ENOSYS from every call that would have been held.
func Serve(listener *os.File, handle Handler) (stop func()) {
	stopped, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		listener.Close()
		return func() {}
	}
	s := &server{
		decoder: decoder{table: append(systemCalls(), startCall())}, handle: handle, listener: int(listener.Fd()), stopped: stopped,
		active: make(chan struct{}, 1), ended: make(chan struct{}),
	}
	// From Linux 6.6, this hands the processor straight to whoever answers.
	_ = unix.IoctlSetInt(s.listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	s.working.Go(s.receive)
	s.working.Go(s.watch)
	return sync.OnceFunc(func() {
		_, _ = unix.Write(stopped, []byte{1, 7: 0}) // its counter cannot overflow
		s.working.Wait()
		s.view.close()
		unix.Close(stopped)
		listener.Close()
	})
}

func (s *server) receive() {
	for inBurst := false; s.await(inBurst); inBurst = true {
		var n notification
		if ioctl(s.listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &n) != nil {
			continue
		}
		turn := s.turn.Add(1)
		select {
		case s.active <- struct{}{}:
		default:
		}
		s.answer(&n)
		if !s.turn.CompareAndSwap(turn, turn+1) {
			return
		}
	}
	close(s.ended)
}

// watch replaces a receiver that stays on one call. It sleeps while there are no calls.
func (s *server) watch() {
	var last uint64
	var due <-chan time.Time
	for active := s.active; ; {
		select {
		case <-s.ended:
			return
		case <-active:
		case <-due:
			if last%2 == 1 && s.turn.CompareAndSwap(last, last+1) {
				s.working.Go(s.receive)
			} else if s.turn.Load() == last {
				active, due = s.active, nil
				continue
			}
		}
		last, active, due = s.turn.Load(), nil, time.After(patience)
	}
}

// await reports whether a call waits. It is false once stopped, or when no process is left.
func (s *server) await(inBurst bool) bool {
	fds := [...]unix.PollFd{{Fd: int32(s.listener), Events: unix.POLLIN}, {Fd: int32(s.stopped), Events: unix.POLLIN}}
	if inBurst {
		// The scheduler would hand this thread's share to another and back, for every call. It can still interrupt by a signal.
		timeout := unix.NsecToTimespec(int64(burst))
		_, _, _ = unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&fds)), uintptr(len(fds)), uintptr(unsafe.Pointer(&timeout)), 0, 0, 0)
	}
	// POLLERR is how the listener tells of a signal.
	for fds[1].Revents == 0 && fds[0].Revents&^unix.POLLERR == 0 {
		if _, err := unix.Poll(fds[:], -1); err != nil && !errors.Is(err, unix.EINTR) {
			return false
		}
	}
	return fds[1].Revents == 0 && fds[0].Revents&unix.POLLIN != 0
}

func (s *server) answer(n *notification) {
	reply := response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	calls := s.decode(n, make([]Call, 0, 2))
	// If the caller has died meanwhile, its process ID may be another's.
	if len(calls) > 0 && ioctl(s.listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, &n.id) != nil {
		return
	}
	for _, call := range calls {
		call.Caller = Caller{Thread: n.pid, number: n.number, id: n.id}
		err := s.handle(call)
		if err == nil {
			continue
		}
		reply.flags = 0
		if opened, is := errors.AsType[OpenedError](err); is && s.send(n, opened.File) {
			return
		}
		if !errors.Is(err, ErrDone) {
			reply.errno = -int32(unix.EDQUOT)
		}
		break
	}
	_ = ioctl(s.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &reply) // it fails only if the caller has died
}

// addedFile is struct seccomp_notif_addfd.
type addedFile struct {
	id                  uint64
	flags, source, _, _ uint32
}

// send answers a call with a descriptor for file, and closes that. It waits for the caller to take it.
func (s *server) send(n *notification, file *os.File) bool {
	defer file.Close()
	added := addedFile{id: n.id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, source: uint32(file.Fd())}
	// The kernel takes the call for answered even if a signal ends the wait, so none may arrive meanwhile.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var all, before unix.Sigset_t
	for i := range all.Val {
		all.Val[i] = ^all.Val[i]
	}
	if unix.PthreadSigmask(unix.SIG_BLOCK, &all, &before) != nil {
		return false
	}
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(s.listener), unix.SECCOMP_IOCTL_NOTIF_ADDFD, uintptr(unsafe.Pointer(&added)))
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil) // it has just worked
	return errno == 0
}

// ioctl is for those that return at once.
func ioctl[T any](fd int, request uintptr, argument *T) error {
	for {
		switch _, _, errno := unix.RawSyscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(argument))); errno {
		case 0:
			return nil
		case unix.EINTR:
		default:
			return errno
		}
	}
}
