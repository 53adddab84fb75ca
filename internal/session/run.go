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
	"ambit/internal/tools/files"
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
	// told is the run mode that the model knows of, and asked the one that the message asks for.
	told, asked policy.Mode
	// denied and given belong to whoever holds the conversation's gate.
	denied []event.Denial
	given  *Answer
}

// Start records the start of a run, and returns the function that works on it
// until the model is done, a limit is reached, something fails or its context
// ends. The conversation can go on in each case. Without a message, the run
// carries on from where the last one stopped. The message /compact only compacts.
func (c *Conversation) Start(ctx context.Context, message *event.UserMessage, setup Setup) (work func(context.Context) *event.RunFinished) {
	c.masker.Add(setup.Secrets...)
	r := newRun(c, setup)
	c.current = r
	err := r.open(ctx, message)
	return func(ctx context.Context) *event.RunFinished {
		if err == nil {
			err = r.work(ctx, message)
		}
		end := view(c.log, func(s *state) *event.RunFinished { return s.tally.until(time.Now()) })
		end.Outcome, end.Code, end.Reason = outcome(ctx, err)
		end.Reason, end.Denied = c.masker.Mask(end.Reason), r.denied
		c.log.record(end)
		return end
	}
}

func newRun(c *Conversation, setup Setup) *run {
	facts := &setup.Facts
	if facts.PinnedContext = slices.Clone(facts.PinnedContext); len(setup.Agents) > 0 && c.kit.Readers != nil {
		facts.PinnedContext = append(facts.PinnedContext, prompt.SubagentsUpdate(setup.Agents))
	}
	facts.Instructions, facts.PinnedContext = c.masker.Mask(facts.Instructions), c.maskedNews(facts.PinnedContext)
	r := &run{conversation: c, setup: setup, id: store.NewID(), budget: agent.NewBudget(setup.Limits)}
	r.main = &actor{run: r, choice: setup.Choice, notebook: mainNotebook{c.log}}
	model := setup.Choice.Model
	if setup.Small {
		model = "" // small-model mode has its own short forms of the ordinary tools
	}
	r.main.tools, r.main.unlisted = files.ForModel(c.kit.Tools, model)
	r.main.use(Delegate{Model: setup.Model, Guided: setup.Guided, Price: setup.Price})
	return r
}

func (c *Conversation) maskedNews(news []event.ContextUpdate) []event.ContextUpdate {
	news = slices.Clone(news)
	for i := range news {
		news[i].Text = c.masker.Mask(news[i].Text)
	}
	return news
}

// open records the start of the run, whatever the model has to be told, and the message.
func (r *run) open(ctx context.Context, message *event.UserMessage) error {
	c := r.conversation
	if r.setup.NeedsTrust {
		r.needTrust()
	}
	r.title = c.config.Record.Title
	var last []event.Payload
	if _, compacts := compacting(message); message != nil && !compacts {
		last, r.asked = []event.Payload{r.masked(*message)}, policy.Mode(message.Mode)
		r.title = title(c.masker.Mask(cmp.Or(message.Command, message.Text)))
	}
	if r.setup.Small {
		request := ""
		if last != nil {
			request = message.Text
		}
		last = append(r.main.shrink(ctx, &r.setup.Facts, request), last...)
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
	restored, err := c.restoredNews(ctx)
	mode, approval := r.modes()
	c.log.enter(r.id, r.title)
	started := &event.RunStarted{ModelChoice: r.setup.Choice, Mode: string(mode), Approval: string(approval)}
	c.log.record(slices.Concat([]event.Payload{started}, first, r.news(mode), r.main.survey(ctx, message != nil), restored, last)...)
	return err
}

// unpark takes up the calls at which the last run parked, or else returns the results that close them.
func (r *run) unpark(carriesOn bool) (closing []event.Payload) {
	open := view(r.conversation.log, func(s *state) []llm.Call { return slices.Clone(s.unanswered) })
	if len(open) > 0 && carriesOn && r.setup.Given != nil {
		r.pending, r.given = open, r.setup.Given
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
	if err := r.greet(ctx, message); err != nil {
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

// masked hides what looks like a secret in attachments. What the user typed is
// theirs to send, unless it is a credential of Ambit's own.
func (r *run) masked(message event.UserMessage) *event.UserMessage {
	c := r.conversation
	for _, secret := range r.setup.Secrets {
		message.Text = strings.ReplaceAll(message.Text, secret, c.masker.Mask(secret)) // an empty one changes nothing
		message.Command = strings.ReplaceAll(message.Command, secret, c.masker.Mask(secret))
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
	case errors.Is(err, ErrPark):
		return event.Parked, "parked", err.Error()
	case errors.Is(err, errBlocked):
		return event.Failed, "hook", err.Error()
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

// modes returns the run mode and the approval mode as they are now.
func (r *run) modes() (mode policy.Mode, approval policy.Approval) {
	if r.setup.Pilot != nil {
		mode, approval = r.setup.Pilot.Modes()
	}
	if mode = cmp.Or(mode, r.setup.Facts.Mode); mode == policy.ModeAct {
		mode = cmp.Or(r.asked, mode)
	}
	return mode, cmp.Or(approval, r.setup.Approval)
}

func (r *run) news(mode policy.Mode) []event.Payload {
	facts := r.setup.Facts
	facts.Mode, r.told = mode, mode
	return view(r.conversation.log, func(s *state) []event.Payload { return s.transcript.Update(facts, r.main.tools) })
}

// catchUp tells the model of whatever the user has done since, and reports whether they sent a message.
func (r *run) catchUp(ctx context.Context) (spoke bool) {
	if r.setup.Pilot == nil {
		return false
	}
	for _, message := range r.setup.Pilot.Steering() {
		if focus, compacts := compacting(&message); compacts {
			_ = r.main.compact(ctx, prompt.CauseAsked, focus) // it fails only if the run is stopped, which the loop notices
			continue
		}
		r.asked = cmp.Or(policy.Mode(message.Mode), r.asked)
		r.conversation.log.record(r.masked(message))
		spoke = r.vet(ctx, message) == nil || spoke
	}
	if mode, _ := r.modes(); mode != r.told {
		r.conversation.log.record(r.news(mode)...)
	}
	return spoke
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
