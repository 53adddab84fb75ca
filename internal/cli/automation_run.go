package cli

import (
	"context"
	"errors"
	"sync"

	"github.com/spf13/cobra"

	"ambit/internal/automation"
	"ambit/internal/event"
	"ambit/internal/store"
	"ambit/internal/terminal"
)

func (cl *commandLine) automationRunCommands() []*cobra.Command {
	var limit int
	history := cl.onAutomation("history NAME", "List an automation's runs; ambit history show RUN prints a run's transcript", cobra.ExactArgs(1),
		func(ctx context.Context, _ *automation.Service, found automation.Automation, _ []string) error {
			return cl.listAutomationRuns(ctx, found.ID, limit)
		})
	history.Flags().IntVar(&limit, "limit", 20, "list at most this many `runs`")
	stop := cl.onAutomation("stop NAME", "Stop an automation's active and waiting runs", cobra.ExactArgs(1), func(ctx context.Context, s *automation.Service, found automation.Automation, _ []string) error {
		runs, err := cl.Store.AutomationRuns(ctx, store.RunFilter{Automation: found.ID, States: []store.RunState{store.RunQueued, store.RunRunning, store.RunParked}})
		if err == nil && len(runs) == 0 {
			cl.err.Line("This automation has no active or waiting run.")
		}
		for _, run := range runs {
			if stopErr := s.Stop(ctx, run.ID); !errors.Is(stopErr, automation.ErrEnded) {
				err = errors.Join(err, stopErr)
			}
		}
		return err
	})
	accept := cl.command("accept RUN [RULE...]", "Save the grants that a trial proposed, or only those that you name", cobra.MinimumNArgs(1), cl.withAutomations(func(ctx context.Context, s *automation.Service, args []string) error {
		accepted, err := s.Accept(ctx, args[0], args[1:])
		if errors.Is(err, store.ErrNotFound) {
			return usageError("there is no run %q; `ambit automation history NAME` lists them", args[0])
		}
		return cl.showSaved(accepted, err)
	}))
	return []*cobra.Command{cl.runAutomationCommand(false), cl.runAutomationCommand(true), accept, history, stop}
}

func (cl *commandLine) runAutomationCommand(trial bool) *cobra.Command {
	use, short := "run NAME", "Run an automation now, and wait until it ends"
	if trial {
		use, short = "trial NAME", "Run an automation once, to find out which grants it needs"
	}
	var payloads []string
	command := cl.onAutomation(use, short, cobra.ExactArgs(1), func(ctx context.Context, s *automation.Service, found automation.Automation, _ []string) error {
		sample, err := cl.Attach(ctx, store.Conversation{}, localFiles(payloads))
		if err != nil {
			return err
		}
		kind := ""
		if trial && cl.console != nil {
			kind = automation.TrialAsk
		} else if trial {
			kind = automation.TrialRefuse
		}
		run, err := s.RunNow(ctx, found.ID, kind, sample)
		if err != nil {
			return err
		}
		return cl.followToEnd(ctx, s, run)
	})
	command.Long = short + `.

This is a real run, with the automation's grants and budgets. If it needs anything else, Ambit asks you.
Without a terminal, a run is parked in the inbox to wait for approval, and a trial skips the action.

Exit status: 0 finished, 1 failed, 2 wrong usage, 3 stopped at a budget, 4 parked, 130 interrupted.`
	command.Flags().StringArrayVar(&payloads, "payload", nil, "use this `file` as the trigger's payload, such as a webhook's body (repeatable)")
	return command
}

// followToEnd shows a queued run to its end, and puts its questions to the person at the terminal, if there is one.
func (cl *commandLine) followToEnd(ctx context.Context, s *automation.Service, run store.AutomationRun) (err error) {
	for after := run.Work.Question; run.Busy(); {
		if run, after, err = cl.followRun(ctx, s, run.ID, after); err != nil {
			return err
		}
		if run.State != store.RunParked || cl.console == nil || run.Code != "approval" && run.Code != "stale" {
			break
		}
		if run, err = cl.askAboutRun(ctx, s, run); err != nil {
			return err
		}
	}
	cl.out.Flush()
	cl.err.Line(terminal.Name("Run " + run.ID + " " + runOutcome(run) + " (" + spending(run.Spent.Tokens, run.Spent.Cost) + ")"))
	if run.State == store.RunParked {
		cl.err.Line("To answer: ambit automation inbox")
		return exitError{status: exitDenied}
	}
	if run.Goal != "" {
		cl.err.Line("To see its goal: ambit goal show " + run.Goal)
	}
	if err := cl.offerGrants(ctx, s, run); err != nil {
		return err
	}
	switch run.State {
	case store.RunFinished:
		return nil
	case store.RunLimited, store.RunSkipped, store.RunQueued:
		return exitError{status: exitLimit}
	}
	return exitError{status: exitFailed}
}

// followRun waits until a run ends or parks, and shows its events after a sequence number. It returns that of the last.
func (cl *commandLine) followRun(ctx context.Context, s *automation.Service, id string, after int64) (store.AutomationRun, int64, error) {
	display := terminal.NewDisplay(cl.out, cl.err)
	showNew := func() {
		for e, err := range cl.Store.Walk(context.WithoutCancel(ctx), store.Filter{Conversation: id, After: after}) {
			if err != nil {
				break // the next look tries again
			}
			after = e.Seq
			switch e.Data.(type) {
			case *event.RunStarted, *event.RunFinished: // an automation's run may take several
			default:
				display.Replay(e)
			}
		}
		cl.flush()
	}
	following, stop := context.WithCancel(context.WithoutCancel(ctx))
	var shown sync.WaitGroup
	shown.Go(func() {
		for following.Err() == nil { // a subscription ends if the terminal is slow
			for e := range cl.Subscribe(following, -1) {
				if e.Seq > 0 && e.Conversation == id || e.Conversation == "" {
					showNew()
				}
			}
		}
	})
	run, err := s.Await(ctx, id)
	stop()
	shown.Wait()
	showNew()
	return run, after, err
}

// offerGrants says what a trial proposes, and grants that if the user agrees.
func (cl *commandLine) offerGrants(ctx context.Context, s *automation.Service, run store.AutomationRun) error {
	if run.Cause != automation.Trial {
		return nil
	}
	for _, subject := range run.Ungrantable {
		cl.out.Line("No grant can allow this, so it will wait in the inbox each time: " + terminal.Name(subject))
	}
	if len(run.Proposed) == 0 {
		cl.out.Line("The trial proposes no grants.")
		return nil
	}
	cl.out.Line("The trial proposes these grants:")
	for _, grant := range run.Proposed {
		cl.out.Line("  " + terminal.Name(grant))
	}
	if cl.out.Flush(); cl.console != nil {
		if yes, err := cl.console.Confirm(ctx, "Grant them?"); err != nil {
			return err
		} else if yes {
			return cl.showSaved(s.Accept(ctx, run.ID, nil))
		}
	}
	cl.err.Line("To grant them: ambit automation accept " + run.ID)
	return nil
}
