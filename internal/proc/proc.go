// Package proc is the one way in which Ambit starts a process.
//
// A process gets exactly the environment that it is given, no controlling
// terminal but a new one, and an empty standard input unless one is supplied. When it exits,
// times out or is cancelled, everything that it started is ended too: its
// process group on Unix, its job object on Windows. A descendant that left the
// group cannot delay the result by holding an output pipe. Ending such
// descendants as well is the job of package sandbox, which builds on Supervise.
package proc

import (
	"context"
	"io"
	"os"
	"sync"
	"time"

	"ambit/internal/msg"
)

// GracePeriod is how long a process has between being asked to end and being killed.
const GracePeriod = time.Second

// Cmd describes a process.
type Cmd struct {
	// Path is the program to run. If empty, Argv[0] is looked up in the PATH of Env.
	Path string
	Argv []string
	Dir  string
	// Env is the whole environment.
	Env   []string
	Stdin io.Reader
	// Stdout and Stderr may be nil, to discard, or one and the same pointer, to
	// keep the order of the two streams. A writer that fails closes its pipe.
	Stdout, Stderr io.Writer
	// Terminal, if set, is its controlling terminal and all three of its standard files. What it prints goes to Stdout.
	Terminal *Terminal
	// Timeout is unlimited if zero.
	Timeout time.Duration
	// Pauses, if set, do not count toward Timeout.
	Pauses *Pauses
	// SurvivesParent spares the process when Ambit is killed. It is for one that
	// ends soon by itself, and has cleaning up to do.
	SurvivesParent bool
	// OwnNetwork starts it, on Linux, in a new network namespace that it may set up.
	OwnNetwork bool
}

// Exit is how a process ended.
type Exit struct {
	// Code is -1 if a signal ended the process.
	Code     int
	Signal   string
	TimedOut bool
}

// Tree is a started process with its descendants.
type Tree interface {
	// Wait blocks until the first process exits, then ends the others. It is called once.
	Wait() Exit
	// Terminate asks the processes to end, and Kill makes them. Both are harmless after Wait.
	Terminate()
	Kill()
}

// Process is a running Cmd. Its methods are safe for concurrent use.
type Process struct {
	stop     chan struct{}
	stopOnce sync.Once
	done     chan struct{}
	exit     Exit
	err      error
}

// Run runs cmd to its end. It fails only if cmd could not start or ctx ended.
func Run(ctx context.Context, cmd Cmd) (Exit, error) {
	process, err := Start(ctx, cmd)
	if err != nil {
		return Exit{Code: -1}, err
	}
	return process.Wait()
}

// Start starts cmd, which runs until it exits, times out or is stopped, or ctx ends.
func Start(ctx context.Context, cmd Cmd) (*Process, error) {
	return Supervise(ctx, cmd, func(stdio []*os.File) (Tree, error) { return Spawn(cmd, stdio) })
}

// Supervise is Start for a caller that creates the process itself. It looks after
// the streams and the time limit of cmd. launch is given the three standard files.
func Supervise(ctx context.Context, cmd Cmd, launch func(stdio []*os.File) (Tree, error)) (*Process, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	streams, err := openStreams(cmd)
	if err != nil {
		return nil, err
	}
	tree, err := launch(streams.child)
	streams.closeChildEnds()
	if err != nil {
		streams.finish()
		return nil, err
	}
	process := &Process{stop: make(chan struct{}), done: make(chan struct{})}
	go func() {
		process.exit, process.err = await(ctx, tree, cmd, process.stop)
		streams.finish()
		close(process.done)
	}()
	return process, nil
}

// Spawn starts cmd as the head of a new Tree, with files as its descriptors
// from 0 up. It ignores the streams and the time limit of cmd.
func Spawn(cmd Cmd, files []*os.File) (Tree, error) {
	if len(cmd.Argv) == 0 {
		return nil, msg.New("program.none", "there is no program to run")
	}
	if cmd.Path == "" {
		path, err := LookPath(cmd.Argv[0], cmd.Dir, cmd.Env)
		if err != nil {
			return nil, err
		}
		cmd.Path = path
	}
	// A nil environment would mean Ambit's own.
	return spawn(cmd, &os.ProcAttr{Dir: cmd.Dir, Env: append([]string{}, cmd.Env...), Files: files})
}

func await(ctx context.Context, tree Tree, cmd Cmd, stop <-chan struct{}) (Exit, error) {
	exited := make(chan Exit, 1)
	go func() { exited <- tree.Wait() }()
	var expired <-chan struct{}
	if cmd.Timeout > 0 {
		limit, cancel := cmd.Pauses.WithTimeout(context.WithoutCancel(ctx), cmd.Timeout)
		defer cancel()
		expired = limit.Done()
	}
	end := func() Exit {
		tree.Terminate()
		if cmd.Terminal != nil {
			cmd.Terminal.ours.Close() // an interactive shell ends only when it is hung up on
		}
		defer time.AfterFunc(GracePeriod, tree.Kill).Stop()
		return <-exited
	}
	select {
	case exit := <-exited:
		return exit, nil
	case <-expired:
		exit := end()
		exit.TimedOut = true
		return exit, nil
	case <-stop:
		return end(), nil
	case <-ctx.Done():
		return end(), ctx.Err()
	}
}

// Wait blocks until the tree has ended and its output is written. The error is
// the context's, if that is what ended it.
func (p *Process) Wait() (Exit, error) {
	<-p.done
	return p.exit, p.err
}

// Stop ends the tree and waits for that.
func (p *Process) Stop() {
	p.stopOnce.Do(func() { close(p.stop) })
	<-p.done
}
