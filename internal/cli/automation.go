package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ambit/internal/automation"
	"ambit/internal/goal"
	"ambit/internal/store"
)

func (cl *commandLine) automationCommand() *cobra.Command {
	list := cl.withAutomations(cl.listAutomations)
	show := cl.onAutomation("show NAME", "Show an automation's trigger, budgets, grants and last run", cobra.ExactArgs(1), func(_ context.Context, _ *automation.Service, found automation.Automation, _ []string) error {
		cl.showAutomation(found)
		return nil
	})
	remove := cl.onAutomation("remove NAME", "Delete an automation and its history, but keep its transcripts", cobra.ExactArgs(1), func(ctx context.Context, s *automation.Service, found automation.Automation, _ []string) error {
		return s.Delete(ctx, found.ID)
	})
	parent := cl.command("automation", "Run tasks on a schedule, or when a file, webhook or connection triggers them", cobra.NoArgs, list)
	addGroup(parent, "Setting up", cl.automationEditCommands()...)
	addGroup(parent, "Managing", cl.listCommand(list), show,
		cl.changeAutomation("pause NAME", "Stop an automation's trigger from starting runs", (*automation.Service).Pause),
		cl.changeAutomation("resume NAME", "Turn a paused automation's trigger back on", (*automation.Service).Resume),
		cl.changeAutomation("secret NAME", "Replace an automation's webhook secret, and print the new one", (*automation.Service).RenewSecret),
		remove,
	)
	addGroup(parent, "Running", cl.automationRunCommands()...)
	addGroup(parent, "Approvals and notices", slices.Concat(cl.automationInboxCommands(), cl.automationNoticeCommands())...)
	parent.Aliases = []string{"automations"}
	parent.Example = `  ambit automation add notes "Say what changed since yesterday" --workspace . --every weekday --at 08:30
  ambit automation trial notes
  ambit service install
  ambit automation inbox`
	return parent
}

// withAutomations gives a command the automations' service.
func (cl *commandLine) withAutomations(run func(context.Context, *automation.Service, []string) error) func(context.Context, []string) error {
	return func(ctx context.Context, args []string) error {
		err := run(ctx, automation.New(cl.App, goal.New(cl.App)), args)
		if errors.As(err, new(automation.Invalid)) || errors.Is(err, store.ErrNameTaken) {
			err = exitError{exitUsage, err}
		}
		return err
	}
}

// onAutomation makes a command whose first argument is an automation's name or id. run gets the others.
func (cl *commandLine) onAutomation(use, short string, args cobra.PositionalArgs, run func(context.Context, *automation.Service, automation.Automation, []string) error) *cobra.Command {
	return cl.command(use, short, args, cl.withAutomations(func(ctx context.Context, s *automation.Service, args []string) error {
		all, err := s.List(ctx)
		if err != nil {
			return err
		}
		name := strings.TrimSpace(args[0])
		i := slices.IndexFunc(all, func(each automation.Automation) bool { return each.Name == name })
		if i < 0 {
			i = slices.IndexFunc(all, func(each automation.Automation) bool { return each.ID == name || strings.EqualFold(each.Name, name) })
		}
		if i < 0 {
			return usageError("there is no automation %q; `ambit automation` lists them", name)
		}
		return run(ctx, s, all[i], args[1:])
	}))
}

func (cl *commandLine) changeAutomation(use, short string, change func(*automation.Service, context.Context, string) (automation.Automation, error)) *cobra.Command {
	return cl.onAutomation(use, short, cobra.ExactArgs(1), func(ctx context.Context, s *automation.Service, found automation.Automation, _ []string) error {
		return cl.showSaved(change(s, ctx, found.ID))
	})
}
