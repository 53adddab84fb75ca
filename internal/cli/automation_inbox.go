package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ambit/internal/app"
	"ambit/internal/automation"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/terminal"
)

// ticket names a question together with its effects, so that an answer cannot pass to a later one.
func ticket(item automation.InboxItem) string {
	return fmt.Sprintf("%s-%.12s", item.Run.ID, item.Question.Hash)
}

func (cl *commandLine) automationInboxCommands() []*cobra.Command {
	inbox := cl.command("inbox", "Show the actions that are waiting for your approval", cobra.NoArgs, cl.withAutomations(func(ctx context.Context, s *automation.Service, _ []string) error {
		items, err := s.Inbox(ctx)
		if err == nil && len(items) == 0 {
			cl.err.Line("Nothing is waiting for approval.")
		}
		for _, item := range items {
			showInboxItem(cl.out, item)
			cl.out.Line(fmt.Sprintf("\n  ambit automation approve %s\n  ambit automation deny %[1]s [REASON]\n", ticket(item)))
		}
		return err
	}))
	var always bool
	approve := cl.command("approve TICKET|RUN", "Allow an action in the inbox, unless it has changed since it was shown", cobra.ExactArgs(1), cl.withAutomations(func(ctx context.Context, s *automation.Service, args []string) error {
		choice := session.Yes
		if always {
			choice = session.Always
		}
		return cl.answerParked(ctx, s, args[0], session.Answer{Choice: choice})
	}))
	approve.Long = approve.Short + `.

TICKET is what ambit automation inbox prints. RUN is the ID of a parked run, or a unique prefix of it. It stands for
that run's first request only, so that repeating the command cannot allow an action that you have not seen.`
	approve.Flags().BoolVar(&always, "always", false, "also save a grant, so that later runs do not ask")
	deny := cl.command("deny TICKET|RUN [REASON]", "Deny an action in the inbox; the run continues without it", cobra.MinimumNArgs(1), cl.withAutomations(func(ctx context.Context, s *automation.Service, args []string) error {
		return cl.answerParked(ctx, s, args[0], session.Answer{Choice: session.No, Reason: strings.Join(args[1:], " ")})
	}))
	return []*cobra.Command{inbox, approve, deny}
}

func showInboxItem(screen *terminal.Screen, item automation.InboxItem) {
	screen.Line(terminal.Name(fmt.Sprintf("“%s” has been waiting since %s: %s", item.Name, item.Run.Ended.Local().Format(time.DateTime), item.Run.Reason)))
	if item.Run.Subject != "" {
		screen.Line(terminal.Name("For: " + item.Run.Subject))
	}
	screen.Question(item.Question)
}

func findInInbox(ctx context.Context, s *automation.Service, is func(automation.InboxItem) bool) (automation.InboxItem, error) {
	items, err := s.Inbox(ctx)
	if i := slices.IndexFunc(items, is); i >= 0 {
		return items[i], nil
	} else if err == nil {
		err = fmt.Errorf("%w; `ambit automation inbox` lists the waiting actions", app.ErrNoQuestion)
	}
	return automation.InboxItem{}, err
}

// findParked returns the request of the run whose ID starts with prefix.
func (cl *commandLine) findParked(ctx context.Context, s *automation.Service, prefix string) (none automation.InboxItem, _ error) {
	items, err := s.Inbox(ctx)
	items = slices.DeleteFunc(items, func(item automation.InboxItem) bool { return prefix == "" || !strings.HasPrefix(item.Run.ID, prefix) })
	switch {
	case err != nil:
		return none, err
	case len(items) == 1:
		return items[0], nil
	case len(items) > 1:
		return none, usageError("%d parked runs start with %q; `ambit automation inbox` lists them", len(items), prefix)
	}
	if run, err := cl.Store.AutomationRun(ctx, prefix); err == nil {
		return none, fmt.Errorf("run %s is not waiting for approval (%s)", run.ID, terminal.Name(runOutcome(run)))
	}
	return none, usageError("there is no parked run %q; `ambit automation inbox` lists the waiting actions", prefix)
}

// answerParked answers the request that a ticket or a run's ID names.
func (cl *commandLine) answerParked(ctx context.Context, s *automation.Service, given string, answer session.Answer) (err error) {
	var item automation.InboxItem
	if given = strings.TrimSpace(given); strings.Contains(given, "-") {
		item, err = findInInbox(ctx, s, func(item automation.InboxItem) bool { return ticket(item) == given })
	} else if item, err = cl.findParked(ctx, s, given); err == nil {
		showInboxItem(cl.err, item)
		if answer.Choice != session.No {
			err = cl.confirmLaterRequest(ctx, s, item)
		}
	}
	if err != nil {
		return err
	}
	answer.Hash = item.Question.Hash
	run, err := s.Answer(ctx, item.Run.ID, answer)
	if err != nil {
		return err
	}
	return cl.followToEnd(ctx, s, run)
}

// confirmLaterRequest keeps a yes that names only a run from passing to another request than the one that the user meant.
func (cl *commandLine) confirmLaterRequest(ctx context.Context, s *automation.Service, item automation.InboxItem) error {
	if before, err := s.AskedBefore(ctx, item.Run); err != nil || !before {
		return err
	}
	if cl.err.Flush(); cl.console != nil {
		if yes, err := cl.console.Confirm(ctx, "This is not the run's first request. Allow it?"); yes || err != nil {
			return err
		}
	}
	return exitError{exitDenied, fmt.Errorf("nothing was approved, since this is not the run's first request. To allow it: ambit automation approve %s", ticket(item))}
}

// askAboutRun puts a parked run's question to the person at the terminal, who may leave it in the inbox.
func (cl *commandLine) askAboutRun(ctx context.Context, s *automation.Service, run store.AutomationRun) (store.AutomationRun, error) {
	item, err := findInInbox(ctx, s, func(item automation.InboxItem) bool { return item.Run.ID == run.ID })
	if err != nil {
		return run, err
	}
	showInboxItem(cl.console.Screen, item)
	prompt, words := "Allow? [y]es, [n]o (optionally followed by a reason), [l]ater", []string{"yes", "no", "later"}
	if len(item.Question.Rules) > 0 {
		prompt, words = prompt+", [a]lways", append(words, "always")
	}
	for {
		word, rest, err := cl.console.Choose(ctx, prompt+":", "", words...)
		if err != nil || word == "later" {
			return run, err
		}
		if word == "no" || rest == "" { // "a moment" is not "always"
			return s.Answer(ctx, run.ID, session.Answer{Hash: item.Question.Hash, Choice: session.Choice(word), Reason: rest})
		}
	}
}
