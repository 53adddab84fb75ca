package automation

import (
	"ambit/internal/automation/schedule"
	"ambit/internal/automation/watch"
	"ambit/internal/msg"
	"ambit/internal/policy"
)

// Template is a draft to start from.
type Template struct {
	ID             string `json:"id"`
	Description    string `json:"description" doc:"In English."`
	NeedsWorkspace bool   `json:"needs_workspace"`
	Draft
	NameMsg        *msg.Message `json:"name_msg,omitempty"`
	DescriptionMsg *msg.Message `json:"description_msg,omitempty"`
	InstructionMsg *msg.Message `json:"instruction_msg,omitempty"`
}

// Templates lists the drafts that Ambit comes with.
func Templates() []Template {
	at := func(timetable schedule.Timetable) Trigger { return Trigger{Kind: Schedule, Schedule: &timetable} }
	templates := []Template{
		{
			ID: "standup", NeedsWorkspace: true,
			NameMsg:        msg.New("template.standup.name", "Stand-up notes"),
			DescriptionMsg: msg.New("template.standup.description", "Each weekday morning, says what changed in the repository. It changes nothing."),
			InstructionMsg: msg.New("template.standup.instruction", "Read the commits since the last working day, by running exactly `git log --stat --since=3.days`, and the uncommitted changes. In at most ten lines, say what was done, what is unfinished and what looks risky."),
			Draft: Draft{
				Grants: []string{"run:git log --stat --since=3.days"},
				Definition: Definition{
					Trigger: at(schedule.Timetable{Every: "weekday", At: "08:30"}), NotifyFinished: true,
				},
			},
		},
		{
			ID: "mend-tests", NeedsWorkspace: true,
			NameMsg:        msg.New("template.mend_tests.name", "Fix failing tests"),
			DescriptionMsg: msg.New("template.mend_tests.description", "Each night, fixes failing tests in a worktree and leaves the result for review. Give it your test command as the check."),
			InstructionMsg: msg.New("template.mend_tests.instruction", "Run the checks. If they fail, find the cause and fix it with the smallest change. Do not weaken, skip or delete a test."),
			Draft: Draft{
				Approval: policy.ApproveAuto,
				Definition: Definition{
					Goal:    &AsGoal{Checks: []string{"make test"}, Worktree: true},
					Trigger: at(schedule.Timetable{Every: "day", At: "03:30"}), PerRun: RunBudget{Tokens: 1_000_000}, PerDay: DayBudget{Tokens: 2_000_000},
				},
			},
		},
		{
			ID: "changelog", NeedsWorkspace: true,
			NameMsg:        msg.New("template.changelog.name", "Keep the changelog"),
			DescriptionMsg: msg.New("template.changelog.description", "Each Friday, brings CHANGELOG.md up to date. It can change no other file."),
			InstructionMsg: msg.New("template.changelog.instruction", "Read the last week's commits, by running exactly `git log --stat --since=7.days`. Add what a user would notice, and CHANGELOG.md does not yet say, to its section for unreleased changes, in the style of that file."),
			Draft: Draft{
				Grants: []string{"run:git log --stat --since=7.days", "edit:CHANGELOG.md"},
				Definition: Definition{
					Trigger: at(schedule.Timetable{Every: "week", Weekdays: []string{"fri"}, At: "16:00"}),
				},
			},
		},
		{
			ID: "summarise-inbox", NeedsWorkspace: true,
			NameMsg:        msg.New("template.summarise_inbox.name", "Summarise new files"),
			DescriptionMsg: msg.New("template.summarise_inbox.description", "Summarises each text file that lands in inbox/ into summaries/."),
			InstructionMsg: msg.New("template.summarise_inbox.instruction", "For each file that was created or modified, write a summary of at most ten lines, with any dates and tasks, to summaries/ under the same name with the ending .md."),
			Draft: Draft{
				Grants: []string{"edit:summaries/*.md"},
				Definition: Definition{
					Trigger: Trigger{Kind: Files, Files: &watch.WatchedFiles{Patterns: []string{"inbox/"}}},
				},
			},
		},
		{
			ID:             "triage",
			NameMsg:        msg.New("template.triage.name", "Triage reports"),
			DescriptionMsg: msg.New("template.triage.description", "Says what an alert or a report that comes by webhook is about, and how urgent it is."),
			InstructionMsg: msg.New("template.triage.instruction", "The payload is an alert or a bug report. Say what it is about, how urgent it is and what to try first. If you have a workspace, name the code that is most likely at fault."),
			Draft: Draft{
				Definition: Definition{
					Trigger: Trigger{Kind: Webhook}, NotifyFinished: true,
				},
			},
		},
		{
			ID:             "answer-mentions",
			NameMsg:        msg.New("template.answer_mentions.name", "Answer mentions"),
			DescriptionMsg: msg.New("template.answer_mentions.description", "Drafts a reply when somebody mentions you in Slack. Each waits in the inbox for your approval."),
			InstructionMsg: msg.New("template.answer_mentions.instruction", "Read the thread in which I was mentioned. If it asks something of me that you can answer, reply briefly in that thread. Otherwise say in one line what it is about."),
			Draft: Draft{
				Definition: Definition{
					Trigger: Trigger{Kind: Connection, Connection: &WatchedConnection{Trigger: "slack_mention", Minutes: 2}},
				},
			},
		},
		{
			ID: "assigned-issues", NeedsWorkspace: true,
			NameMsg:        msg.New("template.assigned_issues.name", "Look into assigned issues"),
			DescriptionMsg: msg.New("template.assigned_issues.description", "Looks into each GitHub issue that is assigned to you, and says where to start. It changes nothing."),
			InstructionMsg: msg.New("template.assigned_issues.instruction", "Read the issue that was assigned to me, and find the code that it is about. Say what is wanted, which files would change, and what is unclear."),
			Draft: Draft{
				Definition: Definition{
					Trigger: Trigger{Kind: Connection, Connection: &WatchedConnection{Trigger: "github_assigned"}}, NotifyFinished: true,
				},
			},
		},
	}
	for i := range templates {
		t := &templates[i]
		t.Name, t.Description, t.Instruction = t.NameMsg.Text, t.DescriptionMsg.Text, t.InstructionMsg.Text
	}
	return templates
}
