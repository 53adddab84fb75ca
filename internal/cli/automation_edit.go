package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ambit/internal/automation"
	"ambit/internal/automation/schedule"
	"ambit/internal/automation/watch"
	"ambit/internal/automation/webhook"
	"ambit/internal/llm"
	"ambit/internal/policy"
)

func (cl *commandLine) automationEditCommands() []*cobra.Command {
	grant := cl.onAutomation("grant NAME RULE...", "Let an automation do something without approval", cobra.MinimumNArgs(2), func(ctx context.Context, s *automation.Service, found automation.Automation, rules []string) error {
		found.Grants = append(found.Grants, rules...)
		return cl.showSaved(s.Update(ctx, found.ID, found.Draft))
	})
	grant.Long = "Let an automation do something without approval. Quote each rule as one argument:\n\n" + policy.RuleForms
	revoke := cl.onAutomation("revoke NAME RULE...", "Remove grants", cobra.MinimumNArgs(2), func(ctx context.Context, s *automation.Service, found automation.Automation, rules []string) error {
		return cl.showSaved(s.Revoke(ctx, found.ID, rules))
	})
	templates := cl.command("templates", "List the templates for add --template", cobra.NoArgs, func(context.Context, []string) error {
		var rows [][]string
		for _, template := range automation.Templates() {
			rows = append(rows, []string{template.ID, template.Description})
		}
		cl.table("", []string{"TEMPLATE", "WHAT IT DOES"}, rows)
		return nil
	})
	triggers := cl.command("triggers", "List the connection triggers for add --when", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		var rows [][]string
		accounts, err := cl.Connections().Accounts(ctx)
		if err != nil {
			return err
		}
		for _, service := range accounts {
			for _, trigger := range service.Triggers {
				rows = append(rows, []string{trigger.Name, trigger.Title.En, trigger.Query.Hint.En})
			}
		}
		cl.table("No connection has a trigger.", []string{"TRIGGER", "WHEN", "QUERY"}, rows)
		return nil
	})
	return []*cobra.Command{cl.addAutomationCommand(), cl.editAutomationCommand(), grant, revoke, templates, triggers}
}

func (cl *commandLine) addAutomationCommand() *cobra.Command {
	var (
		o        draftOptions
		template string
		paused   bool
	)
	command := cl.command("add [flags] NAME [INSTRUCTION]", "Create an automation", cobra.MinimumNArgs(1), cl.withAutomations(func(ctx context.Context, s *automation.Service, args []string) error {
		draft := automation.Draft{Definition: automation.Definition{Trigger: automation.Trigger{Kind: automation.Manual}}}
		if templates := automation.Templates(); template != "" {
			i := slices.IndexFunc(templates, func(t automation.Template) bool { return t.ID == template })
			if i < 0 {
				return usageError("there is no template %q; `ambit automation templates` lists them", template)
			}
			if draft = templates[i].Draft; templates[i].NeedsWorkspace && o.Workspace == "" {
				return usageError("that template needs --workspace")
			}
		}
		draft.Name = args[0]
		if err := o.apply(&draft, args[1:]); err != nil {
			return err
		}
		return cl.showSaved(s.Create(ctx, draft, paused))
	}))
	command.Example = `  ambit automation add news "Summarise https://go.dev/blog/" --every week --on mon --at 09:00
  ambit automation add dentist "Call the dentist" --reminder --once '2027-03-01 15:00'
  ambit automation add docs "Keep docs/api.md true to the code" --workspace . --watch 'api/**' --grant edit:docs/api.md
  ambit automation add bugs "Say how urgent this report is" --when gmail_mail --query 'subject:bug'
  ambit automation add nightly --template mend-tests --workspace . --check 'go test ./...'`
	o.addFlags(command)
	command.Flags().StringVar(&template, "template", "", "start from this `template`; see ambit automation templates")
	command.Flags().BoolVar(&paused, "paused", false, "create the automation paused")
	return command
}

func (cl *commandLine) editAutomationCommand() *cobra.Command {
	var o draftOptions
	command := cl.onAutomation("edit [flags] NAME [INSTRUCTION]", "Change an automation; settings that you do not name stay as they are", cobra.MinimumNArgs(1),
		func(ctx context.Context, s *automation.Service, found automation.Automation, words []string) error {
			found.Name = cmp.Or(o.Name, found.Name)
			if err := o.apply(&found.Draft, words); err != nil {
				return err
			}
			return cl.showSaved(s.Update(ctx, found.ID, found.Draft))
		})
	o.addFlags(command)
	command.Flags().StringVar(&o.Name, "name", "", "the automation's new `name`")
	return command
}

// draftOptions are the flags of add and edit. Only those that are given count.
type draftOptions struct {
	automation.Draft
	flags                        *pflag.FlagSet
	timetable                    schedule.Timetable
	files                        watch.WatchedFiles
	connection                   automation.WatchedConnection
	goal                         automation.AsGoal
	asGoal, hook, signed, manual bool
	quiet, poll, maxTime         time.Duration
}

func (o *draftOptions) addFlags(command *cobra.Command) {
	flags := command.Flags()
	o.flags, flags.SortFlags = flags, false
	flags.StringVar(&o.Workspace, "workspace", "", "the trusted `folder` to work in (default: none)")
	flags.StringVar(&o.Model.Provider, "provider", "", "a saved provider's `name`, or a preset")
	flags.StringVar(&o.Model.Model, "model", "", "the model's `name`")
	flags.Var(oneOf[llm.Effort]{&o.Model.Effort, llm.Efforts()}, "effort", effortUsage)

	flags.BoolVar(&o.Reminder, "reminder", false, "send the instruction itself as a notice, and use no model")

	flags.StringVar(&o.timetable.Once, "once", "", "run at one date and `time`, such as '2027-03-01 15:00'")
	flags.StringVar(&o.timetable.Every, "every", "", "run once per `period`: minute, hour, day, weekday, week or month")
	flags.IntVar(&o.timetable.Interval, "interval", 0, "with --every minute or hour: the `number` of minutes or hours between runs")
	flags.StringVar(&o.timetable.At, "at", "", "the `time` of day to run at, such as 09:00")
	flags.StringSliceVar(&o.timetable.Weekdays, "on", nil, "with --every week: the `days` to run on, such as mon,thu")
	flags.IntVar(&o.timetable.Day, "day", 0, "with --every month: the `day` to run on, from 1 to 28")
	flags.StringVar(&o.timetable.Cron, "cron", "", "run on this cron `schedule`, such as '0 9 * * 1-5'")
	flags.StringVar(&o.timetable.Zone, "zone", "", "the schedule's time `zone`, such as Europe/Berlin (default: this machine's)")
	flags.Var(oneOf[string]{&o.timetable.CatchUp, []string{"once", "skip"}}, "catch-up", "after missed runs, run once or skip them (default: once)")
	flags.StringArrayVar(&o.files.Patterns, "watch", nil, "run when files that match this `pattern` change (repeatable)")
	flags.DurationVar(&o.quiet, "quiet", 0, "with --watch: wait until the files have not changed for this long (default: 2s)")
	flags.BoolVar(&o.hook, "webhook", false, "run on a POST to the automation's webhook, with its secret as the bearer token")
	flags.BoolVar(&o.signed, "signed-webhook", false, "like --webhook, but the sender signs the body as GitHub does")
	flags.StringVar(&o.connection.Trigger, "when", "", "run for each new item of a connection's `trigger`; see ambit automation triggers")
	flags.StringVar(&o.connection.Query, "query", "", "with --when: run only for items that match this `query`")
	flags.DurationVar(&o.poll, "poll", 0, "with --when: how often to check for new items (default: 5m)")
	flags.BoolVar(&o.manual, "manual", false, "use no trigger; run only when you start it")
	command.MarkFlagsMutuallyExclusive("once", "every", "cron", "watch", "webhook", "signed-webhook", "when", "manual")

	flags.BoolVar(&o.asGoal, "goal", false, "make each run a goal, with the instruction as its objective")
	flags.StringArrayVar(&o.goal.Checks, "check", nil, "a `command` that must pass; implies --goal (repeatable)")
	flags.StringArrayVar(&o.goal.MayChange, "may-change", nil, "let the goal change the tests and settings that match this `pattern`; implies --goal (repeatable)")
	flags.BoolVar(&o.goal.Worktree, "worktree", false, "work in a Git worktree; implies --goal")

	flags.StringArrayVar(&o.Grants, "grant", nil, "allow actions that match this `rule`; see ambit automation grant --help (repeatable)")
	flags.Var(oneOf[policy.Approval]{&o.Approval, policy.Approvals()}, "approve", "edits allows all file changes; auto also allows sandboxed commands")
	flags.IntVar(&o.PerRun.Tokens, "max-tokens", 0, "the most `tokens` that one run may use (default: 200,000)")
	flags.Float64Var(&o.PerRun.Cost, "max-cost", 0, "the most US `dollars` that one run may spend; see ambit price")
	flags.DurationVar(&o.maxTime, "max-time", 0, "how long a run may work (default: 30m)")
	flags.IntVar(&o.PerDay.Tokens, "day-tokens", 0, "the most `tokens` to use per day (default: five times --max-tokens)")
	flags.Float64Var(&o.PerDay.Cost, "day-cost", 0, "the most US `dollars` to spend per day")
	flags.BoolVar(&o.NotifyFinished, "notify-finished", false, "also send a notice when a run succeeds")
}

func (o *draftOptions) given(names ...string) bool {
	return slices.ContainsFunc(names, o.flags.Changed)
}

// setIfGiven copies a flag's value into a draft.
func setIfGiven[T any](o *draftOptions, flag string, field *T, value T) {
	if o.given(flag) {
		*field = value
	}
}

func (o *draftOptions) apply(d *automation.Draft, instruction []string) error {
	workspace, err := optionalFolder(o.Workspace)
	if err != nil {
		return err
	}
	if o.maxTime != 0 && o.maxTime < time.Second {
		return usageError("--max-time must be at least a second")
	}
	d.Instruction, d.Grants = cmp.Or(strings.Join(instruction, " "), d.Instruction), append(d.Grants, o.Grants...)
	setIfGiven(o, "workspace", &d.Workspace, workspace)
	setIfGiven(o, "reminder", &d.Reminder, o.Reminder)
	setIfGiven(o, "provider", &d.Model, o.Model)
	setIfGiven(o, "model", &d.Model.Model, o.Model.Model)
	setIfGiven(o, "effort", &d.Model.Effort, o.Model.Effort)
	setIfGiven(o, "approve", &d.Approval, o.Approval)
	setIfGiven(o, "max-tokens", &d.PerRun.Tokens, o.PerRun.Tokens)
	setIfGiven(o, "max-cost", &d.PerRun.Cost, o.PerRun.Cost)
	setIfGiven(o, "max-time", &d.PerRun.Seconds, int(o.maxTime.Seconds()))
	setIfGiven(o, "day-tokens", &d.PerDay.Tokens, o.PerDay.Tokens)
	setIfGiven(o, "day-cost", &d.PerDay.Cost, o.PerDay.Cost)
	setIfGiven(o, "notify-finished", &d.NotifyFinished, o.NotifyFinished)
	if o.asGoal || o.goal.Worktree || o.given("check") || o.given("may-change") {
		d.Goal = cmp.Or(d.Goal, &automation.AsGoal{})
	} else if o.given("goal") {
		d.Goal = nil
	}
	if d.Goal != nil {
		setIfGiven(o, "check", &d.Goal.Checks, o.goal.Checks)
		setIfGiven(o, "may-change", &d.Goal.MayChange, o.goal.MayChange)
		setIfGiven(o, "worktree", &d.Goal.Worktree, o.goal.Worktree)
	}
	return o.applyTrigger(&d.Trigger)
}

func (o *draftOptions) applyTrigger(t *automation.Trigger) error {
	switch {
	case o.given("once"):
		before := cmp.Or(t.Schedule, &schedule.Timetable{})
		*t = automation.Trigger{Kind: automation.Schedule, Schedule: &schedule.Timetable{Once: o.timetable.Once, Zone: before.Zone}}
	case o.given("every", "cron"):
		before := cmp.Or(t.Schedule, &schedule.Timetable{})
		*t = automation.Trigger{Kind: automation.Schedule, Schedule: &schedule.Timetable{Every: o.timetable.Every, Cron: o.timetable.Cron, Zone: before.Zone, CatchUp: before.CatchUp}}
		if slices.Contains([]string{"day", "weekday", "week", "month"}, o.timetable.Every) {
			t.Schedule.At = before.At
		}
	case o.given("watch"):
		o.files.QuietMS = cmp.Or(t.Files, &o.files).QuietMS
		*t = automation.Trigger{Kind: automation.Files, Files: &o.files}
	case o.hook:
		*t = automation.Trigger{Kind: automation.Webhook, Auth: webhook.Bearer}
	case o.signed:
		*t = automation.Trigger{Kind: automation.Webhook, Auth: webhook.Signed}
	case o.given("when"):
		watched := *cmp.Or(t.Connection, &automation.WatchedConnection{})
		if !strings.EqualFold(watched.Trigger, strings.TrimSpace(o.connection.Trigger)) {
			watched.Trigger, watched.Query = o.connection.Trigger, ""
		}
		*t = automation.Trigger{Kind: automation.Connection, Connection: &watched}
	case o.manual:
		*t = automation.Trigger{Kind: automation.Manual}
	}
	switch {
	case t.Schedule == nil && o.given("interval", "at", "on", "day", "zone", "catch-up"):
		return usageError("--interval, --at, --on, --day, --zone and --catch-up need --every or --cron")
	case t.Files == nil && o.given("quiet"):
		return usageError("--quiet needs --watch")
	case t.Connection == nil && o.given("query", "poll"):
		return usageError("--query and --poll need --when")
	case o.given("poll") && (o.poll <= 0 || o.poll%time.Minute != 0):
		return usageError("--poll must be a whole number of minutes, such as 1m or 2h")
	}
	if t.Connection != nil {
		setIfGiven(o, "query", &t.Connection.Query, o.connection.Query)
		setIfGiven(o, "poll", &t.Connection.Minutes, int(o.poll.Minutes()))
	}
	if timetable := t.Schedule; timetable != nil {
		setIfGiven(o, "interval", &timetable.Interval, o.timetable.Interval)
		setIfGiven(o, "at", &timetable.At, o.timetable.At)
		setIfGiven(o, "on", &timetable.Weekdays, o.timetable.Weekdays)
		setIfGiven(o, "day", &timetable.Day, o.timetable.Day)
		setIfGiven(o, "zone", &timetable.Zone, o.timetable.Zone)
		setIfGiven(o, "catch-up", &timetable.CatchUp, o.timetable.CatchUp)
	}
	if t.Files != nil {
		setIfGiven(o, "quiet", &t.Files.QuietMS, int(o.quiet.Milliseconds()))
	}
	return nil
}
