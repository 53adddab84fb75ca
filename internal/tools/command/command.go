// Package command gives a model run_command and the tools for background commands.
//
// Preparing a call resolves each program that would run and declares it; running
// it starts exactly those. Every command goes the same way: a checkpoint of the
// workspace begins, the sandbox starts the command, its output is stripped of
// escape sequences, masked and, if long, kept and excerpted, the checkpoint records
// what changed, and what the command left at protected paths is quarantined. A
// failure that the sandbox caused is explained, with the narrowest grant.
//
// A background command can have a terminal. Input to it is a call of run_command too,
// so the same hooks and rules apply, and the model's list of tools never changes for it.
package command

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"ambit/internal/change"
	"ambit/internal/egress"
	"ambit/internal/kept"
	"ambit/internal/proc"
	"ambit/internal/proc/sandbox"
	"ambit/internal/redact"
	"ambit/internal/tool"
	"ambit/internal/workspace"
	"ambit/internal/workspace/disclosure"
	"ambit/internal/workspace/git"
)

// The limits of a command.
const (
	defaultTimeout = 2 * time.Minute
	maxTimeout     = 60 * time.Minute
	maxStdin       = 1 << 20
	// maxArgument is just under what Linux takes for one argument or variable.
	maxArgument = 120 << 10
	// maxOutput is how much of its output is held in memory, and maxShown how much the model is sent.
	maxOutput = 32 << 10
	maxShown  = 8000
	// maxLive is how much of it the user is shown as it comes.
	maxLive       = 1 << 20
	maxBackground = 8
)

// Config holds what a conversation's commands work with.
type Config struct {
	Workspace *workspace.Workspace
	Sandbox   *sandbox.Sandbox
	Journal   *change.Journal
	Git       *git.Client
	Masker    *redact.Masker
	// HTTP, if set, carries the connections that the user allows run_command's commands.
	HTTP *egress.Client
	// Kept, if set, takes the outputs that the model is not sent whole.
	Kept *kept.Store
	// Tainted, if set, reports whether the conversation holds outside content.
	Tainted func() bool
	// OnlyReads, if set, reports whether the run's mode permits only reading.
	OnlyReads func() bool
	// ReadOnlyGit is for a worktree whose work must stay out of the user's repository.
	ReadOnlyGit bool
	// Readable, if set, lists further folders that commands may read, less their sensitive files.
	Readable func() []string
}

// Runner runs one conversation's commands. It is safe for concurrent use.
type Runner struct {
	// OnVerify, if set, is told when Verify starts a command, and when that has ended.
	OnVerify func(argv []string) (ended func())

	config     Config
	secrets    secrets
	background background
	gitCopies  gitCopies
	listing    firstListing
	leftBehind leftBehind
	// addedSensitive lists the sensitive paths of the added folders.
	addedSensitive func() []string
}

// New returns a Runner. It does not take over the Sandbox: close that after the Runner.
func New(config Config) *Runner {
	r := &Runner{config: config, secrets: secrets{masker: config.Masker}}
	if config.Sandbox != nil { // without one, it can only describe its tools
		r.secrets.record = disclosure.New(config.Sandbox.DisclosureFile(), config.Masker)
		r.leftBehind = leftBehind(filepath.Join(filepath.Dir(config.Sandbox.DisclosureFile()), "left-behind"))
	}
	r.addedSensitive = sync.OnceValue(func() []string { return SensitiveUnder(config.Workspace.Added()) })
	return r
}

// Tools returns run_command, command_output and stop_command.
func (r *Runner) Tools() []*tool.Tool {
	spec := func(name, aliases string, consent tool.Consent, description string) tool.Spec {
		return tool.Spec{Name: name, Aliases: aliases, Description: description, Connection: tool.ConnectionWorkspace, Consent: consent}
	}
	tools := []*tool.Tool{
		tool.New(spec("run_command", "bash shell shell_command exec_command execute_command run_shell_command run_terminal_cmd", tool.AlwaysAsk,
			"Run argv or script in a sandbox: local git, installs and HTTP(S) work, a new host asks; only the workspace and $TMPDIR keep writes; "+
				"untracked secrets are withheld. Long output is kept."), r.prepareRun),
		tool.New(spec("command_output", "bash_output", tool.PreApproved, "Read or await background output."), r.prepareOutput),
		tool.New(spec("stop_command", "kill_shell", tool.PreApproved, "Stop a background command."), r.prepareStop),
	}
	for _, each := range tools {
		each.OnResume = r.background.restore
	}
	tools[0].OnRewind, tools[0].Updates = r.background.forgetReports, r.background.updates
	return tools
}

// Level returns the level at which commands run.
func (r *Runner) Level(ctx context.Context) (tool.Sandbox, error) {
	level, _, err := r.config.Sandbox.Level(ctx)
	return level, err
}

// Exec is a command that another tool runs.
type Exec struct {
	Argv []string
	// Env lists NAME=value pairs to add.
	Env   []string
	Stdin string
	// Label names the command in the record of changes; the default is Argv.
	Label string
	// Timeout is that of run_command if zero.
	Timeout time.Duration
	// GitWritable lets it change the repository's objects, refs and index, but not its configuration or hooks.
	// Those hooks reach hosts as a command does.
	GitWritable bool
}

// Exec runs a command at the workspace's root, sandboxed and checkpointed as
// run_command would. A status other than 0 is a Result with IsError set.
func (r *Runner) Exec(ctx context.Context, in tool.Invocation, exec Exec) (tool.Result, error) {
	program, err := r.Resolve(exec.Argv, "")
	if err != nil {
		return tool.Result{}, err
	}
	if exec.Label == "" {
		exec.Label = proc.Join(exec.Argv)
	}
	if exec.Timeout == 0 {
		exec.Timeout = defaultTimeout
	}
	return r.runToEnd(ctx, in, plan{
		label: exec.Label, path: program.Executable, argv: exec.Argv, dir: r.config.Workspace.Dir(),
		env: exec.Env, stdin: exec.Stdin, timeout: exec.Timeout, gitWritable: exec.GitWritable, byHost: exec.GitWritable,
	})
}

// Close ends the background commands and records what they changed. The error
// also tells of anything that was quarantined and that nobody has heard of yet.
func (r *Runner) Close() error {
	r.listing.stop()
	var mu sync.Mutex
	var errs []error
	var stopping sync.WaitGroup
	for _, job := range r.background.close() {
		stopping.Go(func() {
			job.stop()
			job.output.take().close()
			mu.Lock()
			defer mu.Unlock()
			for _, warning := range job.newWarnings() {
				errs = append(errs, fmt.Errorf("background command %d: %w", job.id, warning))
			}
		})
	}
	stopping.Wait()
	r.gitCopies.close()
	return errors.Join(append(errs, r.config.Journal.Folders().DropClones())...)
}
