package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"ambit/internal/automation"
	"ambit/internal/event"
	"ambit/internal/store"
	"ambit/internal/terminal"
)

// followInterval is how often a terminal looks for a run's new events, which another process may be writing.
const followInterval = 100 * time.Millisecond

func (a *app) automationRunCommands() []*cobra.Command {
	var limit int
	history := a.onAutomation("history NAME", "List its runs; ambit history show RUN prints a transcript", cobra.ExactArgs(1),
		func(ctx context.Context, _ *automation.Service, found automation.Automation, _ []string) error {
			return a.listAutomationRuns(ctx, found.ID, limit)
		})
	history.Flags().IntVar(&limit, "limit", 20, "how `many` to list")
	stop := a.onAutomation("stop NAME", "Stop its runs that are under way or waiting", cobra.ExactArgs(1), func(ctx context.Context, s *automation.Service, found automation.Automation, _ []string) error {
		runs, err := a.store.AutomationRuns(ctx, store.RunFilter{Automation: found.ID, States: []store.RunState{store.RunQueued, store.RunRunning, store.RunParked}})
		if err == nil && len(runs) == 0 {
			a.err.Line("None of its runs is under way or waiting.")
		}
		for _, run := range runs {
			if stopErr := s.Stop(ctx, run.ID); !errors.Is(stopErr, automation.ErrEnded) {
				err = errors.Join(err, stopErr)
			}
		}
		return err
	})
	accept := a.command("accept RUN [RULE...]", "Grant what a trial proposed, or some of it", cobra.MinimumNArgs(1), a.withAutomations(func(ctx context.Context, s *automation.Service, args []string) error {
		accepted, err := s.Accept(ctx, args[0], args[1:])
		if errors.Is(err, store.ErrNotFound) {
			return usageError("there is no run %q; `ambit automation history NAME` lists them", args[0])
		}
		return a.showSaved(accepted, err)
	}))
	return []*cobra.Command{a.runAutomationCommand(false), a.runAutomationCommand(true), history, stop, accept}
}

func (a *app) runAutomationCommand(trial bool) *cobra.Command {
	use, short := "run NAME", "Run it now, and wait for the end"
	if trial {
		use, short = "trial NAME", "Run it now, to learn which grants it needs"
	}
	var payloads []string
	command := a.onAutomation(use, short, cobra.ExactArgs(1), func(ctx context.Context, s *automation.Service, found automation.Automation, _ []string) error {
		var sample []event.Attachment
		for _, path := range payloads {
			attached, err := attachFile(path)
			if err != nil {
				return exitError{exitUsage, err}
			}
			sample = append(sample, attached)
		}
		kind := ""
		if trial {
			kind = map[bool]string{true: automation.TrialAsk, false: automation.TrialRefuse}[a.console != nil]
		}
		run, err := s.RunNow(ctx, found.ID, kind, sample)
		if err != nil {
			return err
		}
		return a.seeThrough(ctx, s, run)
	})
	command.Long = short + `.

It is a real run, within the grants and budgets. A terminal is asked about anything else; without one,
a run parks in the inbox, and a trial goes on without it.

Exit status: 0 finished, 1 failed, 2 wrong usage, 3 stopped at a budget, 4 parked, 130 interrupted.`
	command.Flags().StringArrayVar(&payloads, "payload", nil, "a `file` that stands for what the trigger would bring (repeatable)")
	return command
}

// seeThrough shows a queued run to its end, and puts its questions to the person at the terminal, if there is one.
func (a *app) seeThrough(ctx context.Context, s *automation.Service, run store.AutomationRun) (err error) {
	for after := run.Work.Question; run.State == store.RunQueued; {
		if run, after, err = a.followRun(ctx, s, run.ID, after); err != nil {
			return err
		}
		if run.State != store.RunParked || a.console == nil || run.Code != "approval" && run.Code != "stale" {
			break
		}
		if run, err = a.askAboutRun(ctx, s, run); err != nil {
			return err
		}
	}
	a.out.Flush()
	a.err.Line(terminal.Name("Run " + run.ID + " " + runOutcome(run) + " (" + spending(run.Spent.Tokens, run.Spent.Cost) + ")"))
	if run.State == store.RunParked {
		a.err.Line("To answer: ambit automation inbox")
		return exitError{status: exitDenied}
	}
	if run.Goal != "" {
		a.err.Line("To see its goal: ambit goal show " + run.Goal)
	}
	if err := a.offerGrants(ctx, s, run); err != nil {
		return err
	}
	switch run.State {
	case store.RunFinished:
		return nil
	case store.RunLimited, store.RunSkipped:
		return exitError{status: exitLimit}
	}
	return exitError{status: exitFailed}
}

// followRun waits for a stint, and shows its events after a sequence number. It returns that of the last.
func (a *app) followRun(ctx context.Context, s *automation.Service, id string, after int64) (run store.AutomationRun, _ int64, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		run, err = s.Await(ctx, id)
	}()
	display := terminal.NewDisplay(a.out, a.err)
	for ended := false; !ended; {
		select {
		case <-done:
			ended = true
		case <-time.After(followInterval):
		}
		for e, readErr := range a.store.Walk(context.WithoutCancel(ctx), store.Filter{Conversation: id, After: after}) {
			if readErr != nil {
				break // the next look tries again
			}
			switch after = e.Seq; e.Data.(type) {
			case *event.RunStarted, *event.RunFinished: // they are only of a stint
			default:
				display.Replay(e)
			}
		}
		a.flush()
	}
	return run, after, err
}

// offerGrants says what a trial proposes, and grants that if the user agrees.
func (a *app) offerGrants(ctx context.Context, s *automation.Service, run store.AutomationRun) error {
	if run.Cause != automation.Trial {
		return nil
	}
	for _, subject := range run.Ungrantable {
		a.out.Line("No grant can allow this, so it will wait in the inbox each time: " + terminal.Name(subject))
	}
	if len(run.Proposed) == 0 {
		a.out.Line("The trial proposes no grants.")
		return nil
	}
	a.out.Line("The trial proposes these grants:")
	for _, grant := range run.Proposed {
		a.out.Line("  " + terminal.Name(grant))
	}
	if a.out.Flush(); a.console != nil {
		if yes, err := a.console.Confirm(ctx, "Grant them?"); err != nil {
			return err
		} else if yes {
			return a.showSaved(s.Accept(ctx, run.ID, nil))
		}
	}
	a.err.Line("To grant them: ambit automation accept " + run.ID)
	return nil
}
