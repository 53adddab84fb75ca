package wire

import (
	"cmp"

	"ambit/internal/llm"
)

// usualOutput is a reply's length that every current model allows.
const usualOutput = 32_000

// OutputLimit is the most that the model may write in one reply.
func (o Options) OutputLimit() int { return cmp.Or(o.Facts.MaxOutput, usualOutput) }

// WithinWindow lowers a bound on a reply to what the window leaves for it: a quarter, or, where the model's
// output limit is known, all that a prompt twice as large as estimated would leave.
func (o Options) WithinWindow(bound int, request llm.Request) int {
	room := max(o.ContextWindow/4, 1)
	if o.ContextWindow == 0 || bound <= room {
		return bound
	}
	if o.Facts.MaxOutput > 0 {
		room = max(room, o.ContextWindow-2*request.Tokens())
	}
	return min(bound, room)
}

// fitEffort returns the level to ask for. Thinking does not go with a forced call, so that gets no default.
func fitEffort(request llm.Request, facts llm.ModelInfo, features *Features) llm.Effort {
	if request.Effort == "" && request.ForceTool != "" {
		return ""
	}
	level := facts.Effort(request.Effort)
	// Few models take the top levels. A refused one gives way to the next below.
	for _, step := range [][2]llm.Effort{{llm.EffortMax, llm.EffortXHigh}, {llm.EffortXHigh, llm.EffortHigh}} {
		top := Feature{Name: "top effort " + string(step[0]), ErrorPhrases: []string{"effort", "thinking", "think value"}}
		if level == step[0] && !features.Try(top) {
			level = step[1]
		}
	}
	return level
}

// ThinkingBudget is the tokens that stand for a level with a model that takes no levels.
func ThinkingBudget(level llm.Effort) int {
	switch level {
	case "", llm.EffortNone:
		return 0
	case llm.EffortMinimal:
		return 1024
	case llm.EffortLow:
		return 2048
	case llm.EffortMedium:
		return 8192
	default:
		return 24_000
	}
}
