package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"ambit/internal/app"
	"ambit/internal/change"
	"ambit/internal/event"
	"ambit/internal/goal"
	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/store"
	"ambit/internal/terminal"
)

// listedChoices is how many conversations or messages a picker has.
const listedChoices = 500

const timeLayout = "2006-01-02 15:04"

var errNotBegun = msg.New("chat.not_begun", "This conversation has no message yet.")

func (c *chat) requireBegun(ctx context.Context) error {
	_, err := c.cli.Store.ConversationByID(ctx, c.ID())
	if errors.Is(err, store.ErrNotFound) {
		return errNotBegun
	}
	return err
}

// undo asks first if, without being named, the run would be another conversation's.
func (c *chat) undo(ctx context.Context, run string) error {
	return c.inTrustedFolder(ctx, func(f *app.Folder) error {
		runs, err := f.Journal.Runs(ctx)
		if err != nil {
			return err
		}
		last := slices.IndexFunc(runs, func(run change.Run) bool { return run.Undone != change.WhollyUndone })
		if run == "" && last >= 0 && runs[last].Conversation != c.ID() {
			question := msg.New("chat.undo_other", "The last change in this folder is another conversation's: {title}. Undo that?", runTitle(runs[last]))
			if yes, err := c.cli.console.Confirm(ctx, c.cli.err.Text(question)); !yes {
				return err
			}
		}
		return c.cli.restore(ctx, f, change.Selection{Run: run}, false)
	})
}

func (c *chat) redo(ctx context.Context, run string) error {
	return c.inTrustedFolder(ctx, func(f *app.Folder) error { return c.cli.restore(ctx, f, change.Selection{Run: run}, true) })
}

func (c *chat) retry(ctx context.Context, _ string) error {
	if err := c.requireBegun(ctx); err != nil {
		return err
	}
	return c.run(ctx, nil)
}

func (c *chat) rewind(ctx context.Context, _ string) error {
	cl := c.cli
	messages, _, err := cl.Latest(ctx, c.ID(), listedChoices, new(event.UserMessage))
	if err != nil || len(messages) == 0 {
		return cmp.Or[error](err, errNotBegun)
	}
	slices.Reverse(messages)
	var options []terminal.Option
	for _, e := range messages {
		label := "?"
		if said, ok := e.Data.(*event.UserMessage); ok {
			label = cmp.Or(said.Command, said.Text)
		}
		options = append(options, terminal.Option{Label: label, Detail: e.Time.Local().Format(timeLayout)})
	}
	at, err := cl.console.Select(ctx, cl.err.Text(msg.New("chat.rewind_to", "Go back to before which message?")), options)
	if err != nil {
		return err
	}
	what, err := cl.console.Select(ctx, cl.err.Text(msg.New("chat.rewind_what", "What should go back?")), []terminal.Option{
		{Label: cl.err.Text(msg.New("chat.rewind_both", "The conversation and the files"))},
		{Label: cl.err.Text(msg.New("chat.rewind_conversation", "Only the conversation"))},
		{Label: cl.err.Text(msg.New("chat.rewind_files", "Only the files"))},
	})
	if err != nil {
		return err
	}
	to := app.Rewind{Seq: messages[at].Seq, Files: what != 1, Conversation: what != 2}
	done, err := c.Rewind(ctx, to)
	if doubt, is := errors.AsType[*change.NeedsConfirmation](err); is {
		if to.Confirmed, err = true, cl.confirmUndo(ctx, doubt); err == nil {
			done, err = c.Rewind(ctx, to)
		}
	}
	if len(done.Restored) > 0 {
		cl.out.Say(msg.New("chat.rewound_files", "Restored: {files}", terminal.Names(done.Restored)))
	} else if err == nil && to.Files {
		cl.out.Say(msg.New("chat.rewound_no_files", "No file was restored."))
	}
	if cl.showCaveats(done.Report); err != nil || !to.Conversation {
		return err
	}
	cl.out.Say(msg.New("chat.rewound", "The model has forgotten that message, and all after it. You can send it again."))
	if cl.ui != nil {
		cl.ui.Replay(nil)
	}
	for _, message := range slices.Backward(done.Unqueued) {
		c.takeBack(message)
	}
	if said, ok := messages[at].Data.(*event.UserMessage); ok {
		c.takeBack(*said)
	}
	return nil
}

// startNew goes on in a new conversation, with the same flags.
func (c *chat) startNew(ctx context.Context, _ string) error {
	p := *c.plan
	p.record, p.resume = store.NewConversation(c.plan.workspace), ""
	if err := c.switchTo(ctx, &p); err != nil {
		return err
	}
	c.cli.err.Hint(msg.New("chat.new", "This is a new conversation."))
	return nil
}

func (c *chat) resume(ctx context.Context, id string) (err error) {
	if id == "" {
		if id, err = c.selectConversation(ctx); err != nil {
			return err
		}
	}
	o := c.flags
	o.trust, o.trustedHashes = false, nil // those were for the folder that the user started in
	if o.resume, o.workspace = id, ""; id == "last" {
		o.workspace = c.plan.workspace
	}
	p, err := c.cli.plan(ctx, o)
	if err != nil || p.record.ID == c.ID() {
		return err
	}
	if err := c.switchTo(ctx, p); err != nil {
		return err
	}
	if c.spoken = true; p.unfinished {
		c.cli.err.Hint(msg.New("chat.unfinished", "Its last run did not finish. /retry carries on with it."))
	}
	return nil
}

func (c *chat) selectConversation(ctx context.Context) (string, error) {
	cl := c.cli
	dir, err := cl.Store.SourceWorkspace(ctx, c.plan.workspace)
	if err != nil {
		return "", err
	}
	all, err := cl.Store.Conversations(ctx, dir, listedChoices)
	all = slices.DeleteFunc(all, func(other store.Conversation) bool { return other.ID == c.ID() || cl.RefuseGoal(ctx, other.ID) != nil })
	if err != nil || len(all) == 0 {
		return "", cmp.Or[error](err, msg.New("chat.no_others", "This folder has no other conversation. `ambit history` lists those of all folders."))
	}
	var options []terminal.Option
	for _, other := range all {
		options = append(options, terminal.Option{Label: cmp.Or(other.Title, other.ID), Detail: other.Updated.Local().Format(timeLayout)})
	}
	at, err := cl.console.Select(ctx, cl.err.Text(msg.New("chat.resume_which", "Resume which conversation?")), options)
	return all[at].ID, err
}

// switchTo gives this conversation up only once it has the other.
func (c *chat) switchTo(ctx context.Context, p *plan) error {
	p.worktree = false // a new one goes on where this one works
	other, err := c.cli.start(ctx, p)
	if err != nil {
		return err
	}
	err = c.End()
	c.job, c.attachments, c.spoken = other, nil, false
	return errors.Join(err, c.introduce(ctx))
}

func (c *chat) openWorkbench(ctx context.Context, _ string) error {
	o := serveOptions{workspace: c.plan.workspace}
	if c.requireBegun(ctx) == nil {
		o.conversation = c.ID()
	}
	c.leaving = true
	c.then = func(ctx context.Context) error {
		ctx, stop := interruptible(ctx)
		defer stop()
		return c.cli.serve(ctx, o)
	}
	return nil
}

// becomeGoal makes a goal that starts from what has been said, with the conversation's model and permissions, and works on it.
func (c *chat) becomeGoal(ctx context.Context, objective string) error {
	var g goal.Goal
	goals := goal.New(c.cli.App)
	err := c.while(ctx, func(ctx context.Context) error {
		spec, err := c.goalSpec(ctx, objective)
		if err == nil {
			g, err = goals.Create(ctx, spec)
		}
		return err
	})
	if err != nil || c.leaving {
		return err
	}
	err = c.while(ctx, func(working context.Context) error {
		c.takesMessages(g.ID)
		return c.cli.workOnGoal(ctx, working, goals, g, goalOptions{})
	})
	if c.cli.ui != nil && !c.leaving {
		c.cli.ui.Replay(nil)
		err = errors.Join(err, c.withdraw(ctx, g.ID, listedChoices))
	}
	return err
}

func (c *chat) goalSpec(ctx context.Context, objective string) (spec goal.Spec, err error) {
	cl, p := c.cli, c.plan
	if err := cl.RequireTrust(ctx, p.workspace); err != nil {
		return spec, err
	}
	if objective == "" {
		if objective, err = cl.console.Ask(ctx, cl.err.Text(msg.New("chat.goal_objective", "What should be true when the goal is done?"))); err != nil || objective == "" {
			return spec, cmp.Or(err, context.Canceled)
		}
	}
	modes, err := c.Modes(ctx, c.request(nil).Terms)
	if err != nil {
		return spec, err
	}
	spec = goal.Spec{Workspace: p.workspace, Objective: objective, Model: p.choice, Paused: true}
	spec.Budget.Tokens, spec.Budget.Cost = p.limits.MaxTokens, p.limits.MaxCost
	if spec.Permissions, err = cl.goalPermissions(goalOptions{runOptions: p.runOptions}, p.workspace, goal.Permissions{Mode: modes.Mode, Approval: modes.Approval}); err != nil {
		return spec, err
	}
	suggested, err := suggestedChecks(p.workspace)
	if err != nil {
		return spec, err
	}
	var lines []string
	for _, suggestion := range suggested {
		lines = append(lines, proc.Join(suggestion.Argv))
	}
	check, err := cl.console.Pick(ctx, cl.err.Text(msg.New("chat.goal_check", "Which command must pass? Without one, the goal ends as needing your review.")), lines)
	if err == nil && strings.TrimSpace(check) != "" {
		spec.Checks, err = goal.ParseChecks([]string{check})
	}
	if err != nil {
		return spec, err
	}
	spec.Attachments, err = c.AsAttachment(ctx)
	spec.Attachments = append(spec.Attachments, c.attachments...)
	return spec, err
}
