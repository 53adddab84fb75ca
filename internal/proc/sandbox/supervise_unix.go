//go:build unix

package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"
	"time"

	"ambit/internal/proc"
	"ambit/internal/proc/sandbox/helper"
	"ambit/internal/tool"
)

func serve(role string) error {
	switch role {
	case helper.RoleSupervise:
		return supervise()
	case helper.RoleNetns:
		return serveNetns()
	}
	return fmt.Errorf("the sandbox's helper has no role %q", role)
}

func unconfined() backend {
	return backend{level: tool.SandboxOff, launch: launchSupervised}
}

// supervised is a command under a supervisor, which takes a byte on its channel
// as the order to terminate it, and the channel's end as the order to kill it.
type supervised struct {
	channel    *channel
	supervisor proc.Tree
}

func launchSupervised(job *job, stdio []*os.File) (proc.Tree, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	channel, theirs, err := openChannel(syscall.SOCK_STREAM)
	if err != nil {
		return nil, err
	}
	cmd := proc.Cmd{Path: self, Argv: []string{"ambit", helper.Prefix + helper.RoleSupervise}, Dir: "/", SurvivesParent: true}
	supervisor, err := proc.Spawn(cmd, slices.Concat([]*os.File{theirs, theirs, theirs}, stdio))
	theirs.Close()
	if err != nil {
		channel.conn.Close()
		return nil, err
	}
	tree := &supervised{channel, supervisor}
	job.ancestor = proc.Leader(supervisor)
	if err := channel.begin(job); err != nil {
		tree.Kill()
		tree.Wait()
		return nil, err
	}
	return tree, nil
}

func (s *supervised) Wait() proc.Exit {
	exit := s.channel.exit()
	s.channel.conn.Close()
	s.supervisor.Kill()
	s.supervisor.Wait()
	return exit
}

func (s *supervised) Terminate() { _, _ = s.channel.conn.Write([]byte{0}) } // it may have ended

func (s *supervised) Kill() {
	const patience = 10 * time.Second // for a supervisor that has been stopped
	_ = s.channel.conn.CloseWrite()
	_ = s.channel.conn.SetReadDeadline(time.Now().Add(patience))
}

// supervise runs the command, and leaves none of its descendants behind.
func supervise() error {
	runtime.LockOSThread()
	spec, orders, err := helper.Receive()
	if err != nil {
		return err
	}
	pid, err := startSupervised(spec)
	if err != nil {
		return err
	}
	go func() {
		for {
			if _, err := orders.ReadByte(); err != nil {
				signalTree(pid, syscall.SIGKILL)
				return
			}
			signalTree(pid, syscall.SIGTERM)
		}
	}()
	var status syscall.WaitStatus
	for reaped := 0; reaped != pid; {
		if reaped, err = syscall.Wait4(-1, &status, 0, nil); err != nil && !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
	_ = syscall.Kill(-pid, syscall.SIGKILL) // the group may be empty
	for childrenRemain() && signalTree(pid, syscall.SIGKILL) {
		time.Sleep(time.Millisecond)
	}
	exit := proc.ExitOf(status)
	return helper.Report{ExitCode: &exit.Code, Signal: exit.Signal}.Send()
}

func startSupervised(spec helper.Spec) (int, error) {
	attr := &syscall.ProcAttr{Sys: &syscall.SysProcAttr{Setsid: true}}
	if err := errors.Join(helper.MarkCommands(), adoptOrphans(attr.Sys)); err != nil {
		return 0, err
	}
	end := helper.FirstExtra
	if spec.Landlock != nil && spec.Landlock.LimitTCP {
		end++
	}
	for fd := helper.CommandStdio; fd < end; fd++ {
		syscall.CloseOnExec(fd)
		defer syscall.Close(fd)
		attr.Files = append(attr.Files, uintptr(fd))
	}
	if spec.Wrapper == nil {
		attr.Dir, attr.Env, attr.Sys.Setctty = spec.Dir, spec.Env, spec.Terminal != ""
		pid, err := syscall.ForkExec(spec.Path, spec.Argv, attr)
		if err != nil {
			return 0, helper.CannotRun(spec.Path, err)
		}
		_ = helper.Report{Ready: true}.Send() // if Ambit is gone, the channel's end says so
		return pid, nil
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer ours.Close()
	attr.Files = append([]uintptr{theirs.Fd(), 1, 2}, attr.Files...)
	pid, err := syscall.ForkExec(spec.Wrapper[0], spec.Wrapper, attr)
	theirs.Close()
	if err != nil {
		return 0, helper.CannotRun(spec.Wrapper[0], err)
	}
	_ = json.NewEncoder(ours).Encode(spec) // a wrapper that fails says why itself
	return pid, nil
}

// childrenRemain reaps the children that have ended, and reports whether any has not.
func childrenRemain() bool {
	for {
		pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if pid <= 0 && !errors.Is(err, syscall.EINTR) {
			return err == nil
		}
	}
}

// signalTree signals the command's group and the descendants that left it. It
// reports whether it reached any process.
func signalTree(group int, signal syscall.Signal) bool {
	reached := syscall.Kill(-group, signal) == nil
	for _, pid := range descendants() {
		if own, err := syscall.Getpgid(pid); err == nil && own != group && syscall.Kill(pid, signal) == nil {
			reached = true
		}
	}
	return reached
}
