package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ambit/internal/budget"
	"ambit/internal/event"
	"ambit/internal/goal"
	"ambit/internal/goal/proof"
	"ambit/internal/proc"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/terminal"
	"ambit/internal/worktree"
)

const goalStatuses = `Exit status: 0 completed, 1 failed, 2 wrong usage, 130 paused by Ctrl-C,
3 not completed (out of budget, no progress, blocked, or waiting for your review).`

// goalOptions are the flags that goal run and goal resume share.
type goalOptions struct {
	runOptions
	maxTime time.Duration
	detach  bool
}

func (o *goalOptions) addFlags(command *cobra.Command) {
	o.runOptions.addFlags(command)
	flags := command.Flags()
	o.limits.MaxSteps, flags.Lookup("max-steps").DefValue = 0, "0"
	flags.DurationVar(&o.maxTime, "max-time", 0, "stop after this much working `time`, such as 90m")
	flags.BoolVar(&o.detach, "detach", false, "return immediately, and let the workbench work on the goal whenever it is running")
}

func (o goalOptions) budget() budget.Amount {
	return budget.Amount{Tokens: o.limits.MaxTokens, Cost: o.limits.MaxCost, Seconds: o.maxTime.Seconds(), Steps: o.limits.MaxSteps}
}

// newGoalOptions are the flags of goal run.
type newGoalOptions struct {
	goalOptions
	checks, copied []string
	setup          string
	worktree       bool
	mayChange      []string
	noReviewer     bool
	attempts       attemptOptions
	uncommitted    bool
	// recipeGiven says that --setup or --copy was, even if empty.
	recipeGiven bool
}

func (cl *commandLine) goalRunCommand() *cobra.Command {
	var (
		o       newGoalOptions
		command *cobra.Command
	)
	command = cl.commandWithOwnInterrupt("run [flags] --check CMD OBJECTIVE", "Start a goal, and work until its checks pass or its budget runs out", cobra.ArbitraryArgs, func(ctx context.Context, args []string) error {
		o.recipeGiven = command.Flags().Changed("setup") || command.Flags().Changed("copy")
		text := strings.TrimSpace(strings.Join(args, " "))
		if o.resume == "" {
			return goalUsage(cl.runGoal(ctx, o, text))
		} else if len(o.checks)+len(o.mayChange) > 0 || len(o.attach) > 0 || o.worktree || o.uncommitted || o.recipeGiven || o.attempts.given() {
			return usageError("a goal's checks, attachments, attempts and worktree cannot be changed; resume it without those flags")
		}
		return goalUsage(cl.resumeGoal(ctx, o.goalOptions, o.resume, text))
	})
	command.Long = command.Short + fmt.Sprintf(`.

A budget covers all of the goal's runs together. If you set none, the goal gets %d tokens.
The result and the check results go to standard output, and everything else to standard error.

`, goal.DefaultTokens) + goalStatuses
	o.addFlags(command)
	cl.access.addFlags(command)
	o.attempts.addFlags(command)
	flags := command.Flags()
	flags.StringArrayVar(&o.checks, "check", nil, "a `command` that must exit with 0; it runs without a shell (repeatable)")
	flags.StringArrayVar(&o.mayChange, "may-change", nil, "let the goal change the tests, settings, scripts or packages that match this `pattern` (repeatable)")
	flags.BoolVar(&o.worktree, "worktree", false, "work in a separate Git worktree and branch, starting from the last commit")
	flags.BoolVar(&o.uncommitted, "uncommitted", false, "start the worktree from your files as they are, not from the last commit")
	flags.StringVar(&o.setup, "setup", "", "prepare the worktree with this `command`, which has network access; remembered for this folder")
	flags.StringArrayVar(&o.copied, "copy", nil, "copy this untracked `path` or pattern into the worktree; remembered for this folder (repeatable)")
	flags.BoolVar(&o.noReviewer, "no-reviewer", false, "complete the goal without having a second model context read its diff")
	flags.StringArrayVar(&o.attach, "attach", nil, "attach a text `file` or an image (repeatable)")
	flags.StringVar(&o.resume, "resume", "", "the same as ambit goal resume `ID`")
	return command
}

func (cl *commandLine) goalResumeCommand() *cobra.Command {
	var (
		o       goalOptions
		message string
	)
	command := cl.commandWithOwnInterrupt("resume [ID]", "Continue a paused or blocked goal", cobra.MaximumNArgs(1), func(ctx context.Context, args []string) error {
		return goalUsage(cl.resumeGoal(ctx, o, strings.Join(args, ""), message))
	})
	command.Long = command.Short + ".\n\nEach --max flag adds that amount to the goal's budget. The other flags change its settings from now on.\n\n" + goalStatuses
	o.addFlags(command)
	cl.access.addFlags(command)
	command.Flags().StringVarP(&message, "message", "m", "", "`text` to add to the objective, such as your answer to the model's question")
	return command
}

func (cl *commandLine) runGoal(life context.Context, o newGoalOptions, text string) error {
	ctx, stop := interruptible(life)
	defer stop()
	spec, err := cl.goalSpec(ctx, o, text)
	if err != nil {
		return err
	}
	goals := goal.New(cl.App)
	if err := cl.askBeforeGoal(ctx, o.goalOptions, spec.Workspace, &spec.Model); err != nil {
		return err
	}
	if !o.detach {
		if err := cl.unlockModels(ctx, spec.Workspace, spec.Models); err != nil {
			return err
		}
	}
	if spec.Checks, err = cl.offerChecks(ctx, spec); err != nil {
		return err
	}
	g, err := goals.Create(ctx, spec)
	if err != nil {
		return err
	}
	if w := g.Members()[0].Worktree; w != nil && w.Dirty && !w.Uncommitted {
		cl.err.Line("The worktree starts from the last commit, without your uncommitted changes. --uncommitted includes them.")
	}
	return cl.workOnGoal(life, ctx, goals, g, o.goalOptions)
}

func (cl *commandLine) goalSpec(ctx context.Context, o newGoalOptions, text string) (spec goal.Spec, err error) {
	spec = goal.Spec{Budget: o.budget(), Model: o.choice, Worktree: o.worktree, Paused: !o.detach}
	spec.NoReviewer, spec.MayChange = o.noReviewer, o.mayChange
	if spec.Workspace, err = realFolder(o.workspace); err != nil {
		return spec, err
	}
	if spec.Checks, err = goal.ParseChecks(o.checks); err != nil {
		return spec, err
	}
	spec.Attempts, spec.Compare = o.attempts.count, o.attempts.compare
	if spec.Models, err = cl.attemptModels(o); err != nil {
		return spec, err
	} else if len(spec.Models) > 0 {
		spec.Model = spec.Models[0]
	}
	spec.Uncommitted = o.uncommitted
	if o.recipeGiven {
		spec.Recipe = &worktree.Recipe{Copy: slices.DeleteFunc(o.copied, func(path string) bool { return path == "" })}
	}
	if o.setup != "" {
		if spec.Recipe.Setup, err = goal.ParseCommand(o.setup); err != nil {
			return spec, err
		}
	}
	if spec.Permissions, err = cl.goalPermissions(o.goalOptions, spec.Workspace, goal.Permissions{}); err != nil {
		return spec, err
	}
	spec.Objective, spec.Attachments, err = cl.input(ctx, store.Conversation{Workspace: spec.Workspace}, text, o.attach, spec.Permissions.Allow...)
	if err == nil && spec.Objective == "" {
		err = usageError(`there is no objective. Try: ambit goal run --check "make test" "fix the failing tests"`)
	}
	return spec, err
}

// goalPermissions returns the permissions with the flags applied.
func (cl *commandLine) goalPermissions(o goalOptions, workspace string, terms goal.Permissions) (goal.Permissions, error) {
	terms.Approval, terms.Mode, terms.Sandbox = cmp.Or(o.approval, terms.Approval), cmp.Or(o.mode, terms.Mode), cmp.Or(o.sandbox, terms.Sandbox)
	for _, dir := range o.added {
		dir, err := realFolder(dir)
		if err != nil {
			return terms, err
		}
		terms.Added = append(terms.Added, dir)
	}
	writable, err := cl.writableFolders(o.writable)
	if err != nil {
		return terms, err
	}
	terms.Writable = append(terms.Writable, writable...)
	rules, err := cl.parseRules(workspace, o.allow)
	terms.Allow = append(terms.Allow, rules...)
	return terms, err
}

// askBeforeGoal asks for all that a person must give before the work starts: the vault's passphrase, and trust.
func (cl *commandLine) askBeforeGoal(ctx context.Context, o goalOptions, workspace string, choice *event.ModelChoice) error {
	if choice.ContextWindow < 0 {
		return usageError("--context-window cannot be negative")
	}
	if o.detach && cl.access.given() {
		return usageError("--header and --key-command apply only to this process. For a detached goal, save them with `ambit provider add`")
	}
	provider, err := cl.Providers.Choose(ctx, choice, event.ModelChoice{})
	if err == nil {
		err = cl.useAccessFlags(provider)
	}
	if err == nil && !o.detach {
		_, err = cl.Providers.InWorkspace(workspace).Unlock(ctx, provider)
	}
	if err != nil {
		return err
	}
	if trust, err := cl.ensureTrust(ctx, workspace, o.trust); err != nil || !trust.Trusted() {
		return cmp.Or(err, usageError("a goal needs a trusted folder; pass --trust or run `ambit trust`"))
	}
	cl.warnOfWeakSandbox(o.sandbox)
	return cl.ensureExtensionTrust(ctx, workspace, o.trustedHashes)
}

// suggestedChecks lists those that a project's files call for.
func suggestedChecks(dir string) ([]proof.Suggestion, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return proof.Suggest(root), nil
}

// offerChecks lets a person who gave no check accept those that the project's files call for.
func (cl *commandLine) offerChecks(ctx context.Context, spec goal.Spec) ([][]string, error) {
	checks := spec.Checks
	if len(checks) > 0 {
		return checks, nil
	}
	suggested, err := suggestedChecks(spec.Workspace)
	if err != nil {
		return nil, err
	}
	for _, suggestion := range suggested {
		line := proc.Join(suggestion.Argv)
		if cl.console == nil {
			cl.err.Line(fmt.Sprintf("%s suggests: --check %q", terminal.Name(filepath.Base(suggestion.Source)), line))
		} else if yes, err := cl.console.Confirm(ctx, "Check the goal with `"+line+"`?"); err != nil {
			return nil, err
		} else if yes {
			checks = append(checks, suggestion.Argv)
		}
	}
	if len(checks) == 0 {
		cl.err.Line("Without a check, the goal will end as needing your review.")
	}
	return checks, nil
}

func (cl *commandLine) resumeGoal(life context.Context, o goalOptions, id, message string) error {
	ctx, stop := interruptible(life)
	defer stop()
	goals := goal.New(cl.App)
	g, err := cl.findGoal(ctx, goals, id)
	if err != nil {
		return err
	}
	if dir, err := optionalFolder(o.workspace); err != nil || dir != "" && dir != g.Workspace {
		return cmp.Or(err, usageError("goal %s belongs to %s; resume it without --workspace", g.ID, g.Workspace))
	}
	amendment := goal.Update{More: o.budget(), Guidance: message}
	if o.approval != "" || o.mode != "" || o.sandbox != "" || len(o.added)+len(o.writable)+len(o.allow) > 0 {
		terms, err := cl.goalPermissions(o, g.Workspace, g.Permissions)
		if err != nil {
			return err
		}
		amendment.Permissions = &terms
	}
	if choice := o.choice; choice != (event.ModelChoice{}) {
		if _, err := cl.Providers.Choose(ctx, &choice, g.Model); err != nil {
			return err
		}
		amendment.Model = &choice
	}
	if err := cl.askBeforeGoal(ctx, o, g.Workspace, cmp.Or(amendment.Model, &g.Model)); err != nil {
		return err
	}
	resume := goals.PrepareResume
	if o.detach {
		resume = goals.Resume
	}
	resumed, err := resume(ctx, g.ID, amendment)
	if usedUp, ok := errors.AsType[*goal.Halt](err); ok {
		g.Reason = usedUp.Reason
		return exitError{exitLimit, fmt.Errorf("%w Nothing was changed.\n%s", err, goalNextStep(g))}
	} else if err != nil {
		return err
	}
	return cl.workOnGoal(life, ctx, goals, resumed, o)
}

// workOnGoal pauses the goal at Ctrl-C, which ends ctx. If life ends, as at a shutdown, the goal stays active.
func (cl *commandLine) workOnGoal(life, ctx context.Context, goals *goal.Service, g goal.Goal, o goalOptions) error {
	if o.detach {
		cl.err.Line("The workbench works on this goal whenever it is running; `ambit serve` starts it. To see the progress: ambit goal show " + g.ID)
		cl.out.Line(g.ID)
		return nil
	}
	work, stop := context.WithCancelCause(life)
	defer stop(nil)
	defer context.AfterFunc(ctx, func() {
		if life.Err() == nil {
			stop(session.ErrStopped)
		}
	})()
	workOn := cl.workOnOneGoal
	if g.IsGroup() {
		workOn = cl.workOnAttempts
	}
	after, err := workOn(work, goals, g, o.json)
	if errors.Is(err, goal.ErrLocked) {
		return fmt.Errorf("%w by another Ambit process, and any change to its budget applies there. To see the progress: ambit goal show %s", err, g.ID)
	} else if err != nil {
		return err
	}
	cl.err.Flush()
	if err := cl.showGoalEnd(life, goals, after, o.json); err != nil {
		return err
	}
	switch {
	case after.State == goal.Completed:
		return nil
	case after.State == goal.Paused && ctx.Err() != nil:
		return exitError{status: exitInterrupted}
	case slices.Contains([]goal.Reason{goal.ReasonFailed, goal.ReasonSetup, goal.ReasonUnauthorized, goal.ReasonVaultLocked}, after.Reason):
		return exitError{status: exitFailed}
	}
	return exitError{status: exitLimit}
}

func (cl *commandLine) workOnOneGoal(ctx context.Context, goals *goal.Service, g goal.Goal, asJSON bool) (goal.Goal, error) {
	options := goal.WorkOptions{Publish: cl.goalPublisher(asJSON), Approver: cl.approver()}
	if !asJSON {
		cl.err.Line(fmt.Sprintf("Goal %s, in %s. Spent: %s.", g.ID, terminal.Name(g.Folder()), g.Spending()))
	}
	return goals.Work(ctx, g.ID, options)
}

// goalPublisher keeps the model's claims off standard output, which is for what Ambit has checked.
func (cl *commandLine) goalPublisher(asJSON bool) func(event.Event) {
	if asJSON || cl.ui != nil {
		return cl.publisher(asJSON)
	}
	return cl.liveDisplay(cl.err).Show
}
