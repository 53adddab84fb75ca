package goal

import (
	"context"
	"errors"
	"os"
	"slices"

	"ambit/internal/app"
	"ambit/internal/goal/proof"
	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/store"
	"ambit/internal/tool"
	"ambit/internal/tools/command"
	"ambit/internal/truncate"
)

// open makes the goal's worktree if that is not ready, and opens its conversation.
func (w *worker) open(ctx context.Context, conversation store.Conversation, stop context.CancelCauseFunc) (err error) {
	g := w.goal()
	if err := w.app.RequireTrust(ctx, g.Workspace); err != nil {
		return err
	}
	if g.unprepared() {
		if err := w.app.WorktreeManager(g.Permissions.Allow...).Create(ctx, g.Worktree); err != nil {
			return halt(ReasonSetup, msg.New("goal.no_worktree", "The worktree cannot be made: {cause}", err))
		}
	}
	if _, err := os.Stat(g.Folder()); err != nil {
		return msg.New("goal.folder_gone", "the goal's folder is gone: {cause}", err)
	}
	client := app.Client{Goal: true, Publish: w.observe, Stop: stop, Resumed: g.Spent.Steps > 0, Sandbox: g.Permissions.Sandbox, Added: g.Permissions.Added}
	if g.Worktree == nil {
		client.Writable = g.Permissions.Writable
	}
	if w.Approver != nil {
		client.Approver = w
	}
	client.Tools = func(tools []*tool.Tool) []*tool.Tool {
		// A commit would write to the Git folder that a worktree shares with the user.
		commits := func(t *tool.Tool) bool { return g.Worktree != nil && t.Name == "git_commit" }
		return append(slices.DeleteFunc(tools, commits), w.tools()...)
	}
	if w.handle, err = w.app.Conversation(ctx, conversation, client); err != nil {
		return err
	}
	// Only now is the log complete: until the conversation was locked, another client could close a run that a crash left open.
	if err := w.recount(ctx); err != nil {
		return err
	}
	if w.env, err = w.handle.Environment(); err != nil {
		return err
	}
	w.env.OnVerify = w.showCheck
	w.scanner = &proof.Scanner{Workspace: w.env.Workspace, Git: w.env.Git, Home: w.app.Home, Checks: g.Checks}
	return nil
}

func (g Goal) unprepared() bool { return g.Worktree != nil && g.Worktree.Prepared == "" }

// requireSandbox refuses to run the model's code unasked under a weaker sandbox than the user has chosen.
func (w *worker) requireSandbox(ctx context.Context) error {
	if g := w.goal(); len(g.Checks) == 0 && (!g.unprepared() || len(g.Worktree.Recipe.Setup) == 0) {
		return nil
	}
	level, err := w.env.Commands.Level(ctx)
	if err == nil && level != tool.SandboxFull && level != w.env.Sandbox {
		return msg.New("goal.weak_sandbox", "the checks run the model's code, and the full sandbox does not work here (`ambit doctor` says why). To accept that, choose --sandbox {level}", level)
	}
	return err
}

// prepare does, once, what comes before the first run: it sets the worktree up, and notes how the files and the checks stand.
func (w *worker) prepare(ctx context.Context) error {
	g := w.goal()
	if g.Progress.Checkpoints > 0 {
		return nil
	}
	if g.unprepared() {
		if err := w.setUp(ctx, g.Worktree.Recipe.Setup); err != nil {
			return err
		}
		prepared, err := w.worktrees.Prepare(ctx, *g.Worktree)
		if err != nil {
			return err
		}
		// The checks may take long, and a pause during them must not cost the set-up.
		if err := w.save(ctx, func(d *draft) { d.Worktree = prepared }); err != nil {
			return err
		}
	}
	var (
		baseline proof.Baseline
		files    proof.Inventory
	)
	in := tool.Invocation{Conversation: w.id, Run: store.NewID(), RunTitle: "Run the checks before any work: " + g.Title(), Notice: w.handle.Notify}
	err := w.withChecker(ctx, func(checker proof.Checker) (err error) {
		baseline, files, err = checker.Baseline(ctx, in)
		return err
	})
	if err != nil {
		return err
	}
	return w.save(ctx, func(d *draft) {
		d.Progress.Revisions = []string{files.Revision()}
		d.add(Entry{Kind: kindBaseline, Baseline: &baseline})
		d.checkpoint(Checkpoint{Auto: true})
	})
}

// setUp runs the user's set-up command, with the network. What it changes and prints is not the model's.
func (w *worker) setUp(ctx context.Context, argv []string) error {
	if len(argv) == 0 {
		return nil
	}
	notify, line := w.handle.Notify, proc.Join(argv)
	notify(msg.New("goal.setting_up", "Setting the worktree up: {command}", line))
	in := tool.Invocation{Run: store.NewID(), RunTitle: "Set the worktree up", Notice: notify}
	verdict, err := w.env.Commands.Verify(ctx, in, command.UserCommand{Argv: argv, Network: true})
	if err != nil {
		return halt(ReasonSetup, msg.New("goal.setup_not_run", "The set-up command `{command}` did not run: {cause}", line, err))
	}
	err = w.save(ctx, func(d *draft) { d.add(Entry{Kind: KindSetup, Text: "$ " + line + "\n" + verdict.Text}) })
	if verdict.IsError {
		err = errors.Join(halt(ReasonSetup, msg.New("goal.setup_failed", "The set-up command `{command}` failed:\n{output}", line, truncate.Start(verdict.Text, maxNote))), err)
	}
	return err
}
