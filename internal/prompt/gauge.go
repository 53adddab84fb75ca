package prompt

import (
	"ambit/internal/event"
	"ambit/internal/llm"
)

// gauge keeps track of how full the model's window is.
type gauge struct {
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

func (g *gauge) tokens() int { return g.estimate + g.excess }

// window returns the smaller of the known window and the ceiling; zero if neither is known.
func (g *gauge) window(known int) int {
	if known == 0 || g.ceiling > 0 && g.ceiling < known {
		return g.ceiling
	}
	return known
}

func (g *gauge) observe(data event.Payload) {
	switch data := data.(type) {
	case *event.RunStarted:
		if data.ModelChoice != g.model {
			g.model, g.ceiling = data.ModelChoice, 0
		}
	case *event.RunFinished:
		if data.Code == "context_overflow" { // a shorter request was refused too, so its size may not be why
			g.ceiling = 0
		}
	case *event.Retry:
		if data.Agent == "" && (data.Code == llm.FaultOverflow || data.Code == llm.FaultPossibleOverflow) {
			g.guessed = data.Code == llm.FaultPossibleOverflow
		}
	case *event.Reply:
		// A server that counts fewer may be dropping the start of the prompt.
		g.excess = max(data.Usage.Total()-data.Usage.Reasoning-g.estimate, 0)
		g.replies++
	case *event.Compacted:
		if g.streak++; g.replies > 1 {
			g.streak = 1
		}
		if g.replies = 0; data.Cause == CauseOverflow && !g.guessed {
			g.ceiling = data.Before
		}
	}
}
