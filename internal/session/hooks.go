package session

import (
	"cmp"
	"context"

	"ambit/internal/agent"
	"ambit/internal/event"
	"ambit/internal/extension/hook"
	"ambit/internal/msg"
)

// maxHookContinuations is how often hooks may keep one run, or one subagent, from ending.
const maxHookContinuations = 5

var errBlocked = msg.New("conversation.blocked_by_hook", "a hook blocked it")

// fire runs the hooks of an event, and records whatever they had to say.
func (a *actor) fire(ctx context.Context, call hook.Call) hook.Verdict {
	if a.hooks() == nil {
		return hook.Verdict{}
	}
	hooked := &event.Hooked{Event: string(call.Event), Agent: a.agent, Call: call.In.Call}
	call.Agent, call.In = a.agent, a.invocation(call.In.Call)
	call.In.Output = nil
	if t := a.conversation.tool(call.Tool); t != nil && t.EquivalentCalls != nil {
		call.Parts = t.EquivalentCalls(call.Arguments)
	}
	var verdict hook.Verdict
	if ctx.Err() == nil {
		verdict = a.hooks().Fire(ctx, call)
	}
	for _, notice := range verdict.Notices {
		a.conversation.Notify(notice)
	}
	if ctx.Err() != nil && call.Event == hook.UserPromptSubmit {
		verdict.Block, verdict.Reason = true, "The run was stopped before the hooks had passed the message."
	}
	hooked.Blocked, hooked.Text, hooked.Changes = verdict.Block, verdict.Context, verdict.Changes
	hooked.Unlisted = verdict.Unlisted
	a.ownChanges("", verdict.Changes)
	if verdict.Block {
		verdict.Reason = cmp.Or(verdict.Reason, "(It gave no reason.)")
		hooked.Text = verdict.Reason
	}
	if hooked.Text != "" || len(hooked.Changes)+len(hooked.Caveats()) > 0 {
		a.record(hooked)
	}
	return verdict
}

// runStartHooks runs the hooks that come before a run's first request.
func (r *run) runStartHooks(ctx context.Context, message *event.UserMessage) error {
	c := r.conversation
	if message != nil && view(c.log, func(s *state) bool { return s.messages == 1 }) {
		r.main.fire(ctx, hook.Call{Event: hook.SessionStart, Source: "startup"})
	} else if r.setup.Resumed {
		r.main.fire(ctx, hook.Call{Event: hook.SessionStart, Source: "resume"})
	}
	if message == nil {
		return nil
	}
	return r.checkMessage(ctx, *message)
}

// checkMessage lets hooks refuse the message that has just been recorded. The model then never sees it.
func (r *run) checkMessage(ctx context.Context, message event.UserMessage) error {
	if verdict := r.main.fire(ctx, hook.Call{Event: hook.UserPromptSubmit, Text: r.masked(message).Text}); verdict.Block {
		return msg.New("error.because", "{what}: {cause}", errBlocked, verdict.Reason)
	}
	return nil
}

// beforeTool lets hooks object to any of a step's calls.
func (a *actor) beforeTool(ctx context.Context, step agent.Step) (reason string, blocked bool) {
	for _, call := range step.Calls {
		verdict := a.fire(ctx, hook.Call{
			Event: hook.PreToolUse, In: a.invocation(a.callID(call)), Tool: call.Name, Arguments: call.Arguments, Parts: step.EquivalentCalls[call.ID],
		})
		if verdict.Block {
			return verdict.Reason, true
		}
	}
	return "", false
}

// continuedByHook reports whether a hook wants a model that has ended its turn to go on.
func (a *actor) continuedByHook(ctx context.Context) bool {
	call := hook.Call{Event: hook.Stop, Text: a.lastText, Continued: a.hookContinuations > 0}
	if a.agent != "" {
		call.Event = hook.SubagentStop
	}
	if !a.fire(ctx, call).Block {
		return false
	}
	if a.hookContinuations++; a.hookContinuations > maxHookContinuations {
		a.conversation.Notify(msg.New("hook.still_objects", "A {event} hook has kept the work going {limit} times, which is the limit, and still objects.", call.Event, maxHookContinuations))
	}
	return a.hookContinuations <= maxHookContinuations
}
