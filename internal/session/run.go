package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"ambit/internal/agent"
	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/prompt"
	"ambit/internal/redact"
	"ambit/internal/store"
	"ambit/internal/tool"
	"ambit/internal/tools/files"
	"ambit/internal/truncate"
)

const maxTitleLength = 80

// run is one request of the user's and all the work on it.
type run struct {
	conversation *Conversation
	setup        Setup
	id, title    string
	budget       *agent.Budget
	main         *actor
	// pending are the calls at which the last run parked.
	pending []llm.Call
	// chosen holds the modes that the user has chosen.
	chosen       atomic.Pointer[Modes]
	restrictions atomic.Pointer[policy.Restrictions]
	// restricted, if set, replaces the mode act: a message asked for it, or the run that this one continues had it.
	// After the start it changes only inside RunControls.NextSteering.
	restricted policy.Mode
	// told is the run mode that the model knows of.
	told policy.Mode
	// applying has the tools that have come to apply in this run, and listChanged says that the model has yet to be told.
	applying    []*tool.Tool
	listChanged bool
	// denied and parkedAnswer belong to whoever holds the conversation's gate.
	denied       []event.Denial
	parkedAnswer *Answer
}

// Start stores the start of a run with its message, or fails and leaves the conversation as it
// was. It returns the function that works on the run until the model is done, a limit is
// reached, something fails or its context ends. The conversation can go on in each case.
//
// Without a message, the run carries on from where the last one stopped, in a mode
// that is no bolder than that one's. The message /compact only compacts.
func (c *Conversation) Start(ctx context.Context, message *event.UserMessage, setup Setup) (work func(context.Context) *event.RunFinished, _ error) {
	if message == nil && view(c.log, func(s *state) int { return s.messages }) == 0 {
		return nil, ErrNoMessages
	}
	c.masker.Add(setup.Secrets...)
	r := newRun(c, setup)
	if err := r.open(ctx, message); err != nil {
		return nil, err
	}
	if _, compacts := compacting(message); compacts && message.ID != "" {
		_ = c.config.Store.MarkDelivered(ctx, c.ID(), message.ID) // at worst, a repeat compacts again
	}
	c.current = r
	return func(ctx context.Context) *event.RunFinished {
		err := r.work(ctx, message)
		end := r.summary()
		end.Outcome, end.Code, end.ReasonMsg = outcome(ctx, err)
		end.ReasonMsg = end.ReasonMsg.Map(c.masker.Mask)
		mode, _ := r.modes()
		end.Reason, end.Denied, end.Mode = end.ReasonMsg.Error(), r.denied, string(mode)
		c.log.record(end)
		return end
	}, nil
}

func newRun(c *Conversation, setup Setup) *run {
	runContext := &setup.Context
	if runContext.PinnedContext = slices.Clone(runContext.PinnedContext); len(setup.Agents) > 0 && c.toolset.Readers != nil {
		runContext.PinnedContext = append(runContext.PinnedContext, prompt.SubagentsUpdate(setup.Agents))
	}
	runContext.Instructions, runContext.PinnedContext = c.masker.Mask(runContext.Instructions), c.maskedUpdates(runContext.PinnedContext)
	r := &run{conversation: c, setup: setup, id: store.NewID(), budget: agent.NewBudget(setup.Limits)}
	r.main = &actor{run: r, choice: setup.Model.Choice, recorder: mainRecorder{c.log}}
	model := setup.Model.Choice.Model
	if setup.Model.Small {
		model = "" // small-model mode has its own short forms of the ordinary tools
	}
	r.main.tools, r.main.unlisted = files.ForModel(r.usable(c.toolset.Tools), model)
	if setup.Model.Small && runContext.Scratch != "" { // it has room for few tools, and would use these for plain questions
		r.setup.Context.Scratch = ""
		r.main.tools = slices.DeleteFunc(slices.Clone(r.main.tools), func(t *tool.Tool) bool { return t.Connection == tool.ConnectionWorkspace })
	}
	r.main.use(setup.Model)
	return r
}

func (c *Conversation) maskedUpdates(updates []event.ContextUpdate) []event.ContextUpdate {
	updates = slices.Clone(updates)
	for i := range updates {
		updates[i].Text = c.masker.Mask(updates[i].Text)
	}
	return updates
}

// open records the start of the run, whatever the model has to be told, and the message.
func (r *run) open(ctx context.Context, message *event.UserMessage) error {
	c := r.conversation
	if err := r.refreshModes(ctx); err != nil {
		return err
	}
	restored, err := c.restoredUpdates(ctx)
	if err != nil {
		return err
	}
	if r.setup.NeedsTrust {
		r.needTrust()
	}
	r.title = view(c.log, func(*state) string { return c.log.conversation.Title })
	var last []event.Payload
	if _, compacts := compacting(message); message != nil && !compacts {
		last, r.restricted = []event.Payload{r.masked(*message)}, policy.Mode(message.Mode)
		r.title = c.titleOf(message)
		r.cue(tool.Cue{Request: message.Text})
	} else {
		r.restricted = view(c.log, func(s *state) policy.Mode { return s.mode })
	}
	if r.setup.Model.Small {
		request := ""
		if last != nil {
			request = message.Text
		}
		last = append(r.main.fitSmallModel(ctx, &r.setup.Context, request), last...)
	}
	first := r.unpark(message == nil)
	if message == nil && r.pending == nil {
		last = view(c.log, func(s *state) []event.Payload { return s.transcript.Nudge() })
	}
	if r.setup.Fresh && r.pending == nil {
		if fresh := view(c.log, func(s *state) *event.Compacted { return s.transcript.Reset() }); fresh != nil {
			first = append(first, fresh)
		}
	}
	mode, approval := r.modes()
	started := &event.RunStarted{
		ModelChoice: r.setup.Model.Choice, Mode: string(mode), Approval: string(approval),
		SavedProvider: r.setup.SavedProvider, Overrides: r.setup.Overrides, Restrictions: r.setup.GivenRestrictions,
		Writable: r.setup.Context.Writable,
	}
	return c.log.beginRun(r.id, r.title, slices.Concat([]event.Payload{started}, first, r.contextUpdates(mode), r.main.overview(ctx, message != nil), restored, last)...)
}

// unpark takes up the calls at which the last run parked, or else returns the results that close them.
func (r *run) unpark(carriesOn bool) (closing []event.Payload) {
	open := view(r.conversation.log, func(s *state) []llm.Call { return slices.Clone(s.unanswered) })
	if len(open) > 0 && carriesOn && r.setup.ParkedAnswer != nil {
		r.pending, r.parkedAnswer = open, r.setup.ParkedAnswer
		return nil
	}
	for _, call := range open {
		closing = append(closing, &event.ToolFinished{Call: call.ID, Tool: call.Name, Result: tool.Result{Text: "Not run: it waited for an approval that was never given.", IsError: true}})
	}
	return closing
}

func (r *run) work(ctx context.Context, message *event.UserMessage) error {
	if focus, compacts := compacting(message); compacts {
		return r.main.compact(ctx, prompt.CauseAsked, focus)
	}
	if err := r.runStartHooks(ctx, message); err != nil {
		return err
	}
	return r.main.loop(ctx, r.setup.Limits.MaxSteps, r.pending)
}

func compacting(message *event.UserMessage) (focus string, is bool) {
	if message == nil {
		return "", false
	}
	return prompt.CompactCommand(message.Text)
}

func (r *run) masked(message event.UserMessage) *event.UserMessage {
	return new(Masked(message, r.conversation.masker, r.setup.Secrets))
}

// Masked hides what looks like a secret in a message's attachments. What the
// user typed is theirs to send, unless it is among Ambit's own credentials.
func Masked(message event.UserMessage, masker *redact.Masker, credentials []string) event.UserMessage {
	message.Text, message.Command = masker.MaskOnly(message.Text, credentials), masker.MaskOnly(message.Command, credentials)
	message.Attachments = slices.Clone(message.Attachments)
	for i, attachment := range message.Attachments {
		message.Attachments[i].Text = masker.Mask(attachment.Text)
	}
	return message
}

func (c *Conversation) titleOf(message *event.UserMessage) string {
	return title(c.masker.Mask(cmp.Or(message.Command, message.Text)))
}

func title(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.TrimSpace(truncate.End(line, maxTitleLength))
}

func outcome(ctx context.Context, err error) (_ event.Outcome, code string, reason *msg.Message) {
	var limit *agent.LimitError
	switch {
	case err == nil:
		return event.Finished, "", nil
	case errors.Is(err, ErrUntrusted) || errors.Is(context.Cause(ctx), ErrUntrusted):
		return event.Failed, "untrusted", ErrUntrusted
	case ctx.Err() != nil:
		return event.Interrupted, "stopped", msg.New("run.stopped", "it was stopped")
	case errors.Is(err, ErrPark):
		return event.Parked, "parked", msg.Of(err)
	case errors.Is(err, errBlocked):
		return event.Failed, "hook", msg.Of(err)
	case errors.As(err, &limit):
		return event.Limited, limit.Code, limit.Reason
	case errors.Is(err, agent.ErrRefused):
		return event.Failed, "refusal", msg.Of(err)
	case errors.Is(err, llm.ErrContextOverflow):
		return event.Failed, "context_overflow", msg.Of(err)
	case errors.Is(err, llm.ErrUnauthorized):
		return event.Failed, "unauthorized", msg.Of(err)
	}
	return event.Failed, "error", msg.Of(err)
}

func (r *run) needTrust() {
	r.denied = appendNew(r.denied, event.Denial{Subject: "work in " + r.setup.Context.Workspace, Flags: "--trust"})
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
