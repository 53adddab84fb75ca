package session

import (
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
}

// Run sends a message and works on it until the model is done, a limit is
// reached, something fails or ctx ends. The conversation can go on in each case.
func (c *Conversation) Run(ctx context.Context, message event.UserMessage, setup Setup) *event.RunFinished {
	began := time.Now()
	c.masker.Add(setup.Secrets...)
	message = c.masked(message, setup.Secrets)
	r := &run{conversation: c, setup: setup, id: store.NewID(), title: title(c.masker.Mask(message.Text)), changed: pathSet{}}
	if setup.NeedsTrust {
		r.needTrust()
	}
	var spent agent.Spent
	err := r.open(ctx, &message)
	if err == nil {
		request := view(c.log, func(s *state) llm.Request { return s.transcript.Request() })
		request.CacheKey, request.Effort = c.ID(), setup.Choice.Effort
		loop := agent.Loop{Model: setup.Model, Request: request, Tools: c.kit.Tools, Host: r, Limits: setup.Limits}
		spent, err = loop.Run(ctx)
	}
	end := &r.summary
	end.Outcome, end.Reason = outcome(ctx, err)
	end.Reason = c.masker.Mask(end.Reason)
	end.Steps, end.Usage, end.Files = spent.Steps, spent.Usage, r.changed.sorted()
	end.DurationMS = time.Since(began).Milliseconds()
	c.log.record(end)
	return end
}

// masked hides what looks like a secret in attachments. What the user typed is
// theirs to send, unless it is a credential of Ambit's own.
func (c *Conversation) masked(message event.UserMessage, secrets []string) event.UserMessage {
	for _, secret := range secrets {
		message.Text = strings.ReplaceAll(message.Text, secret, c.masker.Mask(secret))
	}
	message.Attachments = slices.Clone(message.Attachments)
	for i, attachment := range message.Attachments {
		message.Attachments[i].Text = c.masker.Mask(attachment.Text)
	}
	return message
}

func title(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if runes := []rune(line); len(runes) > maxTitleLength {
		return string(runes[:maxTitleLength-1]) + "…"
	}
	return strings.TrimSpace(line)
}

func outcome(ctx context.Context, err error) (event.Outcome, string) {
	var limit *agent.LimitError
	switch {
	case err == nil:
		return event.Finished, ""
	case ctx.Err() != nil:
		return event.Interrupted, "it was stopped"
	case errors.As(err, &limit):
		return event.Limited, limit.Reason
	}
	return event.Failed, err.Error()
}

// run is the loop's host for one run.
type run struct {
	conversation *Conversation
	setup        Setup
	id, title    string
	summary      event.RunFinished
	changed      pathSet
}

// open records the start of the run, whatever the model has to be told, and the message.
func (r *run) open(ctx context.Context, message *event.UserMessage) error {
	c, facts := r.conversation, r.setup.Facts
	facts.Instructions = c.masker.Mask(facts.Instructions)
	restored, err := c.restoredNews(ctx)
	c.log.enter(r.id, r.title)
	c.log.record(slices.Concat(
		[]event.Payload{&event.RunStarted{ModelChoice: r.setup.Choice, Mode: string(facts.Mode), Approval: string(r.setup.Approval)}},
		view(c.log, func(s *state) []event.Payload { return s.transcript.Update(facts, c.kit.Tools) }),
		restored,
		[]event.Payload{message},
	)...)
	return err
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
	r.summary.Answer = ""
	if len(reply.Message.Calls()) == 0 {
		r.summary.Answer = reply.Message.Text()
	}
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
	r.changed.add(result.Changes)
	for _, grant := range result.Grants {
		r.summary.Grants = appendNew(r.summary.Grants, grant)
	}
	c.log.record(&event.ToolFinished{Call: call.ID, Tool: call.Name, Result: result})
}

func (r *run) needTrust() {
	r.summary.Denied = appendNew(r.summary.Denied, event.Denial{Subject: "work in " + r.setup.Facts.Workspace, Flags: "--trust"})
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
