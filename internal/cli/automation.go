package cli

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ambit/internal/automation"
	"ambit/internal/automation/notify"
	"ambit/internal/connect/mcp"
	"ambit/internal/event"
	"ambit/internal/goal"
	"ambit/internal/session"
	"ambit/internal/store"
)

func (a *app) automationCommands() []*cobra.Command {
	all := slices.Concat(a.automationEditCommands(), a.automationRunCommands(), a.automationInboxCommands(), a.automationNoticeCommands())
	parent := a.withList("automation", "Have work done on a schedule, when files change, by webhook or on news from a connection", a.withAutomations(a.listAutomations), append(all,
		a.onAutomation("show NAME", "Show an automation", cobra.ExactArgs(1), func(_ context.Context, _ *automation.Service, found automation.Automation, _ []string) error {
			a.showAutomation(found)
			return nil
		}),
		a.changeAutomation("pause NAME", "Make its trigger count for nothing", (*automation.Service).Pause),
		a.changeAutomation("resume NAME", "Make its trigger count again, from now", (*automation.Service).Resume),
		a.changeAutomation("secret NAME", "Give its webhook a new secret, and print that", (*automation.Service).RenewSecret),
		a.onAutomation("remove NAME", "Delete it and its history, but not its transcripts", cobra.ExactArgs(1), func(ctx context.Context, s *automation.Service, found automation.Automation, _ []string) error {
			return s.Delete(ctx, found.ID)
		}),
	)...)
	parent.Aliases = []string{"automations"}
	parent.Example = `  ambit automation add notes "Say what changed since yesterday" --workspace . --every weekday --at 08:30
  ambit automation trial notes
  ambit service install
  ambit automation inbox`
	return []*cobra.Command{parent, a.serviceCommand()}
}

func (a *app) automationService(hub *session.Hub, goals *goal.Service) *automation.Service {
	audited := a.client(func(request *event.Request) {
		_ = a.store.AppendAudit(context.Background(), request) // the notice matters more than its line in the audit trail
	})
	return automation.New(automation.Config{
		Home: a.home, Store: a.store, Providers: a.providers, Hub: hub, Open: a.openBench, Goals: goals, ParseRule: a.ParseRule,
		Connections: a.connections(),
		Notifier:    notify.Notifier{Store: a.store, Vault: a.vault, HTTP: audited.For("notice"), Environ: a.environ},
		SignedOut:   a.signedOutServers,
		Now:         func() time.Time { return time.Now().Round(0) }, // with no monotonic reading, which stands still in sleep
	})
}

func (a *app) signedOutServers(ctx context.Context, workspace string) (names []string) {
	for _, s := range a.serversIn(ctx, workspace) {
		if s.State == mcp.NeedsSignIn {
			names = append(names, s.Name)
		}
	}
	return names
}

// withAutomations gives a command the automations' service, with a hub of its own.
func (a *app) withAutomations(run func(context.Context, *automation.Service, []string) error) func(context.Context, []string) error {
	return func(ctx context.Context, args []string) error {
		hub := a.hub()
		err := run(ctx, a.automationService(hub, a.goalService(hub)), args)
		if errors.As(err, new(automation.Invalid)) || errors.Is(err, store.ErrNameTaken) {
			err = exitError{exitUsage, err}
		}
		return errors.Join(err, hub.Close())
	}
}

// onAutomation makes a command whose first argument is an automation's name or id. run gets the others.
func (a *app) onAutomation(use, short string, args cobra.PositionalArgs, run func(context.Context, *automation.Service, automation.Automation, []string) error) *cobra.Command {
	return a.command(use, short, args, a.withAutomations(func(ctx context.Context, s *automation.Service, args []string) error {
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

func (a *app) changeAutomation(use, short string, change func(*automation.Service, context.Context, string) (automation.Automation, error)) *cobra.Command {
	return a.onAutomation(use, short, cobra.ExactArgs(1), func(ctx context.Context, s *automation.Service, found automation.Automation, _ []string) error {
		return a.showSaved(change(s, ctx, found.ID))
	})
}
