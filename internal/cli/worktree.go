package cli

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ambit/internal/app"
	"ambit/internal/msg"
	"ambit/internal/store"
	"ambit/internal/terminal"
	"ambit/internal/workspace"
)

func (cl *commandLine) worktreeCommand() *cobra.Command {
	closing := func(action app.WorktreeAction) func(context.Context, string) error {
		return func(ctx context.Context, id string) error { return cl.closeWorktree(ctx, id, action) }
	}
	parent := cl.withList("worktree", "Review and finish the work of conversations in worktrees", cl.listWorktrees,
		cl.onWorktree("diff [ID]", "Show everything that has changed in a conversation's worktree", cl.showWorktreeDiff),
		cl.onWorktree("apply [ID]", "Apply the changes to your folder; ambit undo reverts them", closing(app.ApplyWorktree)),
		cl.onWorktree("keep [ID]", "Commit the changes to the worktree's branch", closing(app.KeepWorktree)),
		cl.onWorktree("discard ID", "Remove the worktree and its branch", closing(app.DiscardWorktree)),
	)
	parent.Long = parent.Short + `.

These commands accept a conversation's ID or a unique prefix of it. Where the ID is optional,
leaving it out means the latest worktree of the current folder. For a goal's, see ambit goal.`
	parent.Example = `  ambit run --worktree "try the new router"
  ambit worktree diff
  ambit worktree apply`
	return parent
}

// onWorktree makes a command about one conversation's worktree. Its use says whether the id may be left out.
func (cl *commandLine) onWorktree(use, short string, run func(ctx context.Context, id string) error) *cobra.Command {
	args := cobra.ExactArgs(1)
	if strings.Contains(use, "[ID]") {
		args = cobra.MaximumNArgs(1)
	}
	return cl.command(use, short, args, func(ctx context.Context, args []string) error {
		id, err := cl.findWorktree(ctx, cmp.Or(strings.Join(args, ""), "last"))
		if err == nil {
			err = run(ctx, id)
		}
		if errors.Is(err, app.ErrNoWorktree) {
			return exitError{exitUsage, err}
		}
		return err
	})
}

func (cl *commandLine) conversationWorktrees(ctx context.Context) ([]store.Worktree, error) {
	all, err := cl.Store.Worktrees(ctx)
	return slices.DeleteFunc(all, func(w store.Worktree) bool { return w.Temporary }), err
}

// findWorktree returns the id of the conversation.
func (cl *commandLine) findWorktree(ctx context.Context, id string) (string, error) {
	if id != "last" {
		found, err := cl.findConversation(ctx, id, "")
		return found.ID, err
	}
	dir, err := realFolder("")
	if err != nil {
		return "", err
	}
	all, err := cl.conversationWorktrees(ctx)
	for _, w := range all {
		for _, folder := range []string{w.Workspace, w.Folder} {
			if _, inside := workspace.Within(folder, dir); inside {
				return w.Conversation, nil
			}
		}
	}
	return "", cmp.Or(err, usageError("no conversation has a worktree of %s; `ambit worktree list` lists those of all folders", dir))
}

func (cl *commandLine) listWorktrees(ctx context.Context, _ []string) error {
	all, err := cl.conversationWorktrees(ctx)
	if err == nil && len(all) == 0 {
		cl.err.Line("No conversation has a worktree. `ambit run --worktree` starts one.")
	}
	for _, w := range all {
		conversation, _ := cl.Store.ConversationByID(ctx, w.Conversation) // it only gives the title
		cl.out.Line(w.Conversation + "  " + terminal.Name(w.Workspace) + "  " + terminal.Name(conversation.Title))
		cl.out.Line("  in " + terminal.Name(w.Folder))
	}
	return err
}

func (cl *commandLine) showWorktreeDiff(ctx context.Context, id string) error {
	result, err := cl.WorktreeResult(ctx, id)
	if err != nil {
		return err
	}
	files, total, err := result.Page(ctx, 0, math.MaxInt, cl.VaultMasker(ctx, nil).Mask)
	for _, file := range files {
		cl.out.File(file, terminal.Whole)
	}
	if total+len(result.Omitted) == 0 {
		cl.err.Line("Nothing has changed in the worktree.")
	}
	cl.showResultCaveats(msg.Texts(result.Omitted), false)
	return err
}

func (cl *commandLine) closeWorktree(ctx context.Context, id string, action app.WorktreeAction) error {
	closed, err := cl.CloseWorktree(ctx, id, action, "")
	switch {
	case closed.Worktree == nil:
		return err
	case action == app.KeepWorktree:
		cl.out.Line("The result is on the branch " + terminal.Name(closed.Branch) + ".")
	case action == app.DiscardWorktree:
		cl.out.Line("The worktree and its branch are removed.")
		return err
	case closed.Run == "":
		cl.out.Line("Your folder already has all of the worktree's changes that can be applied.")
	default:
		cl.out.Line("Applied to " + terminal.Name(closed.Origin) + ": " + terminal.Names(closed.Files))
		if len(closed.Merged) > 0 {
			cl.out.Line("Merged with your own changes: " + terminal.Names(closed.Merged))
		}
		cl.out.Line("To undo this: ambit undo " + closed.Run)
	}
	cl.showResultCaveats(msg.Texts(closed.LeftOut), false)
	return err
}

// enterWorktree moves a plan for a new conversation into a worktree of its folder.
func (cl *commandLine) enterWorktree(ctx context.Context, p *plan) (err error) {
	if p.record, err = cl.CreateInWorktree(ctx, app.NewWorktree{Record: p.record, Title: p.title, Rules: p.rules}); err != nil {
		return err
	}
	p.workspace, p.worktree = p.record.Workspace, false
	cl.err.Say(msg.New("cli.in_worktree", "Working in the worktree {folder}", terminal.Name(p.workspace)))
	p.rules, err = cl.parseRules(p.workspace, p.allow) // one for a program in the folder now means the worktree's
	return err
}

// mentionWorktree says how to finish, if the conversation has a worktree, and reports whether it has.
func (j *job) mentionWorktree(ctx context.Context) bool {
	_, err := j.cli.Worktree(context.WithoutCancel(ctx), j.ID())
	if err == nil {
		j.cli.err.Say(msg.New("cli.finish_worktree", "The changes are in the worktree. To see them: ambit worktree diff {id}. Then apply, keep or discard it in the same way.", j.ID()))
	}
	return err == nil
}
