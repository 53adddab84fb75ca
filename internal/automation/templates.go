package automation

import (
	"ambit/internal/automation/schedule"
	"ambit/internal/automation/watch"
	"ambit/internal/policy"
)

// Template is a draft to start from.
type Template struct {
	ID             string `json:"id"`
	Description    string `json:"description" doc:"In English."`
	NeedsWorkspace bool   `json:"needs_workspace"`
	Draft
}

// Templates lists the drafts that Ambit comes with.
func Templates() []Template {
	at := func(timetable schedule.Timetable) Trigger { return Trigger{Kind: Schedule, Schedule: &timetable} }
	return []Template{
		{"standup", "Each weekday morning, says what changed in the repository. It changes nothing.", true, Draft{
			Name: "Stand-up notes", Grants: []string{"run:git log --stat --since=3.days"},
			Definition: Definition{
				Instruction: "Read the commits since the last working day, by running exactly `git log --stat --since=3.days`, and the uncommitted changes. In at most ten lines, say what was done, what is unfinished and what looks risky.",
				Trigger:     at(schedule.Timetable{Every: "weekday", At: "08:30"}), NotifyFinished: true,
			},
		}},
		{"mend-tests", "Each night, mends failing tests in a worktree and leaves the result for review. Give it your test command as the check.", true, Draft{
			Name: "Mend failing tests", Approval: policy.ApproveAuto,
			Definition: Definition{
				Instruction: "Run the checks. If they fail, find the cause and mend it with the smallest change. Do not weaken, skip or delete a test.",
				Goal:        &AsGoal{Checks: []string{"make test"}, Worktree: true},
				Trigger:     at(schedule.Timetable{Every: "day", At: "03:30"}), PerRun: RunBudget{Tokens: 1_000_000}, PerDay: DayBudget{Tokens: 2_000_000},
			},
		}},
		{"changelog", "Each Friday, brings CHANGELOG.md up to date. It can change no other file.", true, Draft{
			Name: "Keep the changelog", Grants: []string{"run:git log --stat --since=7.days", "edit:CHANGELOG.md"},
			Definition: Definition{
				Instruction: "Read the last week's commits, by running exactly `git log --stat --since=7.days`. Add what a user would notice, and CHANGELOG.md does not yet say, to its section for unreleased changes, in the style of that file.",
				Trigger:     at(schedule.Timetable{Every: "week", Weekdays: []string{"fri"}, At: "16:00"}),
			},
		}},
		{"summarise-inbox", "Summarises each text file that lands in inbox/ into summaries/.", true, Draft{
			Name: "Summarise new files", Grants: []string{"edit:summaries/*.md"},
			Definition: Definition{
				Instruction: "For each file that was created or modified, write a summary of at most ten lines, with any dates and tasks, to summaries/ under the same name with the ending .md.",
				Trigger:     Trigger{Kind: Files, Files: &watch.WatchedFiles{Patterns: []string{"inbox/"}}},
			},
		}},
		{"triage", "Says what an alert or a report that comes by webhook is about, and how urgent it is.", false, Draft{
			Name: "Triage reports",
			Definition: Definition{
				Instruction: "The payload is an alert or a bug report. Say what it is about, how urgent it is and what to try first. If you have a workspace, name the code that is most likely at fault.",
				Trigger:     Trigger{Kind: Webhook}, NotifyFinished: true,
			},
		}},
		{"answer-mentions", "Drafts a reply when somebody mentions you in Slack. Each waits in the inbox for your approval.", false, Draft{
			Name: "Answer mentions",
			Definition: Definition{
				Instruction: "Read the thread in which I was mentioned. If it asks something of me that you can answer, reply briefly in that thread. Otherwise say in one line what it is about.",
				Trigger:     Trigger{Kind: Connection, Connection: &WatchedConnection{Trigger: "slack_mention", Minutes: 2}},
			},
		}},
		{"assigned-issues", "Looks into each GitHub issue that is assigned to you, and says where to start. It changes nothing.", true, Draft{
			Name: "Look into assigned issues",
			Definition: Definition{
				Instruction: "Read the issue that was assigned to me, and find the code that it is about. Say what is wanted, which files would change, and what is unclear.",
				Trigger:     Trigger{Kind: Connection, Connection: &WatchedConnection{Trigger: "github_assigned"}}, NotifyFinished: true,
			},
		}},
	}
}
