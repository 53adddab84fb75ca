package intercept

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const (
	// childVariable is set where a test runs again as the process that is held.
	childVariable = "AMBIT_TEST_HELD"
	// childSocket is where that process sends its listener.
	childSocket = 3
	// exitSkip is its status if the system lacks what the test needs.
	exitSkip = 77
	cwd      = unix.AT_FDCWD
)

// scene is a process that changes files in a folder of its own. A test has at most one.
type scene struct {
	// setup is a shell script that fills the folder first.
	setup string
	// act runs in the process, on the thread that is filtered.
	act func()
	// script, if set, is what the process becomes afterwards.
	script string
	// namespaces are the CLONE_NEW flags of the process, which is then root in a user namespace.
	namespaces uintptr
	// handle, if set, is called for each call after it has been noted.
	handle Handler
}

// expect runs the scene and compares its calls, written as "Rename a b +create".
func (s scene) expect(t *testing.T, want ...string) {
	t.Helper()
	if got := s.run(t); !slices.Equal(got, want) {
		t.Errorf("the calls were\n\t%s\nwant\n\t%s", strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
}

func (s scene) run(t *testing.T) (calls []string) {
	t.Helper()
	if os.Getenv(childVariable) != "" {
		s.play()
	}
	if !CanInspect() {
		t.Skip("this system does not let one process inspect another")
	}
	dir := get(filepath.EvalSymlinks(t.TempDir()))
	setup := exec.Command("sh", "-ec", s.setup)
	setup.Dir = dir
	if output, err := setup.CombinedOutput(); err != nil {
		t.Fatalf("setup: %v: %s", err, output)
	}
	var output bytes.Buffer
	child, listener := s.start(t, dir, &output)
	var mutex sync.Mutex
	stop := func() {}
	if listener != nil {
		stop = Serve(listener, func(call Call) error {
			mutex.Lock()
			calls = append(calls, describe(call, dir))
			mutex.Unlock()
			if s.handle == nil {
				return nil
			}
			return s.handle(call)
		})
	}
	err := child.Wait()
	stop()
	if child.ProcessState.ExitCode() == exitSkip {
		t.Skip(output.String())
	} else if err != nil {
		t.Fatalf("%v after %q: %s", err, calls, &output)
	}
	return calls
}

// start gives no listener if the process ends without one.
func (s scene) start(t *testing.T, dir string, output *bytes.Buffer) (*exec.Cmd, *os.File) {
	pair := get(unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0))
	defer unix.Close(pair[0])
	theirs := os.NewFile(uintptr(pair[1]), "socket")
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	child := exec.CommandContext(t.Context(), get(os.Executable()), "-test.run", pattern)
	child.Dir, child.Env = dir, []string{childVariable + "=1", "PATH=" + os.Getenv("PATH")}
	child.Stdout, child.Stderr, child.ExtraFiles = output, output, []*os.File{theirs}
	if s.namespaces != 0 {
		child.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  s.namespaces | unix.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
	}
	err := child.Start()
	theirs.Close()
	if err != nil && s.namespaces != 0 {
		t.Skipf("no user namespace: %v", err)
	}
	must(err)
	control := make([]byte, unix.CmsgSpace(4))
	length := 0
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		_, length, _, _, err = unix.Recvmsg(pair[0], make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	}
	if length == 0 {
		return child, nil
	}
	fds := get(unix.ParseUnixRights(&get(unix.ParseSocketControlMessage(control))[0]))
	return child, os.NewFile(uintptr(fds[0]), "listener")
}

// play does not return.
func (s scene) play() {
	runtime.LockOSThread()
	must(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	listener, err := Install(false)
	need(err)
	must(unix.Sendmsg(childSocket, []byte{0}, unix.UnixRights(int(listener.Fd())), nil, 0))
	listener.Close()
	if s.act != nil {
		s.act()
	}
	if s.script != "" {
		must(unix.Exec("/bin/sh", []string{"sh", "-ec", s.script}, os.Environ()))
	}
	unix.Exit(0)
}

func describe(call Call, dir string) string {
	words := []string{[]string{"", "Write", "Append", "Create", "Remove", "Rename", "Chmod", "Link", "Unknown"}[call.Op]}
	for _, path := range []string{call.Path, call.To} {
		if path == dir {
			words = append(words, ".")
		} else if path != "" {
			words = append(words, strings.TrimPrefix(path, dir+"/"))
		}
	}
	if call.MayCreate {
		words = append(words, "+create")
	}
	if call.NoReplace {
		words = append(words, "+noreplace")
	}
	if call.Exchange {
		words = append(words, "+exchange")
	}
	return strings.Join(words, " ")
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func get[T any](value T, err error) T {
	must(err)
	return value
}

// need skips the test, from its process, if something that not every system has has failed.
func need(err error) {
	if err != nil {
		fmt.Println("this system refuses:", err)
		unix.Exit(exitSkip)
	}
}

func fails(err error, want unix.Errno) {
	if !errors.Is(err, want) {
		panic(fmt.Sprintf("got %v, want %v", err, want))
	}
}

func open(path string, flags int) int { return get(unix.Open(path, flags, 0o600)) }

func tryOpen(path string, flags int) error {
	_, err := unix.Open(path, flags, 0o600)
	return err
}

func link(fd int) string { return fmt.Sprint("/proc/self/fd/", fd) }
