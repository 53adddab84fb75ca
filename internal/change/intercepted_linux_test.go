package change

import (
	"os"
	"os/exec"
	"runtime"
	"testing"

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

// runIntercepted starts a process from a filtered thread, which ends with its goroutine.
func runIntercepted(cmd *exec.Cmd, handle intercept.Handler) (output []byte, err error) {
	listeners, done := make(chan *os.File, 1), make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		var listener *os.File
		if err = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err == nil {
			listener, err = intercept.Install()
		}
		if listeners <- listener; err == nil {
			output, err = cmd.CombinedOutput()
		}
	}()
	if listener := <-listeners; listener != nil {
		defer intercept.Serve(listener, handle)()
	}
	<-done
	return output, err
}
