package session

import (
	"slices"

	"ambit/internal/prompt"
)

// clearOld clears a batch of old results, if one is due for a window of so many tokens.
func (a *actor) clearOld(window int) {
	var batch *prompt.Clearing
	a.read(func(t *prompt.Transcript) { batch = t.PlanClearing(window, slices.Concat(a.tools, a.unlisted)) })
	if batch == nil {
		return
	}
	if cleared := batch.Event(a.conversation.kept); cleared != nil {
		a.record(cleared)
	}
}

// HasResult implements agent.Host.
func (a *actor) HasResult(call string) (shown bool) {
	a.read(func(t *prompt.Transcript) { shown = t.HasResult(call) })
	return shown
}
