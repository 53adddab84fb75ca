package session

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/proc"
	"ambit/internal/tool"
)

// askDuring is the gate for what an action turns out to need once it has started. The run cannot be parked here.
func (a *actor) askDuring(ctx context.Context, action *event.ToolStarted, title string, effects tool.Effects) bool {
	c := a.conversation
	c.gate.Lock()
	defer c.gate.Unlock()
	consent := tool.PreApproved
	if len(effects.Kinds()) == 0 {
		consent = tool.AlwaysAsk
	}
	judgement, err := a.judge(ctx, consent, effects)
	if ctx.Err() != nil {
		return false
	}
	if err != nil {
		a.noteRefusal(action, unreadableRules(ctx, err).Error())
		return false
	}
	judgement = a.restrict(judgement, policy.Action{Effects: effects, Running: action.Effects.Command})
	request := &event.ToolStarted{Calls: action.Calls, Tool: action.Tool, Title: title, Effects: effects}
	decision := newDecision(request, judgement)
	decision.During = true
	if judgement.Verdict == policy.Ask {
		question := a.question(request, judgement, decision.Hash)
		question.During = true
		defer a.held.hold()()
		if a.ask(ctx, question, nil, judgement, decision) != nil {
			return false
		}
	}
	a.record(decision)
	if !decision.Allowed {
		a.noteRefusal(action, refusal(decision, judgement))
	}
	return decision.Allowed
}

// confirmLoss asks whether a running action may destroy what undo cannot save, of which first is the first.
func (a *actor) confirmLoss(ctx context.Context, action *event.ToolStarted, first *msg.Message) bool {
	effects := action.Effects
	effects.AlwaysAsks = string(policy.WhyNoUndo)
	effects.Warnings, effects.WarningsMsg = slices.Clone(effects.Warnings), slices.Clone(effects.WarningsMsg)
	effects.Warn(msg.New("undo.cannot_save", "Undo cannot save {file}.", first.Map(proc.EscapeInvisible).Map(a.conversation.masker.Mask)))
	return a.askDuring(ctx, action, action.Title, effects)
}

// refusal is what the model is told of a denial during an action.
func refusal(decision *event.Decision, judgement policy.Judgement) string {
	switch {
	case decision.By == policy.ByNobody && judgement.Flags != "":
		return "Denied, as nobody is there to approve it: " + decision.Subject + ". Tell the user that they can allow it with: " + judgement.Flags
	case decision.By == policy.ByNobody:
		return "Denied, as nobody is there to approve it: " + decision.Subject + "."
	case decision.By == policy.ByUser && decision.Detail != "":
		return "Denied: " + decision.Subject + ". The user says: " + decision.Detail
	}
	by := strings.TrimSpace(decision.By + " " + decision.Detail)
	return "Denied (" + by + "): " + decision.Subject + ". Do not try another way to the same effect."
}

func (a *actor) noteRefusal(action *event.ToolStarted, text string) {
	a.refusalsMutex.Lock()
	defer a.refusalsMutex.Unlock()
	if a.refusals == nil {
		a.refusals = map[string][]string{}
	}
	a.refusals[action.Calls[0]] = appendNew(a.refusals[action.Calls[0]], text)
}

// withRefusals adds to a call's result what was denied while it ran.
func (a *actor) withRefusals(call string, result tool.Result) tool.Result {
	a.refusalsMutex.Lock()
	defer a.refusalsMutex.Unlock()
	for _, text := range a.refusals[call] {
		result.Text += "\n[" + a.conversation.masker.Mask(text) + "]"
	}
	delete(a.refusals, call)
	return result
}

func newDecision(action *event.ToolStarted, judgement policy.Judgement) *event.Decision {
	return &event.Decision{
		Calls: action.Calls, Tool: action.Tool, Hash: action.Effects.Hash(),
		Subject: cmp.Or(policy.Subject(action.Effects), action.Tool),
		Allowed: judgement.Verdict == policy.Allow, By: judgement.By, Detail: judgement.Detail, Exact: judgement.Exact,
	}
}
