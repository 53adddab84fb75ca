package terminal

import (
	"strings"

	"ambit/internal/msg"
	"ambit/internal/tool"
)

func (s *Screen) schedule(change *tool.Schedule) {
	switch name := Name(change.Name); {
	case change.Cancels != "":
		s.say(bold, msg.New("effect.cancel_automation", "Delete the automation “{name}” with its history", name))
	case change.Task == nil:
		s.say(bold, msg.New("effect.reminder", "Set the reminder “{name}”", name))
	default:
		s.say(bold, msg.New("effect.schedule", "Schedule the task “{name}”", name))
	}
	s.block(plain, "  │ ", change.Text)
	s.detail(plain, msg.New("effect.when", "When: {when}", Name(s.Text(msg.Beside(change.When, change.WhenMsg)))))
	if len(change.Next) > 0 {
		s.detail(plain, msg.New("effect.next", "Next: {times}", Name(strings.Join(change.Next, ", "))))
	}
	task := change.Task
	if task == nil {
		return
	}
	s.detail(plain, msg.New("effect.task_model", "Model: {model}", Name(task.Model)))
	if task.Workspace != "" {
		s.detail(plain, msg.New("effect.task_folder", "Folder: {folder}", Name(task.Workspace)))
	}
	if len(task.Grants) == 0 {
		s.detail(plain, msg.New("effect.no_grants", "Grants: none, so anything but reading waits for your approval"))
	}
	for _, grant := range task.Grants {
		s.detail(yellow, msg.New("effect.task_grant", "May do without asking: {rule}", Name(grant)))
	}
	s.detail(plain, msg.New("effect.task_budget", "Budget: {tokens} tokens and {minutes} minutes a run, {daily} tokens a day", Number(task.RunTokens), task.Minutes, Number(task.DayTokens)))
}
