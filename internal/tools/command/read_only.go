package command

import (
	"context"

	"ambit/internal/tool"
)

// readOnlyInput is the part of runInput that a read-only command can use.
type readOnlyInput struct {
	Argv     []string          `json:"argv,omitempty" jsonschema:"Preferred; no shell"`
	Script   string            `json:"script,omitempty" jsonschema:"Bash"`
	Cwd      string            `json:"cwd,omitempty" alias:"workdir working_dir working_directory directory dir"`
	Env      map[string]string `json:"env,omitempty"`
	Stdin    string            `json:"stdin,omitempty"`
	TimeoutS int               `json:"timeout_s,omitempty" alias:"timeout_seconds timeout_sec" jsonschema:"Default 120"`
}

// Convert implements tool.Converter.
func (readOnlyInput) Convert(arguments map[string]any) { runInput{}.Convert(arguments) }

// ReadOnlyTools returns a run_command whose commands change nothing, if the sandbox can enforce that.
func (r *Runner) ReadOnlyTools(ctx context.Context) []*tool.Tool {
	if !r.config.Sandbox.EnforcesReadOnly(ctx) {
		return nil
	}
	spec := r.Tools()[0].Spec
	spec.Description = "Run argv or script in a sandbox: the workspace is read-only, only $TMPDIR keeps writes, and there is no network or terminal."
	return []*tool.Tool{tool.New(spec, func(ctx context.Context, in readOnlyInput) (*tool.Action, error) {
		return r.prepare(ctx, runInput{Argv: in.Argv, Script: in.Script, Cwd: in.Cwd, Env: in.Env, Stdin: in.Stdin, TimeoutS: in.TimeoutS}, true)
	})}
}

// prepareRun makes a command read-only if the run is. Where that cannot be done, it prepares an ordinary one, which the gate then denies.
func (r *Runner) prepareRun(ctx context.Context, in runInput) (*tool.Action, error) {
	if in.TerminalID != 0 {
		return r.prepareInput(ctx, in)
	}
	wanted := r.config.OnlyReads != nil && r.config.OnlyReads()
	return r.prepare(ctx, in, wanted && !in.Background && !in.Terminal && !in.Network && !in.Unsandboxed && r.config.Sandbox.EnforcesReadOnly(ctx))
}
