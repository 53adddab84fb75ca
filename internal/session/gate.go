package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"ambit/internal/agent"
	"ambit/internal/event"
	"ambit/internal/policy"
	"ambit/internal/tool"
)

// Approver is the person who can be asked.
type Approver interface {
	// Approve waits for the answer to a question. An error means that there was none.
	Approve(context.Context, *event.Question) (Answer, error)
}

// Choice is the user's verdict on a question.
type Choice string

// The choices. The last two also create the question's rules.
const (
	No               Choice = "no"
	Yes              Choice = "yes"
	ThisConversation Choice = "conversation"
	Always           Choice = "always"
)

// Answer is the reply to one question.
type Answer struct {
	// Hash is that of the question which the user saw.
	Hash   string
	Choice Choice
	// Reason is passed on to the model with a No.
	Reason string
}

// Admit is the one gate: every action of every tool passes it before it runs.
func (r *run) Admit(ctx context.Context, step agent.Step) (tool.Invocation, error) {
	c := r.conversation
	started := &event.ToolStarted{Tool: step.Tool.Name, Title: step.Action.Title, Effects: step.Action.Effects}
	for _, call := range step.Calls {
		started.Calls = append(started.Calls, call.ID)
	}
	judgement, err := r.judge(ctx, step)
	if err != nil {
		return tool.Invocation{}, fmt.Errorf("Not run: Ambit cannot read its rules (%w). Tell the user.", err)
	}
	if judgement.By == policy.ByRead {
		c.log.record(started)
		return r.invocation(started.Calls[0]), nil
	}
	decision := &event.Decision{
		Calls: started.Calls, Tool: started.Tool, Hash: started.Effects.Hash(),
		Subject: cmp.Or(policy.Subject(started.Effects), started.Tool),
		Allowed: judgement.Verdict == policy.Allow, By: judgement.By, Detail: judgement.Detail,
	}
	if judgement.Verdict == policy.Ask {
		if err := r.ask(ctx, started, judgement, decision); err != nil {
			return tool.Invocation{}, err
		}
	}
	if !decision.Allowed {
		c.log.record(decision)
		return tool.Invocation{}, denial(decision)
	}
	c.log.record(decision, started)
	return r.invocation(started.Calls[0]), nil
}

func (r *run) judge(ctx context.Context, step agent.Step) (policy.Judgement, error) {
	c := r.conversation
	mode, approval := r.modes()
	judge := func(standing []policy.Rule) policy.Judgement {
		return view(c.log, func(s *state) policy.Judgement {
			return policy.Judge(step.Tool.Consent, step.Action.Effects, policy.State{
				Mode: mode, Approval: approval, Sandbox: r.setup.Sandbox,
				Rules: slices.Concat(r.setup.Allow, s.rules, standing), Exposure: s.exposure,
			})
		})
	}
	if judgement := judge(nil); judgement.By == policy.ByRead || c.config.Record.Workspace == "" {
		return judgement, nil
	}
	// Read anew each time, so that revoking a rule takes effect in a run under way.
	stored, err := c.config.Store.Rules(ctx, c.config.Record.Workspace)
	var standing []policy.Rule
	for _, rule := range stored {
		standing = append(standing, policy.DecodeRule(rule.Encoded))
	}
	return judge(standing), err
}

// ask puts the question to the user and fills in the decision. It fails only if the run is stopped.
func (r *run) ask(ctx context.Context, action *event.ToolStarted, judgement policy.Judgement, decision *event.Decision) error {
	c := r.conversation
	answer, err := Answer{}, errors.ErrUnsupported
	if c.config.Approver != nil {
		question := r.question(action, judgement, decision.Hash)
		c.log.record(question)
		answer, err = c.config.Approver.Approve(ctx, question)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil || answer.Hash != decision.Hash {
		decision.By = policy.ByNobody
		r.denied = appendNew(r.denied, event.Denial{Subject: decision.Subject, Flags: judgement.Flags})
		return nil //nolint:nilerr // a question without an answer is a denial
	}
	decision.By, decision.Detail = policy.ByUser, answer.Reason
	decision.Allowed = slices.Contains([]Choice{Yes, ThisConversation, Always}, answer.Choice)
	workspace := c.config.Record.Workspace
	for _, rule := range judgement.Rules {
		if answer.Choice == Always && workspace != "" {
			if err := c.config.Store.AddRule(ctx, workspace, rule.Encode(), rule.String()); err != nil {
				c.Notify(fmt.Sprintf("The rule %s could not be saved: %v", rule, err))
			}
		} else if answer.Choice == Always || answer.Choice == ThisConversation {
			decision.Rules = append(decision.Rules, rule.Encode())
		}
	}
	return nil
}

func (r *run) question(action *event.ToolStarted, judgement policy.Judgement, hash string) *event.Question {
	question := &event.Question{Calls: action.Calls, Tool: action.Tool, Title: action.Title, Effects: action.Effects, Hash: hash}
	question.Why, question.WhyCode = judgement.Why.Sentence(), string(judgement.Why)
	for _, rule := range judgement.Rules {
		question.Rules = append(question.Rules, rule.String())
	}
	if command := action.Effects.Command; command != nil && (command.Network || command.Unsandboxed) {
		question.Changed = view(r.conversation.log, func(s *state) []string { return s.changed.sorted() })
	}
	return question
}

// denial is what the model is told.
func denial(decision *event.Decision) error {
	switch {
	case decision.By == policy.ByMode:
		return fmt.Errorf("Denied: %s mode permits only reading. Say what you would do instead of doing it.", decision.Detail)
	case decision.By == policy.ByNobody:
		return errors.New("Denied: this needs the user's approval and nobody is there to give it. Do not try another way to the same effect. Do what you can without it, and say what is left.")
	case decision.Detail != "":
		return errors.New("Denied by the user, who says: " + decision.Detail)
	}
	return errors.New("Denied by the user. Do not try another way to the same effect. Go on without it, or ask what they would prefer.")
}

func (r *run) invocation(call string) tool.Invocation {
	c := r.conversation
	return tool.Invocation{
		Conversation: c.ID(), Run: r.id, RunTitle: r.title, Call: call,
		Output: func(text string) { c.log.announce(&event.Output{Call: call, Text: text}) },
		Notice: c.Notify,
	}
}
