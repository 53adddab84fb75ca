package change

import (
	"cmp"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"ambit/internal/proc/intercept"
	"ambit/internal/testenv"
)

func needInterception(t testing.TB) {
	t.Helper()
	if _, err := runIntercepted(exec.CommandContext(t.Context(), "true"), func(intercept.Call) error { return nil }); err != nil || !intercept.CanInspect() {
		testenv.Missing(t, "a seccomp listener")
	}
}

func runIntercepted(cmd *exec.Cmd, handle intercept.Handler) (output []byte, err error) {
	var failed error
	err = onInterceptedThread(handle, func() { output, failed = cmd.CombinedOutput() })
	return output, cmp.Or(err, failed)
}

// onInterceptedThread does some work on a filtered thread, which ends with its goroutine.
func onInterceptedThread(handle intercept.Handler, work func()) (err error) {
	listeners, done := make(chan *os.File, 1), make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		var listener *os.File
		if err = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err == nil {
			listener, err = intercept.Install(false)
		}
		if listeners <- listener; err == nil {
			work()
		}
	}()
	if listener := <-listeners; listener != nil {
		defer intercept.Serve(listener, handle)()
	}
	<-done
	return err
}

// killSelfAfter has the kernel send SIGKILL, so that the moment does not depend on Go's scheduler.
func killSelfAfter(delay time.Duration) {
	var timer int32
	event := [16]int32{2: int32(unix.SIGKILL)} // struct sigevent
	when := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(delay))}
	_, _, errno := unix.Syscall(unix.SYS_TIMER_CREATE, unix.CLOCK_MONOTONIC, uintptr(unsafe.Pointer(&event)), uintptr(unsafe.Pointer(&timer)))
	if errno == 0 {
		_, _, errno = unix.Syscall6(unix.SYS_TIMER_SETTIME, uintptr(timer), 0, uintptr(unsafe.Pointer(&when)), 0, 0, 0)
	}
	if errno != 0 {
		panic(errno)
	}
}
