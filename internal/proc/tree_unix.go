//go:build unix

package proc

import (
	"io"
	"os"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// group is a session and process group, named by its leader.
type group struct {
	pid    int
	exited chan Exit

	mu    sync.Mutex
	ended bool // the number may be another process's by now
}

func spawn(cmd Cmd, attr *os.ProcAttr) (Tree, error) {
	attr.Sys = &syscall.SysProcAttr{Setsid: true, Setctty: cmd.Terminal != nil}
	if !cmd.SurvivesParent {
		dieWithParent(attr.Sys)
	}
	if cmd.OwnNetwork {
		unshareNetwork(attr.Sys)
	}
	g := &group{exited: make(chan Exit, 1)}
	started := make(chan error)
	go func() {
		// The parent whose death Linux signals is the thread, so it has to outlive the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		process, err := os.StartProcess(cmd.Path, cmd.Argv, attr)
		if err != nil {
			started <- err
			return
		}
		g.pid = process.Pid
		started <- nil
		exit := Exit{Code: -1}
		if state, err := process.Wait(); err == nil {
			exit = ExitOf(state.Sys().(syscall.WaitStatus))
		}
		g.signal(unix.SIGKILL, true)
		g.exited <- exit
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return g, nil
}

// Leader returns the ID of the process that Spawn started for a Tree.
func Leader(tree Tree) int { return tree.(*group).pid }

// ExitOf translates what the wait system call reports.
func ExitOf(status syscall.WaitStatus) Exit {
	if status.Signaled() {
		return Exit{Code: -1, Signal: unix.SignalName(status.Signal())}
	}
	return Exit{Code: status.ExitStatus()}
}

func (g *group) Wait() Exit { return <-g.exited }
func (g *group) Terminate() { g.signal(unix.SIGTERM, false) }
func (g *group) Kill()      { g.signal(unix.SIGKILL, false) }

func (g *group) signal(signal syscall.Signal, last bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.ended {
		_ = unix.Kill(-g.pid, signal) // the group may be empty
		g.ended = last
	}
}

// drain copies what pipe holds now. It is bounded by the most that a pipe can
// hold, since a stray process may go on filling it.
func drain(to io.Writer, pipe *os.File) {
	const pipeCapacity = 1 << 20
	conn, err := pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = conn.Control(func(fd uintptr) {
		buffer := make([]byte, 16<<10)
		for total := 0; total < pipeCapacity; {
			n, _ := unix.Read(int(fd), buffer) // the pipe does not block
			if n <= 0 {
				return
			}
			if _, err := to.Write(buffer[:n]); err != nil {
				return
			}
			total += n
		}
	})
}
