package terminal

import (
	"fmt"

	"ambit/internal/event"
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

// compacted says that the model's context was shortened.
func (s *Screen) compacted(compacted *event.Compacted) {
	if compacted.Cause == "fresh" {
		return
	}
	text := fmt.Sprintf("· Compacted the conversation from about %s to %s tokens", number(compacted.Before), number(compacted.After))
	if compacted.Trimmed {
		text += ", without a new summary"
	}
	if compacted.Clip > 0 {
		text += "; long results and attachments were cut to fit"
	}
	s.line(cyan, text)
}
