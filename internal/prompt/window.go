package prompt

import (
	"ambit/internal/event"
	"ambit/internal/llm"
)

// windowUsage keeps track of how full the model's window is.
type windowUsage struct {
	// estimate is the next request's size as counted here, and excess how much more the server counted last time.
	estimate, excess int
	// ceiling is a size at which this model has refused a request, if it has.
	ceiling int
	model   event.ModelChoice
	// guessed says that the latest refusal may have had another cause than size.
	guessed bool
	// replies counts those since the last compaction, and streak the compactions with next to none between them.
	replies, streak int
}

func (u *windowUsage) tokens() int { return u.estimate + u.excess }

// window returns the smaller of the known window and the ceiling; zero if neither is known.
func (u *windowUsage) window(known int) int {
	if known == 0 || u.ceiling > 0 && u.ceiling < known {
		return u.ceiling
	}
	return known
}

func (u *windowUsage) observe(data event.Payload) {
	switch data := data.(type) {
	case *event.RunStarted:
		if data.ModelChoice != u.model {
			u.model, u.ceiling = data.ModelChoice, 0
		}
	case *event.RunFinished:
		if data.Code == "context_overflow" { // a shorter request was refused too, so its size may not be why
			u.ceiling = 0
		}
	case *event.Retry:
		if data.Agent == "" && (data.Code == llm.FaultOverflow || data.Code == llm.FaultPossibleOverflow) {
			u.guessed = data.Code == llm.FaultPossibleOverflow
		}
	case *event.Reply:
		// A server that counts fewer may be dropping the start of the prompt.
		u.excess = max(data.Usage.Total()-data.Usage.Reasoning-u.estimate, 0)
		u.replies++
	case *event.Compacted:
		if u.streak++; u.replies > 1 {
			u.streak = 1
		}
		if u.replies = 0; data.Cause == CauseOverflow && !u.guessed {
			u.ceiling = data.Before
		}
	}
}
