package session

import (
	"context"
	"slices"

	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/proc"
	"ambit/internal/tool"
)

// confirmLoss asks whether a running action may destroy what undo cannot save, of which first is the first.
// Only a yes allows it. The run cannot be parked here, and no rule answers it.
func (a *actor) confirmLoss(ctx context.Context, action *event.ToolStarted, first *msg.Message) bool {
	c := a.conversation
	c.gate.Lock()
	defer c.gate.Unlock()
	effects := action.Effects
	effects.Warnings, effects.WarningsMsg = slices.Clone(effects.Warnings), slices.Clone(effects.WarningsMsg)
	effects.Warn(msg.New("undo.cannot_save", "Undo cannot save {file}.", first.Map(proc.EscapeInvisible).Map(c.masker.Mask)))
	question := &event.Question{
		Calls: action.Calls, Tool: action.Tool, Title: action.Title, Effects: effects, Hash: effects.Hash(),
		Why: policy.WhyNoUndo.Sentence(), WhyCode: string(policy.WhyNoUndo),
	}
	answer, err := c.answer(ctx, question, nil)
	if err != nil || answer.Hash != question.Hash {
		return false
	}
	if answer.Choice == No && answer.Reason != "" {
		a.lossRefusal.Store(&answer.Reason)
	}
	return answer.Choice == Yes
}

// withLossRefusal adds to an action's result the reason that the user gave for a no.
func (a *actor) withLossRefusal(result tool.Result) tool.Result {
	if reason := a.lossRefusal.Swap(nil); reason != nil {
		result.Text += "\n[The user says: " + a.conversation.masker.Mask(*reason) + "]"
	}
	return result
}
