package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"ambit/internal/automation"
	"ambit/internal/automation/schedule"
	"ambit/internal/automation/webhook"
	"ambit/internal/server/api"
	"ambit/internal/store"
	"ambit/internal/terminal"
	"ambit/internal/truncate"
)

const dueFormat = automation.DueFormat

func (cl *commandLine) listAutomations(ctx context.Context, s *automation.Service, _ []string) error {
	all, err := s.List(ctx)
	var rows [][]string
	for _, each := range all {
		next, last := "", ""
		switch {
		case each.Paused != nil:
			next = "paused"
		case each.Next != nil:
			next = each.Next.At.Format(dueFormat)
		case each.Polling != nil && each.Polling.Trouble != nil:
			next = "cannot poll: " + strings.ReplaceAll(each.Polling.Trouble.Code, "_", " ")
		}
		if each.LastRun != nil {
			last = string(each.LastRun.State)
		}
		rows = append(rows, []string{each.Name, each.Trigger.String(), next, last, spending(each.SpentToday.Tokens, each.SpentToday.Cost)})
	}
	cl.table("There are no automations. `ambit automation add --help` shows how to create one.", []string{"NAME", "TRIGGER", "NEXT", "LAST RUN", "TODAY"}, rows)
	cl.warnIfUnserved(all...)
	return err
}

func (cl *commandLine) warnIfUnserved(all ...automation.Automation) {
	for _, each := range all {
		if each.Paused == nil && each.Trigger.Kind != automation.Manual && !automation.Served(cl.Home) {
			cl.out.Flush()
			cl.err.Say(automation.NotServed)
			return
		}
	}
}

// spending says an amount, or a budget, in which zero is left out.
func spending(tokens int, cost float64) string {
	switch {
	case cost == 0:
		return terminal.Count(tokens, "token")
	case tokens == 0:
		return fmt.Sprintf("$%.4g", cost)
	}
	return fmt.Sprintf("%s, $%.4g", terminal.Count(tokens, "token"), cost)
}

// showSaved shows the outcome of a change.
func (cl *commandLine) showSaved(saved automation.Automation, err error) error {
	if err == nil {
		cl.showAutomation(saved)
		cl.warnIfUnserved(saved)
	}
	return err
}

func (cl *commandLine) showAutomation(shown automation.Automation) {
	field := func(name string, values ...string) {
		for _, value := range values {
			if value != "" {
				cl.out.Line(fmt.Sprintf("%-12s %s", name, terminal.Name(value)))
				name = ""
			}
		}
	}
	field("Name", shown.Name)
	label := "Instruction"
	if shown.Reminder {
		label = "Reminder"
	}
	field(label, strings.Split(strings.ReplaceAll(shown.Instruction, "\r\n", "\n"), "\n")...)
	if goal := shown.Goal; goal != nil {
		place := "in the folder itself"
		if goal.Worktree {
			place = "in a worktree"
		}
		field("Goal", place)
		field("Checks", goal.Checks...)
		field("May change", goal.MayChange...)
	}
	if !shown.Reminder {
		field("Model", shown.Model.Model+" of "+shown.Model.Provider)
	}
	field("Workspace", shown.Workspace)
	field("Trigger", shown.Trigger.String())
	if shown.Paused != nil {
		field("Paused", shown.Paused.Reason)
	} else if shown.Next != nil {
		field("Next", nextTimes(*shown.Trigger.Schedule, *shown.Next)...)
	}
	if polling := shown.Polling; polling != nil {
		if !polling.Checked.IsZero() {
			field("Last polled", polling.Checked.Local().Format(dueFormat))
		}
		if trouble := polling.Trouble; trouble != nil {
			field("Trouble", trouble.Reason, "The next attempt is at "+trouble.Retry.Local().Format(dueFormat)+".")
		}
	}
	if shown.Trigger.Kind == automation.Webhook {
		field("POST to", api.WebhookPath+shown.ID+" at the workbench's address",
			map[string]string{webhook.Bearer: "with the header Authorization: Bearer SECRET", webhook.Signed: "signed with the secret in X-Hub-Signature-256"}[shown.Trigger.Auth])
	}
	if shown.Secret != "" {
		field("Secret", shown.Secret, "It is shown only this once.")
	}
	if !shown.Reminder {
		field("Each run", spending(shown.PerRun.Tokens, shown.PerRun.Cost)+", "+(time.Duration(shown.PerRun.Seconds)*time.Second).String())
		field("Each day", spending(shown.PerDay.Tokens, shown.PerDay.Cost)+"; spent today: "+spending(shown.SpentToday.Tokens, shown.SpentToday.Cost))
		broad := map[string]string{"edits": "all file changes", "auto": "all file changes and sandboxed commands"}[string(shown.Approval)]
		if len(shown.Grants) == 0 {
			broad = cmp.Or(broad, "none, so every action except reading waits in the inbox for approval")
		}
		field("Grants", append([]string{broad}, shown.Grants...)...)
	}
	if run := shown.LastRun; run != nil {
		field("Last run", run.ID+" "+runOutcome(*run))
	}
}

func nextTimes(timetable schedule.Timetable, next schedule.DueTime) (times []string) {
	parsed, err := schedule.Parse(timetable)
	if err != nil {
		return nil
	}
	for _, due := range append([]schedule.DueTime{next}, parsed.Preview(next.At, 2)...) {
		text := due.At.Format(dueFormat)
		if due.Shifted {
			text += " (moved by a clock change)"
		}
		times = append(times, text)
	}
	return times
}

func runOutcome(run store.AutomationRun) string {
	state := string(run.State)
	if run.Missed > 1 && run.Cause == automation.Schedule {
		state += fmt.Sprintf(" %d times", run.Missed)
	} else if run.Missed > 1 {
		state += fmt.Sprintf(" %d", run.Missed)
	}
	if state = strings.TrimSuffix(state+": "+run.Reason, ": "); len(run.Posted) > 0 {
		state += "; sent or attempted, and cannot be undone: " + strings.Join(run.Posted, ", ")
	}
	return state
}

func (cl *commandLine) listAutomationRuns(ctx context.Context, id string, limit int) error {
	runs, err := cl.Store.AutomationRuns(ctx, store.RunFilter{Automation: id, Limit: limit})
	var rows [][]string
	for _, run := range runs {
		cause := run.Cause
		if run.Late {
			cause += ", late"
		}
		if run.Shifted {
			cause += ", shifted"
		}
		when := run.Created
		if !run.Due.IsZero() {
			when = run.Due
		}
		rows = append(rows, []string{run.ID, when.Local().Format(time.DateTime), cause, truncate.End(run.Subject, 40), spending(run.Spent.Tokens, run.Spent.Cost), runOutcome(run)})
	}
	cl.table("It has not run yet.", []string{"RUN", "WHEN", "CAUSE", "FOR", "SPENT", "OUTCOME"}, rows)
	return err
}
