package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"ambit/internal/change"
	"ambit/internal/goal"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/terminal"
)

func (cl *commandLine) goalCommands() []*cobra.Command {
	parent := cl.withList("goal", "Work on an objective until its checks pass", cl.listGoals,
		cl.goalRunCommand(), cl.goalResumeCommand(), cl.goalShowCommand(), cl.goalBackCommand(),
		cl.goalCommand("diff [ID]", "Show all that a goal has changed", cl.showGoalDiff),
		cl.goalChange("pause [ID]", "Stop working on a goal for now", (*goal.Service).Pause),
		cl.goalChange("accept [ID]", "Complete a goal that needs your review", (*goal.Service).Accept),
		cl.goalChange("abandon ID", "Give a goal up, and leave its files as they are", (*goal.Service).Abandon),
		cl.goalCommand("apply [ID]", "Make a worktree's changes in your folder, undoably", cl.applyGoal),
		cl.goalCommand("keep [ID]", "Commit a worktree's changes to its branch", cl.keepGoal),
		cl.goalCommand("discard ID", "Remove a goal's worktree and its branch", cl.discardGoal),
		cl.goalCommand("delete ID", "Delete a goal and its conversation for good", func(ctx context.Context, goals *goal.Service, g goal.Goal) error {
			return goals.Delete(ctx, g.ID)
		}),
	)
	parent.Long = parent.Short + `.

An ID may be shortened to its start. Without one, or with "last", it is the current folder's latest goal.`
	parent.Example = `  ambit goal run --approve auto --check "go test ./..." "Make the parser accept trailing commas"
  ambit goal show
  ambit goal resume --max-tokens 500000`
	return []*cobra.Command{parent}
}

// goalCommand makes a command about one goal. Its use says whether the id may be left out.
func (cl *commandLine) goalCommand(use, short string, run func(context.Context, *goal.Service, goal.Goal) error) *cobra.Command {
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
	return cl.goalCommand(use, short, func(ctx context.Context, goals *goal.Service, g goal.Goal) error {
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
	if id == "" || id == "last" {
		return cl.lastGoal(ctx, goals)
	}
	found, err := goals.List(ctx, store.GoalFilter{Prefix: id, Limit: 2})
	switch {
	case len(found) == 0:
		return goal.Goal{}, cmp.Or(err, usageError("there is no goal %q; `ambit goal list` lists them", id))
	case len(found) > 1:
		return goal.Goal{}, usageError("several goals have ids that start with %q; give more of it", id)
	}
	return found[0], nil
}

func (cl *commandLine) lastGoal(ctx context.Context, goals *goal.Service) (goal.Goal, error) {
	dir, err := realFolder("")
	if err != nil {
		return goal.Goal{}, err
	}
	all, err := goals.List(ctx, store.GoalFilter{})
	for _, g := range all {
		for _, folder := range []string{g.Workspace, g.Folder()} {
			if rel, err := filepath.Rel(folder, dir); err == nil && filepath.IsLocal(rel) {
				return g, nil
			}
		}
	}
	return goal.Goal{}, cmp.Or(err, usageError("there has been no goal in %s; `ambit goal list` lists those elsewhere", dir))
}

func (cl *commandLine) applyGoal(ctx context.Context, goals *goal.Service, g goal.Goal) error {
	done, err := goals.Apply(ctx, g.ID, "")
	if done.Goal.ID == "" {
		return err
	}
	if len(done.Files) == 0 {
		cl.out.Line("Your folder holds all of the goal's changes already.")
	} else {
		cl.out.Line("Applied to " + terminal.Name(g.Workspace) + ": " + terminal.Names(done.Files))
		if len(done.Merged) > 0 {
			cl.out.Line("Merged with changes of your own, which the checks have not seen: " + terminal.Names(done.Merged))
		}
		cl.out.Line("To take it back: ambit undo " + done.Goal.AppliedAs)
	}
	cl.showResultCaveats(done.Omitted, done.Unchecked)
	return err
}

func (cl *commandLine) keepGoal(ctx context.Context, goals *goal.Service, g goal.Goal) error {
	done, err := goals.Keep(ctx, g.ID, "")
	if done.Goal.ID != "" {
		cl.out.Line("The result is on the branch " + terminal.Name(g.Worktree.Branch) + ".")
		cl.showResultCaveats(done.Omitted, done.Unchecked)
	}
	return err
}

func (cl *commandLine) discardGoal(ctx context.Context, goals *goal.Service, g goal.Goal) error {
	_, err := goals.Discard(ctx, g.ID)
	if err == nil {
		cl.out.Line("The worktree and its branch are removed.")
	}
	return err
}

func (cl *commandLine) goalBackCommand() *cobra.Command {
	var (
		to        int
		confirmed bool
	)
	command := cl.goalCommand("back [ID] --to CHECKPOINT", "Put a goal's files and plan back as they were at a checkpoint", func(ctx context.Context, goals *goal.Service, g goal.Goal) error {
		report, err := goals.GoBack(ctx, g.ID, to, confirmed)
		if doubt, ok := errors.AsType[*change.NeedsConfirmation](err); ok {
			return errors.New("nothing was changed: you may have changed " + terminal.Names(doubt.Paths) + " yourself, during a background command or a crash. --yes takes that back too")
		} else if err != nil {
			return err
		}
		cl.out.Line("Back at checkpoint " + strconv.Itoa(to) + ". To go on from there: ambit goal resume " + g.ID)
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
	command.Flags().BoolVarP(&confirmed, "yes", "y", false, "include changes that you may have made yourself")
	_ = command.MarkFlagRequired("to") // it exists
	return command
}
