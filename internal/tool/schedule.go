package tool

import "ambit/internal/msg"

// Schedule is an automation to be made, or to be deleted. No rule and no approval mode allows one.
type Schedule struct {
	// Cancels is the ID of the automation that is deleted with its history. It is empty for a new one.
	Cancels string `json:"cancels,omitempty" doc:"The ID of the automation that is deleted with its history. Absent for a new one."`
	Name    string `json:"name"`
	// Text is a reminder's own, or else the instruction.
	Text    string       `json:"text"`
	When    string       `json:"when"`
	WhenMsg *msg.Message `json:"when_msg,omitempty"`
	// Next lists the first due times, each with its zone.
	Next []string       `json:"next,omitempty"`
	Task *ScheduledTask `json:"task,omitempty" doc:"Absent for a reminder, which uses no model."`
}

// ScheduledTask is what the runs of a Schedule work with, may do and may spend.
type ScheduledTask struct {
	Model     string   `json:"model"`
	Workspace string   `json:"workspace,omitempty"`
	Grants    []string `json:"grants,omitempty"`
	RunTokens int      `json:"run_tokens"`
	Minutes   int      `json:"minutes" doc:"How long each run may work."`
	DayTokens int      `json:"day_tokens"`
}
