package terminal

import (
	"ambit/internal/event"
	"ambit/internal/msg"
)

// plan shows the model's checklist.
func (s *Screen) plan(plan *event.Plan) {
	for _, step := range plan.Steps {
		switch step.Status {
		case "done":
			s.line(dim, "  [x] "+Name(step.Text))
		case "doing":
			s.line(bold, "  [>] "+Name(step.Text))
		default:
			s.line(plain, "  [ ] "+Name(step.Text))
		}
	}
}

// cleared says that old results were taken out of the model's context.
func (s *Screen) cleared(cleared *event.Cleared) {
	s.say(dim, msg.New("context.cleared", "· Cleared old results, from about {before} to {after} tokens", Number(cleared.Before), Number(cleared.After)))
}

// compacted says that the model's context was shortened.
func (s *Screen) compacted(compacted *event.Compacted) {
	if compacted.Cause == "fresh" {
		return
	}
	text := s.Text(msg.New("context.compacted", "· Compacted the conversation from about {before} to {after} tokens", Number(compacted.Before), Number(compacted.After)))
	if compacted.Trimmed {
		text += s.Text(msg.New("context.no_summary", ", without a new summary"))
	}
	if compacted.TruncateTo > 0 {
		text += s.Text(msg.New("context.cut_to_fit", "; long results and attachments were cut to fit"))
	}
	s.line(cyan, text)
}
