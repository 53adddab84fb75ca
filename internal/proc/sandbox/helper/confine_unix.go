//go:build unix

package helper

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"

	"ambit/internal/proc/intercept"

	"golang.org/x/sys/unix"
)

func init() {
	if Role() == RoleConfine {
		Exit(confine())
	}
}

// confine restricts this thread and replaces the process with the command.
func confine() error {
	runtime.LockOSThread()
	spec, _, err := Receive()
	if err != nil {
		return err
	}
	if err := errors.Join(MarkCommands(), restrict(spec)); err != nil {
		return err
	}
	if err := os.Chdir(spec.Dir); err != nil {
		return err
	}
	if spec.Terminal != "" {
		_, _ = unix.Setsid() // that fails if it leads a session already
		if err := unix.IoctlSetInt(CommandStdio, unix.TIOCSCTTY, 0); err != nil {
			return fmt.Errorf("take the terminal: %w", err)
		}
	}
	if spec.Probe != nil {
		if err := spec.Probe.check(); err != nil {
			return err
		}
	}
	// This fails if Ambit died before the sandbox was tied to its life.
	if err := reportReady(spec); err != nil || spec.Probe != nil {
		return err
	}
	for fd := range CommandStdio {
		if err := unix.Dup2(CommandStdio+fd, fd); err != nil {
			return err
		}
		syscall.CloseOnExec(CommandStdio + fd)
	}
	return CannotRun(spec.Path, syscall.Exec(spec.Path, spec.Argv, spec.Env))
}

// reportReady lets only the self-test go without a listener that was asked for, since a command's changes would be lost.
func reportReady(spec Spec) error {
	report := Report{Ready: true}
	var attached []int
	if spec.ProxyPort != 0 {
		// If a background command has taken the port, this one goes without a network.
		if socket, err := listenOnLoopback(spec.ProxyPort); err == nil {
			defer unix.Close(socket)
			report.Proxy, attached = true, append(attached, socket)
		}
	}
	if spec.Intercept {
		listener, err := intercept.Install(spec.InterceptStarts)
		if err == nil {
			defer listener.Close()
			attached = append(attached, int(listener.Fd()))
		} else if spec.Probe == nil {
			return err
		}
	}
	if len(attached) == 0 {
		return report.Send()
	}
	line, _ := json.Marshal(report) // it always encodes
	return unix.Sendmsg(unix.Stdout, append(line, '\n'), unix.UnixRights(attached...), nil, 0)
}

// listenOnLoopback does without package net, whose init would delay every command.
func listenOnLoopback(port int) (int, error) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
	if err != nil {
		return 0, err
	}
	err = errors.Join(
		unix.SetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1),
		unix.Bind(socket, &unix.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}),
		unix.Listen(socket, unix.SOMAXCONN),
	)
	if err != nil {
		unix.Close(socket)
	}
	return socket, err
}

// CannotRun explains why a program could not be executed.
func CannotRun(path string, err error) error {
	if errors.Is(err, syscall.ENOEXEC) {
		return fmt.Errorf("cannot run %s: %w (a script needs a #! line, or name its interpreter first)", path, err)
	}
	return fmt.Errorf("cannot run %s: %w", path, err)
}

func (p *Probe) check() error {
	if file, err := os.Open(p.Unreadable); err == nil {
		file.Close()
		return errors.New("a file outside the sandbox could be opened")
	}
	file, err := os.CreateTemp(p.Writable, "probe")
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}
