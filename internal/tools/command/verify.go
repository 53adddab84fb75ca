package command

import (
	"context"
	"io"
	"time"

	"ambit/internal/proc"
	"ambit/internal/proc/intercept"
	"ambit/internal/tool"
)

// UserCommand is a command of the user's own that Ambit runs for them, such as a goal's check.
type UserCommand struct {
	Argv []string
	// Env lists NAME=value pairs to add.
	Env     []string
	Network bool
	// Auxiliary says that it only prepares for the user's commands, so OnVerify is not told of it.
	Auxiliary bool
	// Output, if set, is given all of the output, masked and without escape sequences.
	Output io.Writer
	// OnStart is as in sandbox.Command.
	OnStart func(program string, how intercept.Started)
}

// Verdict is how a UserCommand command ended.
type Verdict struct {
	// Result is what a model would be told.
	tool.Result
	Program string
	Exit    proc.Exit
	Took    time.Duration
}

// Verify is Exec for a caller that needs the exit status itself. The command gets the longest timeout.
func (r *Runner) Verify(ctx context.Context, in tool.Invocation, given UserCommand) (Verdict, error) {
	program, err := r.Resolve(given.Argv, "")
	if err != nil {
		return Verdict{}, err
	}
	if r.OnVerify != nil && !given.Auxiliary {
		defer r.OnVerify(given.Argv)()
	}
	e, err := r.start(ctx, in, plan{
		label: brief(proc.Join(given.Argv)), path: program.Executable, argv: given.Argv, dir: r.config.Workspace.Dir(),
		env: given.Env, timeout: maxTimeout, network: given.Network, wholeOutput: given.Output, onStart: given.OnStart,
	})
	if err != nil {
		return Verdict{}, err
	}
	end := r.finish(ctx, e)
	return Verdict{r.result(e, end, in), program.Executable, end.exit, time.Since(e.started)}, end.err
}

// RunScript runs a script of the user's as run_command would, without asking, and with the longest timeout.
func (r *Runner) RunScript(ctx context.Context, in tool.Invocation, script string) (tool.Result, error) {
	action, err := r.prepare(ctx, runInput{Script: script, TimeoutS: int(maxTimeout.Seconds())}, false)
	if err != nil {
		return tool.Result{}, err
	}
	return action.Run(ctx, in)
}

// SeesAllChanges reports whether the journal learns of every change that a command makes, in ignored folders too.
func (r *Runner) SeesAllChanges(ctx context.Context) bool { return r.config.Sandbox.Intercepts(ctx) }
