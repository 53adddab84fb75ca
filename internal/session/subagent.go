package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ambit/internal/agent"
	"ambit/internal/event"
	"ambit/internal/extension"
	"ambit/internal/extension/hook"
	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/prompt"
	"ambit/internal/tool"
	"ambit/internal/truncate"
)

const (
	delegateName = "delegate"
	// readerSteps and writerSteps bound the requests of a subagent.
	readerSteps = 40
	writerSteps = 100
	maxReport   = 32 << 10
	// loggedResult is how much of each of a subagent's results the log keeps.
	loggedResult = 2 << 10
)

type delegateInput struct {
	Agent string `json:"agent"`
	Task  string `json:"task" jsonschema:"It sees nothing else of this conversation"`
}

func (c *Conversation) delegateTool() *tool.Tool {
	spec := tool.Spec{Name: delegateName, Consent: tool.PreApproved, Retention: tool.NeverCleared, Description: "Give a wide search, review or separate change to a subagent. Several can run at once."}
	return tool.New(spec, func(_ context.Context, in delegateInput) (*tool.Action, error) {
		r := c.current
		i := slices.IndexFunc(r.setup.Agents, func(a extension.Agent) bool { return strings.EqualFold(a.Name, in.Agent) })
		if i < 0 {
			return nil, fmt.Errorf("There is no subagent %q.\n%s", in.Agent, prompt.SubagentsUpdate(r.setup.Agents).Text)
		}
		if strings.TrimSpace(in.Task) == "" {
			return nil, errors.New("The task is empty.")
		}
		chosen := r.setup.Agents[i]
		heading := msg.New("title.delegate", "Delegate to {agent}: {task}", chosen.Name, title(in.Task))
		return &tool.Action{Title: heading.Text, TitleMsg: heading, Run: func(ctx context.Context, call tool.Invocation) (tool.Result, error) {
			return r.delegateWork(ctx, chosen, call, in.Task)
		}}, nil
	})
}

// delegate runs a subagent that only reads: it has tools that change nothing, and the gate judges it as in answer mode.
func (r *run) delegate(ctx context.Context, definition extension.Agent, call, task string, own ...*tool.Tool) (tool.Result, error) {
	a := &actor{run: r, agent: definition.Name, parent: call}
	a.tools = slices.DeleteFunc(r.usable(r.conversation.toolset.Readers()), func(t *tool.Tool) bool {
		return definition.Tools != nil && !slices.Contains(definition.Tools, t.Name)
	})
	a.tools = append(a.tools, own...)
	return a.workOn(ctx, definition, task)
}

// workOn runs a subagent to its end, on the run's budget, and returns its report.
func (a *actor) workOn(ctx context.Context, definition extension.Agent, task string) (tool.Result, error) {
	r, c := a.run, a.conversation
	model, err := r.setup.OpenModel(ctx, definition.Model)
	if err != nil {
		return tool.Result{}, fmt.Errorf("The subagent's model cannot be used (%w). Do the task yourself.", err)
	}
	if model.Price == nil {
		model.Price = r.setup.Model.Price // so that a budget in money still counts it
	}
	a.choice = model.Choice
	a.use(model)
	notes := &subagentRecorder{a, prompt.NewTranscript()}
	a.recorder = notes
	runContext := r.setup.Context
	runContext.Mode, runContext.Role = policy.ModeAnswer, c.masker.Mask(cmp.Or(definition.Prompt, definition.Description, definition.Name))
	runContext.PinnedContext = slices.DeleteFunc(slices.Clone(runContext.PinnedContext), func(update event.ContextUpdate) bool { return update.Topic == prompt.SubagentsUpdate(nil).Topic })
	steps := readerSteps
	if w := a.worktree; w != nil {
		runContext.Mode, runContext.Workspace, runContext.Added, runContext.Writable = policy.ModeAct, w.Dir, w.Added, nil
		steps = writerSteps
	}
	var hints []event.Payload
	if runContext.ResultLimit = 0; model.Small {
		hints = a.fitSmallModel(ctx, &runContext, task)
	}
	a.record(slices.Concat(notes.transcript.Update(runContext, a.tools), a.overview(ctx, true), hints, []event.Payload{&event.UserMessage{Text: task}})...)
	if verdict := a.fire(ctx, hook.Call{Event: hook.SubagentStart, In: tool.Invocation{Call: a.parent}, Text: task}); verdict.Block {
		return tool.Result{}, errors.New("Denied by a hook of the user's: " + verdict.Reason)
	}
	err = a.loop(ctx, min(steps, r.setup.Limits.MaxSteps), nil)
	if limit, ok := errors.AsType[*agent.LimitError](err); ok {
		err = fmt.Errorf("The subagent stopped short (%s). Do the rest yourself, or give it less.", limit.Code)
	} else if err == nil && a.lastText == "" {
		err = errors.New("The subagent ended without a report.")
	}
	return tool.Result{Text: c.masker.Mask(shortened(a.lastText, maxReport))}, err
}

func shortened(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return truncate.Head(text, size) + "\n[… cut]"
}

// subagentRecorder keeps a subagent's context apart. The conversation's log gets
// what the user, the budget and the leak guard need to know of it.
type subagentRecorder struct {
	actor      *actor
	transcript *prompt.Transcript
}

func (n *subagentRecorder) read(look func(*prompt.Transcript)) { look(n.transcript) }

func (n *subagentRecorder) record(payloads ...event.Payload) {
	var logged []event.Payload
	for _, data := range payloads {
		if hooked, ok := data.(*event.Hooked); ok {
			n.transcript.Observe(&event.Hooked{Event: hooked.Event, Blocked: hooked.Blocked, Text: hooked.Text})
		} else {
			n.transcript.Observe(data)
		}
		if entry := n.entry(data); entry != nil {
			logged = append(logged, entry)
		}
	}
	if len(logged) > 0 {
		n.actor.conversation.log.record(logged...)
	}
}

// entry returns an event as the conversation's log holds it, or nil.
func (n *subagentRecorder) entry(data event.Payload) event.Payload {
	a := n.actor
	step := &event.Delegated{Call: a.parent, Agent: a.agent}
	said := ""
	switch data := data.(type) {
	case *event.Decision:
		return data
	case *event.Hooked:
		if a.worktree != nil {
			data.Changes, data.Unlisted = nil, tool.Unlisted{} // they are not the workspace's
		}
		return data
	case *event.Retry:
		data.Agent, data.Provider, data.Model = a.agent, a.choice.Provider, a.choice.Model
		return data
	case *event.ToolStarted:
		step.Started = data
		return step
	case *event.ToolFinished:
		result := data.Result
		result.Text, result.Images, result.ResumeState = shortened(result.Text, loggedResult), nil, nil
		step.Finished = &event.ToolFinished{Call: a.callID(llm.Call{ID: data.Call}), Tool: data.Tool, Result: result}
		return step
	case *event.Reply:
		said = data.Message.Text()
	case *event.Compacted:
	default:
		return nil
	}
	step.Provider, step.Model = a.choice.Provider, a.choice.Model
	step.Reply = &event.Reply{Message: &llm.Message{Role: llm.Assistant, Parts: []llm.Part{llm.Text(said)}}}
	step.Reply.Usage, step.Reply.Charge = event.Spent(data)
	return step
}
