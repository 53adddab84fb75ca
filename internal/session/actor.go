package session

import (
	"context"
	"slices"
	"sync"

	"ambit/internal/agent"
	"ambit/internal/event"
	"ambit/internal/extension/hook"
	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/prompt"
	"ambit/internal/small/guide"
	"ambit/internal/tool"
)

// actor is the loop's host for one model at work in a run: the main one, or a subagent.
type actor struct {
	*run
	recorder
	// agent and parent are empty but for a subagent: its name, and the call that started it.
	agent, parent string
	// worktree is set for a subagent that writes, and changed has the paths that it has changed there.
	worktree *Worktree
	changed  pathSet
	model    llm.Model
	choice   event.ModelChoice
	tools    []*tool.Tool
	// unlisted holds the tools beside those offered. resultLimit is set in small-model mode: the bytes of a result.
	unlisted    []*tool.Tool
	resultLimit int
	// guide is set where a small model's replies are held to a schema.
	guide *guide.Guide
	// changeExpected says that a small model was asked for a change, and has neither tried an action nor been reminded.
	changeExpected bool
	unchecked      uncheckedChanges

	// running holds the actions whose calls have not all had their results.
	running []*event.ToolStarted
	// refusals holds, by call, what the model will be told of the denials during a running action.
	refusals      map[string][]string
	refusalsMutex sync.Mutex
	held          heldOutput
	// lastText is the last reply's text, and hookContinuations how often a hook has kept the actor from ending.
	lastText          string
	hookContinuations int
}

// recorder is where an actor's events go, and what its model sees of them.
type recorder interface {
	record(...event.Payload)
	read(func(*prompt.Transcript))
}

type mainRecorder struct{ *log }

func (n mainRecorder) read(look func(*prompt.Transcript)) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	look(n.state.transcript)
}

func (a *actor) loop(ctx context.Context, maxSteps int, pending []llm.Call) error {
	loop := agent.Loop{Model: a.model, Budget: a.budget, Clock: a.setup.Clock, MaxSteps: maxSteps, Tools: a.tools, Unlisted: a.unlisted, Host: a, Pending: pending}
	return loop.Run(ctx)
}

// callID makes a call's id unique in the conversation, whichever model made it up.
func (a *actor) callID(call llm.Call) string {
	if a.parent == "" {
		return call.ID
	}
	return a.parent + "." + call.ID
}

// Next implements agent.Host.
func (a *actor) Next(ctx context.Context, overflowed bool) (request llm.Request, err error) {
	if err := a.refreshModes(ctx); err != nil {
		return request, err
	}
	if a.agent == "" {
		a.parkedAnswer = nil
		a.recordToolUpdates()
		a.applySteering(ctx)
	}
	if !overflowed {
		a.clearOld(a.choice.ContextWindow)
	}
	full := false
	a.read(func(t *prompt.Transcript) { full = t.NeedsCompaction(a.choice.ContextWindow) })
	if overflowed {
		err = a.compact(ctx, prompt.CauseOverflow, "")
	} else if full {
		err = a.compact(ctx, prompt.CauseFull, "")
	}
	a.read(func(t *prompt.Transcript) { request = t.Request() })
	request.CacheKey, request.Effort = a.conversation.ID(), a.choice.Effort
	return request, err
}

// compact makes room in the model's window. It fails only if the run is stopped:
// where the model cannot write a summary, the older messages go without one.
func (a *actor) compact(ctx context.Context, cause, focus string) error {
	var cut *prompt.Compaction
	if a.read(func(t *prompt.Transcript) { cut = t.PlanCompaction(cause, a.choice.ContextWindow) }); cut == nil {
		if cause == prompt.CauseAsked {
			a.conversation.Notify(msg.New("run.nothing_to_compact", "There is nothing to compact yet."))
		}
		return nil
	}
	var (
		reply   llm.Reply
		summary string
	)
	if request, worthwhile := cut.Request(focus); worthwhile {
		var err error
		request.CacheKey = a.conversation.ID()
		if reply, err = a.summarise(ctx, request); ctx.Err() != nil {
			return ctx.Err()
		} else if err == nil && reply.Message != nil {
			summary = a.conversation.masker.Mask(reply.Message.Text())
		}
	}
	compacted := cut.Event(summary)
	compacted.Usage, compacted.Charge = reply.Usage, reply.Charge
	if a.record(compacted); a.agent == "" {
		a.fire(ctx, hook.Call{Event: hook.SessionStart, Source: "compact"})
	}
	return nil
}

// summarise gets a summary, with the retries of any other reply.
func (a *actor) summarise(ctx context.Context, request llm.Request) (llm.Reply, error) {
	retrier := agent.Retrier{Budget: a.budget, Clock: a.setup.Clock, Dropped: func(retry agent.Retry) {
		retry.Feedback = "" // this request is no part of the conversation
		a.Dropped(retry)
	}}
	return retrier.Do(ctx, func() (llm.Reply, error) { return a.model.Stream(ctx, request, a.notices) })
}

// ShouldContinue implements agent.Host.
func (a *actor) ShouldContinue(ctx context.Context) bool {
	return a.agent == "" && a.applySteering(ctx) || a.remind() || a.remindOfCheck(ctx) || a.continuedByHook(ctx)
}

// Streamed implements agent.Host.
func (a *actor) Streamed(delta llm.Delta) {
	if a.notices(delta); delta.Kind != llm.DeltaNotice && a.agent == "" {
		a.conversation.log.announce(&event.Delta{Kind: delta.Kind, Text: delta.Text})
	}
}

func (a *actor) notices(delta llm.Delta) {
	if delta.Kind == llm.DeltaNotice {
		a.conversation.Notify(delta.Notice)
	}
}

// Dropped implements agent.Host.
func (a *actor) Dropped(retry agent.Retry) {
	masker := a.conversation.masker
	payloads := []event.Payload{&event.Retry{
		Code: retry.Fault, Reason: masker.Mask(retry.Reason.Error()), ReasonMsg: retry.Reason.Map(masker.Mask),
		Attempt: retry.Attempt, WaitMS: retry.Wait.Milliseconds(),
		Usage: retry.Usage, Charge: retry.Charge,
	}}
	if retry.Feedback != "" {
		payloads = append(payloads, &event.ContextUpdate{Topic: "dropped reply", Text: masker.Mask(retry.Feedback)})
	}
	a.record(payloads...)
}

// Replied implements agent.Host.
func (a *actor) Replied(reply llm.Reply) {
	a.lastText, a.running = reply.Message.Text(), nil
	if replied := a.conversation.toolset.Replied; replied != nil && a.agent == "" {
		replied(a.lastText)
	}
	a.record(&event.Reply{Message: reply.Message, Stop: reply.Stop, Usage: reply.Usage, Charge: reply.Charge})
}

// Finished implements agent.Host.
func (a *actor) Finished(ctx context.Context, call llm.Call, result tool.Result) {
	c := a.conversation
	result = a.withRefusals(a.callID(call), result)
	if result.IsError {
		result.Text = c.masker.Mask(result.Text) // tools mask their results, but not their errors
		result.ErrorMsg = result.ErrorMsg.Map(c.masker.Mask)
	}
	a.ownChanges(call.Name, result.Changes)
	result = a.withNewErrors(ctx, result)
	finished := &event.ToolFinished{Call: call.ID, Tool: call.Name, Result: result}
	a.read(func(t *prompt.Transcript) { finished.Unchanged = t.Unchanged(call.ID, result) })
	a.record(finished)
	if a.guide != nil {
		a.guide.Finished(call, result)
	}
	if i := slices.IndexFunc(a.running, func(action *event.ToolStarted) bool { return slices.Contains(action.Calls, a.callID(call)) }); i >= 0 {
		a.unchecked.observe(a.running[i].Effects, result)
		a.addFolderInstructions(a.running[i])
		if a.mayChange() {
			a.cue(cueOf(a.running[i]))
		}
		a.fire(ctx, hook.Call{
			Event: hook.PostToolUse, In: a.invocation(a.callID(call)), Tool: call.Name, Arguments: call.Arguments, Parts: result.EquivalentCalls, Result: &result,
		})
	} else if runContext := a.setup.Context; runContext.Workspace != "" && !runContext.Trusted && a.setup.Approver == nil && c.tool(call.Name) == nil {
		a.needTrust()
	}
}

// addFolderInstructions tells the model the instructions of the folders that an action worked in.
func (a *actor) addFolderInstructions(action *event.ToolStarted) {
	if a.setup.Nested == nil {
		return
	}
	paths := []string{action.Reads}
	for _, file := range action.Effects.Files {
		paths = append(paths, file.Path)
	}
	if command := action.Effects.Command; command != nil {
		paths = append(paths, command.Dir)
	}
	for _, path := range paths {
		if path == "" {
			continue
		}
		var fresh []event.Payload
		instructions := a.conversation.maskedUpdates(a.setup.Nested(path))
		if a.read(func(t *prompt.Transcript) { fresh = t.NewInstructions(instructions) }); len(fresh) > 0 {
			a.record(fresh...)
		}
	}
}
