package command

import (
	"context"

	"ambit/internal/extension/hook"
	"ambit/internal/tool"
)

// Hook runs one of the user's hooks, sandboxed and checkpointed as run_command would.
func (r *Runner) Hook(ctx context.Context, in tool.Invocation, job hook.Job) (hook.Output, error) {
	stderr := newOutput(r.config.Masker, nil)
	p := plan{label: brief(job.Label), dir: r.config.Workspace.Dir(), env: job.Env, stdin: job.Stdin, timeout: job.Timeout, stderr: stderr, readable: job.Readable}
	argv := job.Argv
	if job.Script != "" {
		shell, err := r.shell()
		if err != nil {
			return hook.Output{}, err
		}
		argv = []string{shell, "-c", job.Script}
	}
	program, err := r.Resolve(argv, "")
	if err != nil {
		return hook.Output{}, err
	}
	p.path, p.argv = program.Executable, argv
	e, err := r.start(ctx, in, p)
	if err != nil {
		return hook.Output{}, err
	}
	end := r.finish(ctx, e)
	_ = stderr.Close() // nothing behind it can fail
	r.reportWithheld(e, in)
	out := hook.Output{Exit: end.exit, Stdout: e.output.take().ends, Stderr: stderr.take().ends, Changes: end.changes, Unlisted: end.unlisted}
	for _, warning := range end.warnings {
		out.Warnings = append(out.Warnings, warning.Map(r.config.Masker.Mask))
	}
	return out, end.err
}
