package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"ambit/internal/change"
	"ambit/internal/goal"
	"ambit/internal/msg"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/terminal"
	"ambit/internal/workspace"
	"ambit/internal/worktree"
)

func (cl *commandLine) goalCommand() *cobra.Command {
	parent := cl.withList("goal", "Work on an objective until its checks, such as your tests, pass", cl.listGoals,
		cl.goalRunCommand(), cl.goalShowCommand(),
		cl.onGoal("diff [ID]", "Show everything that a goal has changed", cl.showGoalDiff),
		cl.goalChange("pause [ID]", "Stop working on a goal for now", (*goal.Service).Pause),
		cl.goalResumeCommand(), cl.goalBackCommand(),
		cl.goalChange("accept [ID]", "Mark a goal that needs your review as completed", (*goal.Service).Accept),
		cl.goalChange("abandon ID", "Give up on a goal, and leave its files as they are", (*goal.Service).Abandon),
		cl.onGoal("apply [ID]", "Apply a goal's worktree changes to your folder; ambit undo reverts them", cl.applyGoal),
		cl.onGoal("keep [ID]", "Commit a goal's worktree changes to its branch", cl.keepGoal),
		cl.onGoal("discard ID", "Remove a goal's worktree and its branch", cl.discardGoal),
		cl.onGoal("delete ID", "Permanently delete a goal and its conversation", func(ctx context.Context, goals *goal.Service, g goal.Goal) error {
			return goals.Delete(ctx, g.ID)
		}),
	)
	parent.Long = parent.Short + `.

These commands accept a goal's ID or a unique prefix of it. Where the ID is optional,
leaving it out or giving "last" means the latest goal in the current folder.
For one of a goal's attempts, add its number, as in last-2.`
	parent.Example = `  ambit goal run --approve auto --check "go test ./..." "Make the parser accept trailing commas"
  ambit goal show
  ambit goal resume --max-tokens 500000`
	return parent
}

// onGoal makes a command about one goal. Its use says whether the id may be left out.
func (cl *commandLine) onGoal(use, short string, run func(context.Context, *goal.Service, goal.Goal) error) *cobra.Command {
	args := cobra.ExactArgs(1)
	if strings.Contains(use, "[ID]") {
		args = cobra.MaximumNArgs(1)
	}
	return cl.command(use, short, args, func(ctx context.Context, args []string) error {
		goals := goal.New(cl.App)
		g, err := cl.findGoal(ctx, goals, strings.Join(args, ""))
		if err != nil {
			return err
		}
		return goalUsage(run(ctx, goals, g))
	})
}

func (cl *commandLine) goalChange(use, short string, do func(*goal.Service, context.Context, string) (goal.Goal, error)) *cobra.Command {
	return cl.onGoal(use, short, func(ctx context.Context, goals *goal.Service, g goal.Goal) error {
		g, err := do(goals, ctx, g.ID)
		if err == nil {
			cl.out.Line(goalHeadline(g))
		}
		return err
	})
}

// goalUsage gives the errors that the command line caused their exit status.
func goalUsage(err error) error {
	switch {
	case errors.As(err, new(goal.Invalid)):
		return exitError{exitUsage, err}
	case errors.Is(err, session.ErrUntrusted):
		return exitError{exitUsage, err}
	}
	return err
}

func (cl *commandLine) findGoal(ctx context.Context, goals *goal.Service, id string) (goal.Goal, error) {
	if group, number := store.SplitAttempt(id); number > 0 {
		g, err := cl.findGoal(ctx, goals, group)
		if err != nil {
			return g, err
		}
		if g, err = goals.Get(ctx, fmt.Sprintf("%s-%d", g.ID, number)); errors.Is(err, store.ErrNotFound) {
			err = usageError("that goal has no attempt %d", number)
		}
		return g, err
	}
	if id == "" || id == "last" {
		return cl.lastGoal(ctx, goals)
	}
	found, err := goals.List(ctx, store.GoalFilter{Prefix: id, Limit: 2})
	switch {
	case len(found) == 0:
		return goal.Goal{}, cmp.Or(err, usageError("there is no goal %q; `ambit goal list` lists them", id))
	case len(found) > 1:
		return goal.Goal{}, usageError("several goals have IDs that start with %q; give a longer prefix", id)
	}
	return found[0], nil
}

func (cl *commandLine) lastGoal(ctx context.Context, goals *goal.Service) (goal.Goal, error) {
	dir, err := realFolder("")
	if err != nil {
		return goal.Goal{}, err
	}
	all, err := goals.List(ctx, store.GoalFilter{})
	within := func(folder string) bool {
		_, inside := workspace.Within(folder, dir)
		return inside
	}
	for _, g := range all {
		if within(g.Workspace) {
			return g, nil
		}
		for _, member := range g.Members() {
			if within(member.Folder()) {
				return member, nil
			}
		}
	}
	return goal.Goal{}, cmp.Or(err, usageError("there is no goal in %s; `ambit goal list` lists the goals in all folders", dir))
}

func (cl *commandLine) applyGoal(ctx context.Context, goals *goal.Service, g goal.Goal) error {
	g, err := g.Chosen()
	if err != nil {
		return err
	}
	done, err := goals.Apply(ctx, g.ID, "")
	if errors.As(err, new(worktree.Conflicts)) && g.HasWorktree() {
		return fmt.Errorf("%w\nOr keep the result as a branch, and merge that: ambit goal keep %s", err, g.ID)
	}
	if done.Goal.ID == "" {
		return err
	}
	if len(done.Files) == 0 {
		cl.out.Line("Your folder already has all of the goal's changes that can be applied.")
	} else {
		cl.out.Line("Applied to " + terminal.Name(g.Workspace) + ": " + terminal.Names(done.Files))
		if len(done.Merged) > 0 {
			cl.out.Line("Merged with your own changes; the checks have not run on these merged files: " + terminal.Names(done.Merged))
		}
		cl.out.Line("To undo this: ambit undo " + done.Goal.AppliedAs)
	}
	cl.showResultCaveats(msg.Texts(done.Omitted), done.Unchecked)
	return err
}

func (cl *commandLine) keepGoal(ctx context.Context, goals *goal.Service, g goal.Goal) error {
	done, err := goals.Keep(ctx, g.ID, "")
	if done.Goal.ID != "" {
		cl.out.Line("The result is on the branch " + terminal.Name(done.Goal.Worktree.Branch) + ".")
		cl.showResultCaveats(msg.Texts(done.Omitted), done.Unchecked)
	}
	return err
}

func (cl *commandLine) discardGoal(ctx context.Context, goals *goal.Service, g goal.Goal) error {
	_, err := goals.Discard(ctx, g.ID)
	if err == nil && g.IsGroup() {
		cl.out.Line("The attempts' worktrees and their branches are removed.")
	} else if err == nil {
		cl.out.Line("The worktree and its branch are removed.")
	}
	return err
}

func (cl *commandLine) goalBackCommand() *cobra.Command {
	var (
		to        int
		confirmed bool
	)
	command := cl.onGoal("back [ID] --to CHECKPOINT", "Restore a goal's files and plan to a checkpoint", func(ctx context.Context, goals *goal.Service, g goal.Goal) error {
		report, err := goals.RewindTo(ctx, g.ID, to, confirmed)
		if doubt, ok := errors.AsType[*change.NeedsConfirmation](err); ok {
			return errors.New("nothing was changed: you may have changed " + terminal.Names(doubt.Paths) + " yourself, during a background command or a crash. Pass --yes to undo those changes too")
		} else if err != nil {
			return err
		}
		cl.out.Line("Back at checkpoint " + strconv.Itoa(to) + ". To continue from there: ambit goal resume " + g.ID)
		if len(report.Restored) > 0 {
			cl.out.Line("Restored: " + terminal.Names(report.Restored))
		}
		cl.showCaveats(report)
		if len(report.Conflicts) > 0 {
			return errors.New(terminal.Count(len(report.Conflicts), "file") + " could not be restored")
		}
		return nil
	})
	command.Flags().IntVar(&to, "to", 0, "the checkpoint's `number`, as ambit goal show lists it")
	command.Flags().BoolVarP(&confirmed, "yes", "y", false, "also undo changes that may be your own")
	_ = command.MarkFlagRequired("to") // it exists
	return command
}
