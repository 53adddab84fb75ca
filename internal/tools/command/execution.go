package command

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/proc/sandbox"
	"ambit/internal/tool"
	"ambit/internal/tools/command/gitcopy"
)

// execution is a plan that has started.
type execution struct {
	plan
	origin     change.Origin
	checkpoint *change.Checkpoints
	// recorded is what the checkpoint was begun with.
	recorded change.Command
	// level is the one at which this command runs.
	level   tool.Sandbox
	profile sandbox.Profile
	guard   sandbox.Guard
	secrets commandSecrets
	// controls lists the protected paths that the user can let it change, and fixed those that a rule denies it.
	controls, fixed []string
	// lent lists the controls of which it has private copies, and lentFiles those that are single files.
	lent      []string
	lentFiles []*gitcopy.File
	// above lists the repository's folders that hold the workspace, from its top down.
	above []string
	// madeAbove has what it has tried to make in the folders above workspace.
	madeAbove stringSet
	workspace string
	// tainted says that the conversation held outside content when it started.
	tainted bool
	process *sandbox.Process
	output  *output
	// terminal is nil unless the command has one.
	terminal *terminal
	started  time.Time
	stopped  atomic.Bool
	pauses   proc.Pauses
	// ask is the call's, while that lasts.
	ask func(context.Context, string, tool.Effects) bool
	// gitCopies are lent to the command until returnGit, and gitWarnings tell of what went wrong with them.
	gitCopies   []*gitcopy.Copy
	returnGit   func()
	gitWarnings []*msg.Message
	removals    gitRemovals
	// hosts is nil unless the command has a proxy.
	hosts *hostGate
	// running ends when the command does, which withdraws a question about it.
	running context.Context
	ended   context.CancelFunc
}

// exitResult is what is known once a command has ended.
type exitResult struct {
	exit proc.Exit
	// err is the context's, if that ended the command.
	err      error
	failed   bool
	summary  *msg.Message
	changes  []tool.FileChange
	unlisted tool.Unlisted
	network  networkUse
	// warnings are sentences for both the model and the user.
	warnings []*msg.Message
}

func (e *execution) outside() bool { return e.network || e.unsandboxed }

// runToEnd also returns a Result with ctx's error, as the command may have changed files.
func (r *Runner) runToEnd(ctx context.Context, in tool.Invocation, p plan) (tool.Result, error) {
	e, err := r.start(ctx, in, p)
	if err != nil {
		return tool.Result{}, err
	}
	end := r.finish(ctx, e)
	return r.result(e, end, in), end.err
}

func originOf(in tool.Invocation) change.Origin {
	return change.Origin{Conversation: in.Conversation, Run: in.Run, Title: in.RunTitle, Call: in.Call}
}

func (r *Runner) start(ctx context.Context, in tool.Invocation, p plan) (*execution, error) {
	e := &execution{
		plan: p, origin: originOf(in),
		tainted: r.config.Tainted != nil && r.config.Tainted(),
	}
	e.running, e.ended = context.WithCancel(context.WithoutCancel(ctx))
	e.returnGit, e.workspace = func() {}, r.config.Workspace.Dir()
	if !p.background {
		e.ask = in.Ask
	}
	e.byHost = r.proxied(in, p)
	e.label = r.config.Masker.Mask(p.label)
	var err error
	if e.level, err = r.Level(ctx); err != nil {
		return nil, err
	}
	if p.unsandboxed {
		e.level = tool.SandboxOff
		if err := r.background.unreportedWarnings(); err != nil {
			return nil, err
		}
	}
	if e.profile, err = r.config.Sandbox.Profile(); err != nil {
		return nil, err
	}
	e.profile = e.profile.With(p.grants...)
	// Nothing has to be saved ahead of a read-only command either.
	intercepted := p.readOnly || !p.unsandboxed && r.config.Sandbox.Intercepts(ctx)
	e.recorded = change.Command{
		Label: e.label, Background: p.background, Unsandboxed: e.level == tool.SandboxOff, Progress: in.Notice,
		Intercepted: intercepted, ConfirmLoss: e.confirmLoss(ctx, in), Accepted: p.accepted,
		WritesGit: e.level != tool.SandboxFull || p.gitWritable,
	}
	if e.checkpoint, err = r.config.Journal.Folders().Begin(ctx, e.origin, e.recorded); err != nil {
		return nil, err
	}
	if err := r.launch(ctx, e, in.Output); err != nil {
		e.returnGit()
		e.terminal.close()
		_, unfinished := e.checkpoint.Finish(context.WithoutCancel(ctx), r.config.Masker.Mask)
		return nil, errors.Join(err, unfinished)
	}
	r.serveProxy(ctx, in, e)
	return e, nil
}

// confirmLoss returns nil for a command that no tool call waits for. The command's time stands still while the user is asked.
func (e *execution) confirmLoss(ctx context.Context, in tool.Invocation) func(*msg.Message) bool {
	if in.ConfirmLoss == nil || e.background {
		return nil
	}
	return func(first *msg.Message) (allowed bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(e.running, cancel)()
		e.pauses.During(func() { allowed = in.ConfirmLoss(ctx, first) })
		return allowed
	}
}

func (r *Runner) launch(ctx context.Context, e *execution, live func(string)) error {
	var err error
	if e.guard, err = r.guard(ctx, e); err != nil {
		return err
	}
	r.guardRestricted(e, e.checkpoint.Tree(), &e.guard)
	if err := r.lendGit(ctx, e); err != nil {
		return err
	}
	r.watchRemovals(e)
	r.secrets.addVariables(r.config.Sandbox.Environ(), e.profile, e.unsandboxed)
	if e.background {
		ctx, live = context.WithoutCancel(ctx), nil // it outlives the call
	}
	e.output = newOutput(r.config.Masker, live)
	e.output.whole = e.wholeOutput
	if e.stderr == nil { // a hook's output is for Ambit
		e.output.kept = r.config.Kept
	}
	command := sandbox.Command{
		Cmd:   proc.Cmd{Path: e.path, Argv: e.argv, Dir: e.dir, Env: e.env, Stdout: e.output, Stderr: e.output, Timeout: e.timeout, Pauses: &e.pauses},
		Guard: e.guard, Network: e.network, Proxied: e.byHost, Unsandboxed: e.unsandboxed, Background: e.background,
		OnWatchlist:  func(list sandbox.Watchlist) error { return e.checkpoint.EnterSandbox(list, e.tainted) },
		BeforeChange: e.beforeChange, OnStart: e.onStart,
		Profile: &e.profile, OnlyReads: e.readOnly,
	}
	if e.level == tool.SandboxOff && !e.unsandboxed {
		temp, err := r.config.Sandbox.TempVariables()
		if err != nil {
			return err
		}
		command.Env = proc.SetEnv(temp, e.env...)
	}
	if e.stderr != nil {
		command.Stderr = e.stderr
	}
	if e.stdin != "" {
		command.Stdin = strings.NewReader(e.stdin)
	}
	if e.declared.Terminal {
		if e.terminal, err = r.openTerminal(e.output); err != nil {
			return err
		}
		command.Terminal, command.Stdout = e.terminal.device, e.terminal
		command.Env = proc.SetEnv(terminalEnv(r.config.Sandbox.Environ()), command.Env...)
	}
	e.started = time.Now()
	e.process, err = r.config.Sandbox.Start(ctx, command)
	return err
}

// finish waits for the command and ends its checkpoint.
func (r *Runner) finish(ctx context.Context, e *execution) exitResult {
	var end exitResult
	_, _ = e.process.Process.Wait() // the next Wait says the same, once no question is left
	e.hosts.commandEnded()
	e.ended()
	end.exit, end.err = e.process.Wait()
	e.terminal.close()
	_ = e.output.Close() // nothing behind it can fail
	stopped := e.stopped.Load() || end.err != nil
	end.summary = summarise(end.exit, stopped, time.Since(e.started))
	end.failed = end.exit.TimedOut || end.err != nil || end.exit.Code != 0 && !stopped

	defer e.returnGit()
	held := r.applyGit(context.WithoutCancel(ctx), e)
	files := r.reviewFiles(e)
	outcome, err := e.checkpoint.Finish(ctx, r.config.Masker.Mask)
	if err != nil {
		end.warnings = append(end.warnings, msg.New("undo.failed", "Undo: {cause}", err))
	}
	end.changes, end.unlisted, end.warnings = outcome.Changes, outcome.Unlisted, append(end.warnings, outcome.Warnings...)
	end.network = e.hosts.close()
	end.warnings = append(end.warnings, r.noteMade(e, end.network.outside)...)
	end.unlisted.ChangesUnknown = outcome.ChangesUnknown || err != nil
	if len(e.gitCopies) > 0 && len(outcome.Changes)+len(outcome.Uncovered) > 0 {
		r.completeClones(context.WithoutCancel(ctx), e)
	}
	end.warnings = slices.Concat(end.warnings, e.gitWarnings, r.warnOfDiscarded(e))
	unchanged := r.approveHeld(ctx, e, held, files, outcome.Quarantined, &end)
	end.warnings = append(end.warnings, r.noteLeftBehind(context.WithoutCancel(ctx), e, slices.Concat(unchanged, e.guard.GitPassesOver, e.guard.Hidden))...)
	return end
}
