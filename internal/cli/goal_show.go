package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ambit/internal/goal"
	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/server/api"
	"ambit/internal/store"
	"ambit/internal/terminal"
)

func goalState(g goal.Goal) string {
	switch {
	case g.Reason == goal.ReasonReview:
		return "needs your review"
	case g.Reason != "":
		return string(g.State) + " (" + strings.ReplaceAll(string(g.Reason), "_", " ") + ")"
	}
	return string(g.State)
}

func goalFate(ctx context.Context, goals *goal.Service, g goal.Goal) string {
	fate := goals.Fate(ctx, g)
	if fate == goal.Undone || fate == goal.PartlyUndone {
		return "applied and " + strings.ReplaceAll(string(fate), "_", " ")
	}
	return string(fate)
}

func goalHeadline(g goal.Goal) string {
	return strings.TrimSpace(fmt.Sprintf("Goal %s: %s. %s", g.ID, goalState(g), g.Detail))
}

// goalNextStep says what the user can do about a goal.
func goalNextStep(g goal.Goal) string {
	resume := "ambit goal resume " + g.ID
	switch {
	case g.State == goal.Active:
		return ""
	case g.Held != nil:
		return "You need not resume it: " + g.Held.Error() + ". To see its run: ambit automation history " + g.Automation
	case g.IsGroup() && attemptsNextStep(g) != "":
		return attemptsNextStep(g)
	case g.HasWorktree() && (g.Ended() || g.Reason == goal.ReasonReview):
		return fmt.Sprintf("To review: ambit goal diff %s. Then: ambit goal apply|keep|discard %[1]s", g.ID)
	case g.Ended() || g.WorktreeState != "":
		return ""
	case g.ResumeFlags() != "":
		return "To continue: " + resume + " " + g.ResumeFlags()
	case g.Reason == goal.ReasonReview:
		return fmt.Sprintf("To review: ambit goal diff %s. Then: ambit goal accept %[1]s, or %s -m TEXT", g.ID, resume)
	}
	return strings.TrimSpace("To continue: " + resume + " " + map[goal.Reason]string{
		goal.ReasonTokens: "--max-tokens MORE", goal.ReasonCost: "--max-cost MORE", goal.ReasonTime: "--max-time MORE", goal.ReasonSteps: "--max-steps MORE",
		goal.ReasonModel: "-m ANSWER", goal.ReasonNoProgress: "-m ADVICE", goal.ReasonChecks: "-m ADVICE",
	}[g.Reason])
}

func (cl *commandLine) listGoals(ctx context.Context, _ []string) error {
	goals := goal.New(cl.App)
	all, err := goals.List(ctx, store.GoalFilter{})
	var rows [][]string
	for _, g := range all {
		state := goalState(g)
		if working, _ := goals.Activity(g); g.State == goal.Active && !working {
			state = "active (not running)"
		} else if g.IsGroup() {
			state += ", " + attemptsFate(ctx, goals, g)
		} else if g.Worktree != nil {
			state += ", " + cmp.Or(goalFate(ctx, goals, g), "in a worktree")
		}
		rows = append(rows, []string{g.ID, g.Created.Local().Format(time.DateTime), state, g.Workspace, g.Title()})
	}
	if err == nil {
		cl.table("There are no goals. `ambit goal run` starts one.", []string{"ID", "STARTED", "STATE", "FOLDER", "OBJECTIVE"}, rows)
	}
	return err
}

func (cl *commandLine) goalShowCommand() *cobra.Command {
	var asJSON bool
	command := cl.onGoal("show [ID]", "Show a goal's plan, checkpoints, spending and check results", func(ctx context.Context, goals *goal.Service, g goal.Goal) error {
		if asJSON {
			return cl.printGoal(ctx, goals, g, func(detail api.GoalDetail) any { return detail })
		}
		if err := cl.showGoalHistory(ctx, goals, g); err != nil {
			return err
		}
		return cl.showGoalEnd(ctx, goals, g, false)
	})
	command.Flags().BoolVar(&asJSON, "json", false, "print the goal as JSON, in the API's format")
	return command
}

func (cl *commandLine) printGoal(ctx context.Context, goals *goal.Service, g goal.Goal, wrap func(api.GoalDetail) any) error {
	detail, err := api.DetailGoal(ctx, goals, g)
	if err != nil {
		return err
	}
	line := json.NewEncoder(os.Stdout)
	line.SetEscapeHTML(false)
	return line.Encode(wrap(detail))
}

// indented keeps text of the user's or a model's from passing for Ambit's own lines.
func (cl *commandLine) indented(margin, text string) {
	for line := range strings.Lines(text) {
		cl.out.Line(margin + strings.TrimRight(line, "\r\n"))
	}
}

func (cl *commandLine) showGoalHistory(ctx context.Context, goals *goal.Service, g goal.Goal) error {
	plan, err := goals.Latest(ctx, g.ID, goal.KindPlan)
	checkpoints, alsoErr := goals.Timeline(ctx, g.ID, 0, 0, goal.KindCheckpoint)
	if err := cmp.Or(err, alsoErr); err != nil {
		return err
	}
	cl.out.Line("Objective:")
	cl.indented("  ", strings.Join(append([]string{g.Objective}, g.Progress.Guidance...), "\n"))
	cl.out.Line("Folder: " + terminal.Name(g.Workspace))
	if g.HasWorktree() {
		cl.out.Line("Worktree: " + terminal.Name(g.Folder()+", on the branch "+g.Worktree.Branch))
	} else if g.Worktree != nil {
		cl.out.Line("Worktree: " + terminal.Name(goalFate(ctx, goals, g)+map[goal.WorktreeState]string{goal.Kept: " as the branch " + g.Worktree.Branch}[g.WorktreeState]))
	}
	if !g.IsGroup() {
		cl.out.Line("Model: " + terminal.Name(g.Model.Model+" of "+g.Model.Provider))
	}
	for _, check := range g.Checks {
		cl.out.Line("Check: " + proc.Join(check))
	}
	if len(g.MayChange) > 0 {
		cl.out.Line("May change: " + terminal.Names(g.MayChange))
	}
	if plan.Plan != nil {
		cl.out.Line(fmt.Sprintf("\nPlan, version %d:", plan.Plan.Version))
		for _, step := range plan.Plan.Steps {
			cl.out.Line(fmt.Sprintf("  %-8s %s", step.Status, terminal.Name(step.Text)))
		}
	}
	if len(checkpoints) > 0 {
		cl.out.Line("\nCheckpoints (ambit goal back " + g.ID + " --to NUMBER):")
	}
	for _, e := range slices.Backward(checkpoints) {
		cl.out.Line(fmt.Sprintf("  %d  %s  %s", e.Checkpoint.Number, e.Time.Local().Format(time.DateTime), checkpointCause(*e.Checkpoint)))
		cl.indented("       ", e.Checkpoint.Note)
	}
	return nil
}

func checkpointCause(c goal.Checkpoint) string {
	switch {
	case c.Number == 0:
		return "before any work"
	case c.From != nil:
		return fmt.Sprintf("back at checkpoint %d", *c.From)
	case c.Auto:
		return "at the end of a run"
	}
	return "by the model"
}

// showGoalEnd shows the latest receipt, and where the goal stands.
func (cl *commandLine) showGoalEnd(ctx context.Context, goals *goal.Service, g goal.Goal, asJSON bool) error {
	if asJSON {
		return cl.printGoal(ctx, goals, g, func(detail api.GoalDetail) any {
			return map[string]any{"conversation": g.ID, "time": g.Updated, "type": "goal", "data": detail}
		})
	}
	receipt, err := goals.Latest(ctx, g.ID, goal.KindReceipt)
	if err != nil {
		return err
	}
	if receipt.Receipt != nil {
		cl.showDoubtedChanges(*receipt.Receipt)
	}
	if g.IsGroup() {
		if err := cl.showAttempts(ctx, goals, g); err != nil {
			return err
		}
	} else if g.Summary != "" {
		cl.out.Line("\nThe model's summary:")
		cl.indented("  ", g.Summary)
	}
	if receipt.Receipt != nil {
		cl.showReceipt(*receipt.Receipt, receipt.Time)
	}
	cl.out.Line("")
	first, rest, _ := strings.Cut(goalHeadline(g), "\n")
	cl.out.Line(first)
	cl.indented("  ", rest)
	working, _ := goals.Activity(g)
	if working && g.Checking != nil {
		cl.out.Line(fmt.Sprintf("Running the check, for %s now: %s", time.Since(g.Checking.Started).Round(time.Second), terminal.Name(g.Checking.Command)))
	}
	if g.Attempt != nil {
		cl.out.Line("Spent by all attempts: " + g.Spending() + ".")
	} else {
		cl.out.Line("Spent: " + g.Spending() + ".")
	}
	if next := goalNextStep(g); next != "" {
		cl.out.Line(next)
	} else if g.State == goal.Active && !working {
		cl.out.Line("Nothing is working on this goal. Start the workbench, or run: ambit goal resume " + g.ID)
	}
	return nil
}

func (cl *commandLine) showGoalDiff(ctx context.Context, goals *goal.Service, g goal.Goal) error {
	if _, noWinner := g.Chosen(); g.IsGroup() && (noWinner != nil || g.Attempts[0].Attempt.Compare) {
		return cl.showAttemptDiffs(ctx, goals, g)
	}
	diff, err := goals.Diff(ctx, g, 0, math.MaxInt, cl.Masker().Mask)
	if err != nil {
		return err
	}
	for _, file := range diff.Files {
		cl.out.File(file, terminal.Whole)
	}
	if diff.Total+len(diff.Omitted) == 0 {
		cl.err.Line("The goal has changed nothing.")
	}
	cl.showResultCaveats(msg.Texts(diff.Omitted), diff.Unchecked && diff.Total > 0)
	return nil
}

func (cl *commandLine) showResultCaveats(omitted []string, unchecked bool) {
	for _, path := range omitted {
		cl.out.Line("Left out: " + terminal.Name(path))
	}
	if unchecked {
		cl.out.Line("The checks have not passed on these files.")
	}
}
