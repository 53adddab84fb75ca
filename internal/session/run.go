package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"ambit/internal/agent"
	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/policy"
	"ambit/internal/prompt"
	"ambit/internal/store"
	"ambit/internal/tool"
)

const maxTitleLength = 80

// Setup says how one run works.
type Setup struct {
	Model  llm.Model
	Choice event.ModelChoice
	// Facts holds the run mode, among other things.
	Facts    prompt.Facts
	Approval policy.Approval
	// Sandbox is the level that the user chose by name, if any.
	Sandbox tool.Sandbox
	// Allow holds rules for this run only.
	Allow  []policy.Rule
	Limits agent.Limits
	// NeedsTrust says that the user meant this run to work in the workspace,
	// which is not trusted, and that nobody was there to be asked.
	NeedsTrust bool
	// Secrets are Ambit's own credentials, which are masked wherever they turn up.
	Secrets []string
	// Pilot, if set, can change the run's course while it is under way.
	Pilot Pilot
}

// Pilot is a user who stays with a run.
type Pilot interface {
	// Modes returns what the user has switched to. An empty one is as the Setup says.
	Modes() (policy.Mode, policy.Approval)
	// Steering hands over the messages that should join the next step.
	Steering() []event.UserMessage
}

// Start records the start of a run, and returns the function that works on it
// until the model is done, a limit is reached, something fails or its context
// ends. The conversation can go on in each case. Without a message, the run
// carries on from where the last one stopped.
func (c *Conversation) Start(ctx context.Context, message *event.UserMessage, setup Setup) (work func(context.Context) *event.RunFinished) {
	c.masker.Add(setup.Secrets...)
	setup.Facts.Instructions = c.masker.Mask(setup.Facts.Instructions)
	r := &run{conversation: c, setup: setup, id: store.NewID()}
	err := r.open(ctx, message)
	return func(ctx context.Context) *event.RunFinished {
		if err == nil {
			request := view(c.log, func(s *state) llm.Request { return s.transcript.Request() })
			request.CacheKey, request.Effort = c.ID(), setup.Choice.Effort
			loop := agent.Loop{Model: setup.Model, Request: request, Tools: c.kit.Tools, Host: r, Limits: setup.Limits}
			err = loop.Run(ctx)
		}
		end := view(c.log, func(s *state) *event.RunFinished { return s.tally.until(time.Now()) })
		end.Outcome, end.Code, end.Reason = outcome(ctx, err)
		end.Reason, end.Denied = c.masker.Mask(end.Reason), r.denied
		c.log.record(end)
		return end
	}
}

// masked hides what looks like a secret in attachments. What the user typed is
// theirs to send, unless it is a credential of Ambit's own.
func (r *run) masked(message event.UserMessage) *event.UserMessage {
	c := r.conversation
	for _, secret := range r.setup.Secrets {
		message.Text = strings.ReplaceAll(message.Text, secret, c.masker.Mask(secret)) // an empty one changes nothing
	}
	message.Attachments = slices.Clone(message.Attachments)
	for i, attachment := range message.Attachments {
		message.Attachments[i].Text = c.masker.Mask(attachment.Text)
	}
	return &message
}

func title(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if runes := []rune(line); len(runes) > maxTitleLength {
		return string(runes[:maxTitleLength-1]) + "…"
	}
	return strings.TrimSpace(line)
}

func outcome(ctx context.Context, err error) (_ event.Outcome, code, reason string) {
	var limit *agent.LimitError
	switch {
	case err == nil:
		return event.Finished, "", ""
	case ctx.Err() != nil:
		return event.Interrupted, "stopped", "it was stopped"
	case errors.As(err, &limit):
		return event.Limited, limit.Code, limit.Reason
	case errors.Is(err, agent.ErrRefused):
		return event.Failed, "refusal", err.Error()
	case errors.Is(err, llm.ErrContextOverflow):
		return event.Failed, "context_overflow", err.Error()
	case errors.Is(err, llm.ErrUnauthorized):
		return event.Failed, "unauthorized", err.Error()
	}
	return event.Failed, "error", err.Error()
}

// run is the loop's host for one run.
type run struct {
	conversation *Conversation
	setup        Setup
	id, title    string
	denied       []event.Denial
	// told is the run mode that the model knows of.
	told policy.Mode
}

// open records the start of the run, whatever the model has to be told, and the message.
func (r *run) open(ctx context.Context, message *event.UserMessage) error {
	c := r.conversation
	if r.setup.NeedsTrust {
		r.needTrust()
	}
	last := view(c.log, func(s *state) []event.Payload { return s.transcript.Nudge() })
	r.title = c.config.Record.Title
	if message != nil {
		last, r.title = []event.Payload{r.masked(*message)}, title(c.masker.Mask(message.Text))
	}
	restored, err := c.restoredNews(ctx)
	mode, approval := r.modes()
	c.log.enter(r.id, r.title)
	started := &event.RunStarted{ModelChoice: r.setup.Choice, Mode: string(mode), Approval: string(approval)}
	c.log.record(slices.Concat([]event.Payload{started}, r.news(mode), restored, last)...)
	return err
}

// modes returns the run mode and the approval mode as they are now.
func (r *run) modes() (mode policy.Mode, approval policy.Approval) {
	if r.setup.Pilot != nil {
		mode, approval = r.setup.Pilot.Modes()
	}
	return cmp.Or(mode, r.setup.Facts.Mode), cmp.Or(approval, r.setup.Approval)
}

func (r *run) news(mode policy.Mode) []event.Payload {
	facts := r.setup.Facts
	facts.Mode, r.told = mode, mode
	return view(r.conversation.log, func(s *state) []event.Payload { return s.transcript.Update(facts, r.conversation.kit.Tools) })
}

// CatchUp implements agent.Host.
func (r *run) CatchUp() bool {
	if r.setup.Pilot == nil {
		return false
	}
	var fresh []event.Payload
	if mode, _ := r.modes(); mode != r.told {
		fresh = r.news(mode)
	}
	messages := r.setup.Pilot.Steering()
	for _, message := range messages {
		fresh = append(fresh, r.masked(message))
	}
	if len(fresh) > 0 {
		r.conversation.log.record(fresh...)
	}
	return len(messages) > 0
}

// History implements agent.Host.
func (r *run) History() []*llm.Message {
	return view(r.conversation.log, func(s *state) []*llm.Message { return s.transcript.Messages() })
}

// Streamed implements agent.Host.
func (r *run) Streamed(delta llm.Delta) {
	if delta.Kind == llm.DeltaNotice {
		r.conversation.Notify(delta.Text)
		return
	}
	r.conversation.log.announce(&event.Delta{Kind: delta.Kind, Text: delta.Text})
}

// Replied implements agent.Host.
func (r *run) Replied(reply llm.Reply) {
	r.conversation.log.record(&event.Reply{Message: reply.Message, Stop: reply.Stop, Usage: reply.Usage})
}

// Finished implements agent.Host.
func (r *run) Finished(call llm.Call, result tool.Result) {
	c := r.conversation
	if result.IsError {
		result.Text = c.masker.Mask(result.Text) // tools mask their results, but not their errors
	}
	if facts := r.setup.Facts; facts.Workspace != "" && !facts.Trusted && c.config.Approver == nil && c.tool(call.Name) == nil {
		r.needTrust()
	}
	c.log.record(&event.ToolFinished{Call: call.ID, Tool: call.Name, Result: result})
}

func (r *run) needTrust() {
	r.denied = appendNew(r.denied, event.Denial{Subject: "work in " + r.setup.Facts.Workspace, Flags: "--trust"})
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
