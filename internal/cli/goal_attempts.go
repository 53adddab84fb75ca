package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"ambit/internal/budget"
	"ambit/internal/event"
	"ambit/internal/goal"
	"ambit/internal/session"
	"ambit/internal/terminal"
)

// attemptOptions are the flags of goal run that make several attempts.
type attemptOptions struct {
	count   int
	models  []string
	compare bool
}

func (o *attemptOptions) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.IntVar(&o.count, "attempts", 0, "make this `number` of attempts at once, each in a worktree, under one budget; the first to pass the checks wins")
	flags.StringArrayVar(&o.models, "attempt-model", nil, "give the next attempt this `model`, as NAME or PROVIDER=NAME (repeatable)")
	flags.BoolVar(&o.compare, "compare", false, "let all attempts finish, to compare them")
}

func (o *attemptOptions) given() bool { return o.count != 0 || len(o.models) > 0 || o.compare }

// attemptModels returns the models that the flags name. One without a provider has that of the other flags.
func (cl *commandLine) attemptModels(o newGoalOptions) (models []event.ModelChoice, _ error) {
	for _, name := range o.attempts.models {
		choice := o.choice
		choice.Model = name
		if provider, model, ok := strings.Cut(name, "="); ok {
			if cl.access.given() {
				return nil, usageError("--header and --key-command are for one provider. For attempts on several, save them with `ambit provider add`")
			}
			choice = event.ModelChoice{Provider: provider, Model: model, Effort: o.choice.Effort}
		}
		models = append(models, choice)
	}
	return models, nil
}

// unlockModels asks for the vault's passphrase before attempts start side by side, if one of their models needs it.
func (cl *commandLine) unlockModels(ctx context.Context, workspace string, models []event.ModelChoice) error {
	for _, choice := range models {
		provider, err := cl.Providers.Choose(ctx, &choice, event.ModelChoice{})
		if err == nil {
			_, err = cl.Providers.InWorkspace(workspace).Unlock(ctx, provider)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (cl *commandLine) workOnAttempts(ctx context.Context, goals *goal.Service, g goal.Goal, asJSON bool) (goal.Goal, error) {
	var models []event.ModelChoice
	for _, a := range g.Attempts {
		if !a.Ended() {
			models = append(models, a.Model)
		}
	}
	if err := cl.unlockModels(ctx, g.Workspace, models); err != nil {
		return g, err
	}
	if !asJSON {
		cl.err.Line(fmt.Sprintf("Goal %s, with %s on %s. Spent: %s.", g.ID, terminal.Count(len(g.Attempts), "attempt"), terminal.Name(g.Workspace), g.Spending()))
	}
	screen, printJSON := &sharedScreen{screen: cl.err, turn: make(chan struct{}, 1)}, cl.publisher(true)
	return goals.WorkOnAttempts(ctx, g.ID, func(a goal.Goal) goal.WorkOptions {
		_, number := a.Group()
		display := attemptDisplay{screen, number, cl.approver()}
		options := goal.WorkOptions{Publish: display.show}
		if asJSON {
			options = goal.WorkOptions{Publish: func(e event.Event) {
				screen.mutex.Lock()
				defer screen.mutex.Unlock()
				printJSON(e)
			}}
		}
		if display.user != nil {
			options.Approver = display
		}
		return options
	})
}

// sharedScreen lets attempts write whole lines, and ask one question at a time. Lines wait while a question is open.
type sharedScreen struct {
	screen *terminal.Screen
	// turn is held by the attempt that asks.
	turn chan struct{}

	mutex  sync.Mutex
	asking bool
	held   []string
}

func (s *sharedScreen) write(lines ...string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.held = append(s.held, lines...); s.asking {
		return
	}
	for _, line := range s.held {
		s.screen.Line(line)
	}
	s.held = nil
}

func (s *sharedScreen) setAsking(asking bool) {
	s.mutex.Lock()
	s.asking = asking
	s.mutex.Unlock()
	s.write()
}

// attemptDisplay shows one attempt's work as a line for each action.
type attemptDisplay struct {
	*sharedScreen
	number int
	user   session.Approver
}

func (d attemptDisplay) line(text string) {
	d.write(fmt.Sprintf("[%d] %s", d.number, terminal.Name(text)))
}

func (d attemptDisplay) show(e event.Event) {
	switch data := e.Data.(type) {
	case *event.RunStarted:
		d.line("Working with " + data.Model)
	case *event.ToolStarted:
		d.line(data.Title)
	case *event.ToolFinished:
		if data.Tool == "finish_goal" {
			d.line("Claim of success: " + cmp.Or(data.Result.Summary, "not checked"))
		}
	case *event.Decision:
		if !data.Allowed {
			d.line("Denied: " + data.Subject)
		}
	case *event.Notice:
		d.line(data.Text)
	case *event.Retry:
		d.line(terminal.RetryNotice(data))
	case *event.RunFinished:
		if data.Outcome != event.Finished {
			d.line("Stopped: " + cmp.Or(data.Reason, string(data.Outcome)))
		}
	}
}

// Approve implements session.Approver.
func (d attemptDisplay) Approve(ctx context.Context, question *event.Question) (session.Answer, error) {
	select {
	case d.turn <- struct{}{}:
	case <-ctx.Done():
		return session.Answer{}, ctx.Err()
	}
	defer func() { <-d.turn }()
	d.setAsking(true)
	defer d.setAsking(false)
	d.screen.Line(fmt.Sprintf("\nAttempt %d asks:", d.number))
	return d.user.Approve(ctx, question)
}

// showAttempts compares a group's attempts in a table, and gives the latest receipt of each.
func (cl *commandLine) showAttempts(ctx context.Context, goals *goal.Service, g goal.Goal) error {
	var rows [][]string
	receipts := make([]goal.Entry, len(g.Attempts))
	for i, a := range g.Attempts {
		var err error
		if receipts[i], err = goals.Latest(ctx, a.ID, goal.KindReceipt); err != nil {
			return err
		}
		cost := "-"
		if a.Spent.Cost > 0 {
			cost = a.Spent.Format(budget.Cost)
		}
		rows = append(rows, []string{
			a.ID, a.Model.Model, attemptState(ctx, goals, a), checksPassed(receipts[i]), cl.changeSize(ctx, goals, a),
			a.Spent.Format(budget.Tokens), cost, a.Spent.Format(budget.Time),
		})
	}
	for i, a := range g.Attempts {
		_, number := a.Group()
		if receipts[i].Receipt == nil && a.State != goal.Blocked {
			continue
		}
		cl.out.Line(fmt.Sprintf("\nAttempt %d: %s.", number, goalState(a)))
		cl.indented("  ", a.Detail)
		if a.Summary != "" {
			cl.out.Line("The model's summary:")
			cl.indented("  ", a.Summary)
		}
		if receipts[i].Receipt != nil {
			cl.showReceipt(*receipts[i].Receipt, receipts[i].Time)
		}
	}
	cl.out.Line("")
	cl.table("", []string{"ATTEMPT", "MODEL", "STATE", "CHECKS", "CHANGES", "TOKENS", "COST", "TIME"}, rows)
	return nil
}

func attemptState(ctx context.Context, goals *goal.Service, a goal.Goal) string {
	state := goalState(a)
	if a.Attempt.Won {
		state = "won"
	}
	if working, _ := goals.Activity(a); working && a.Checking != nil {
		state = "running a check"
	}
	if fate := goalFate(ctx, goals, a); fate != "" {
		state += ", " + fate
	}
	return state
}

func checksPassed(e goal.Entry) string {
	switch {
	case e.Receipt == nil || len(e.Receipt.Checks) == 0:
		return "-"
	case e.Receipt.Passed:
		return "passed"
	}
	return "failed"
}

// changeSize counts the files and lines that an attempt has changed. One that never got its worktree has no figures.
func (cl *commandLine) changeSize(ctx context.Context, goals *goal.Service, a goal.Goal) string {
	diff, err := goals.Diff(ctx, a, 0, math.MaxInt, cl.Masker().Mask)
	if err != nil {
		return "-"
	}
	added, removed := 0, 0
	for _, file := range diff.Files {
		added, removed = added+file.Added, removed+file.Removed
	}
	return terminal.Count(diff.Total, "file") + " +" + strconv.Itoa(added) + " -" + strconv.Itoa(removed)
}

// showAttemptDiffs shows the changes of each attempt in turn.
func (cl *commandLine) showAttemptDiffs(ctx context.Context, goals *goal.Service, g goal.Goal) error {
	for _, a := range g.Attempts {
		cl.out.Line(fmt.Sprintf("== %s, %s: %s", a.ID, terminal.Name(a.Model.Model), attemptState(ctx, goals, a)))
		if err := cl.showGoalDiff(ctx, goals, a); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			cl.out.Line("No changes can be shown: " + terminal.Name(err.Error()))
		}
	}
	return nil
}

// attemptsNextStep says what the user can do with the results of a group, if there are any to choose from.
func attemptsNextStep(g goal.Goal) string {
	chosen, err := g.Chosen()
	switch {
	case g.State != goal.Completed && g.Reason != goal.ReasonReview:
		return ""
	case err != nil:
		return fmt.Sprintf("To review: ambit goal diff %s. Then: ambit goal apply|keep %[1]s-NUMBER, or ambit goal discard %[1]s", g.ID)
	case chosen.HasWorktree():
		return fmt.Sprintf("To review: ambit goal diff %s. Then: ambit goal apply|keep|discard %[1]s. For another attempt, give its ID.", g.ID)
	}
	return ""
}

// attemptsFate counts a group's attempts, and names the one that the user has taken.
func attemptsFate(ctx context.Context, goals *goal.Service, g goal.Goal) string {
	words := []string{terminal.Count(len(g.Attempts), "attempt")}
	for _, a := range g.Attempts {
		if _, number := a.Group(); a.Taken() {
			words = append(words, fmt.Sprintf("number %d %s", number, goalFate(ctx, goals, a)))
		}
	}
	return strings.Join(words, ", ")
}
