package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ambit/internal/agent"
	"ambit/internal/event"
	"ambit/internal/msg"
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

// ErrPark is an Approver's way to end the run with its question unanswered. Setup.ParkedAnswer answers it later.
var ErrPark = agent.ErrParked

// Authorize is the one gate: every action of every tool passes it before it runs.
func (a *actor) Authorize(ctx context.Context, step agent.Step) (tool.Invocation, error) {
	started := &event.ToolStarted{Tool: step.Tool.Name, Title: step.Action.Title, TitleMsg: step.Action.TitleMsg, Effects: step.Action.Effects, Reads: step.Action.Reads}
	for _, call := range step.Calls {
		started.Calls = append(started.Calls, a.callID(call))
	}
	// This comes before the hooks, which must not run in a folder that is no longer trusted.
	if err := a.refreshModes(ctx); err != nil {
		return tool.Invocation{}, unreadableRules(ctx, err)
	}
	if a.agent != "" {
		started.Asked = &step.Calls[0]
	}
	objection, blocked := a.beforeTool(ctx, step)
	a.conversation.gate.Lock()
	defer a.conversation.gate.Unlock()
	judgement, err := a.judge(ctx, step.Tool.Consent, step.Action.Effects)
	if err != nil {
		return tool.Invocation{}, unreadableRules(ctx, err)
	}
	judgement = a.restrict(judgement, actionOf(step))
	if blocked {
		judgement = policy.Judgement{Verdict: policy.Deny, By: policy.ByHook, Detail: objection}
	}
	if judgement.By == policy.ByRead {
		return a.begin(started), nil
	}
	decision := newDecision(started, judgement)
	parkedAnswer := a.parkedAnswer
	a.parkedAnswer = nil
	if judgement.Verdict == policy.Ask || decision.Allowed && parkedAnswer != nil && parkedAnswer.Choice == No {
		if err := a.ask(ctx, a.question(started, judgement, decision.Hash), parkedAnswer, judgement, decision); err != nil {
			return tool.Invocation{}, err
		}
		if err := a.refreshModes(ctx); err != nil { // the wait may have been long
			return tool.Invocation{}, unreadableRules(ctx, err)
		}
	}
	a.decided(decision)
	if !decision.Allowed {
		a.unchecked.settled = a.unchecked.settled || started.Effects.Command != nil && decision.By == policy.ByUser
		a.record(decision)
		return tool.Invocation{}, denial(decision, judgement)
	}
	return a.begin(started, decision), nil
}

func unreadableRules(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("Not run: Ambit cannot read its rules (%w). Tell the user.", err)
}

// begin records that an action starts, after any decision that let it.
func (a *actor) begin(started *event.ToolStarted, decision ...event.Payload) tool.Invocation {
	a.record(append(decision, started)...)
	a.running = append(a.running, started)
	in := a.invocation(started.Calls[0])
	in.ResultLimit, in.Output = a.resultLimit, a.held.wrap(in.Output)
	in.Ask = func(ctx context.Context, title string, effects tool.Effects) bool {
		return a.askDuring(ctx, started, title, effects)
	}
	in.ConfirmLoss = func(ctx context.Context, first *msg.Message) bool { return a.confirmLoss(ctx, started, first) }
	return in
}

func (a *actor) judge(ctx context.Context, consent tool.Consent, effects tool.Effects) (policy.Judgement, error) {
	c := a.conversation
	mode, approval := a.modes()
	if a.agent != "" && a.worktree == nil {
		mode = policy.ModeAnswer
	}
	judge := func(rules []policy.Rule, reset time.Time) policy.Judgement {
		return view(c.log, func(s *state) policy.Judgement {
			return policy.Judge(consent, effects, policy.State{
				Mode: mode, Approval: approval, Sandbox: a.setup.Sandbox,
				Rules: slices.Concat(rules, s.rulesAfter(reset)), Exposure: s.exposure,
			})
		})
	}
	if judgement := judge(nil, time.Now()); judgement.By == policy.ByRead {
		return judgement, nil
	}
	rules, reset, err := a.setup.Controls.Rules(ctx)
	return judge(rules, reset), err
}

// answer returns the answer given beforehand if it fits the question, and else asks. A no fits any.
func (c *Conversation) answer(ctx context.Context, question *event.Question, parkedAnswer *Answer) (Answer, error) {
	switch {
	case parkedAnswer != nil && (parkedAnswer.Hash == question.Hash || parkedAnswer.Choice == No):
		return Answer{question.Hash, parkedAnswer.Choice, parkedAnswer.Reason}, nil
	case c.current.setup.Approver == nil:
		return Answer{}, errors.ErrUnsupported
	}
	c.log.record(question)
	return c.current.setup.Approver.Approve(ctx, question)
}

// ask puts the question to the user and fills in the decision. It fails only if the run is stopped or parked.
func (a *actor) ask(ctx context.Context, question *event.Question, parkedAnswer *Answer, judgement policy.Judgement, decision *event.Decision) error {
	c := a.conversation
	answer, err := c.answer(ctx, question, parkedAnswer)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if errors.Is(err, ErrPark) && a.agent == "" && !question.During { // neither a subagent nor a running action can be taken up again
		return err
	}
	if err != nil || answer.Hash != decision.Hash {
		decision.By = policy.ByNobody
		a.noteDenial(question, decision, judgement)
		return nil //nolint:nilerr // a question without an answer is a denial
	}
	decision.By, decision.Detail = policy.ByUser, answer.Reason
	decision.Allowed = slices.Contains([]Choice{Yes, ThisConversation, Always}, answer.Choice)
	if decision.Allowed {
		c.saveRules(ctx, judgement.Remembered)
	}
	if answer.Choice == Always && c.config.Record.Workspace != "" {
		c.saveRules(ctx, judgement.Rules)
	} else if answer.Choice == Always || answer.Choice == ThisConversation {
		for _, rule := range judgement.Rules {
			decision.Rules = append(decision.Rules, rule.Encode())
		}
	}
	return nil
}

// noteDenial adds to the run's summary. A read-only command only helps with reading, so a run that went without one is complete.
func (a *actor) noteDenial(question *event.Question, decision *event.Decision, judgement policy.Judgement) {
	if command := question.Effects.Command; command != nil && command.ReadOnly {
		return
	}
	denial := event.Denial{Subject: decision.Subject, Flags: judgement.Flags}
	if args := judgement.Args(); args != denial.Flags {
		denial.Args = args
	}
	a.denied = appendNew(a.denied, denial)
}

func (c *Conversation) saveRules(ctx context.Context, rules []policy.Rule) {
	for _, rule := range rules {
		if err := c.saveRule(ctx, rule); err != nil {
			c.Notify(msg.New("rule.not_saved", "The rule {rule} could not be saved: {cause}", rule, err))
		}
	}
}

func ruleTexts(rules []policy.Rule) (texts []string) {
	for _, rule := range rules {
		texts = append(texts, rule.String())
	}
	return texts
}

func (r *run) question(action *event.ToolStarted, judgement policy.Judgement, hash string) *event.Question {
	question := &event.Question{Calls: action.Calls, Tool: action.Tool, Title: action.Title, Effects: action.Effects, Hash: hash}
	question.WhyMsg = judgement.Why.Sentence()
	if judgement.Verdict == policy.Ask && judgement.Detail != "" {
		question.WhyMsg = msg.Join(" ", question.WhyMsg, msg.New("why.rule", "(The rule {rule}.)", judgement.Detail))
	}
	question.Why, question.WhyCode = question.WhyMsg.Error(), string(judgement.Why)
	question.Rules, question.Remembered = ruleTexts(judgement.Rules), ruleTexts(judgement.Remembered)
	if reachesOut(action.Effects) {
		question.Changed = view(r.conversation.log, func(s *state) []string { return s.changed.sorted() })
	}
	return question
}

func reachesOut(effects tool.Effects) bool {
	return effects.HostAccess != nil || effects.Command != nil && (effects.Command.Network || effects.Command.Unsandboxed)
}

// denial is what the model is told.
func denial(decision *event.Decision, judgement policy.Judgement) error {
	switch {
	case decision.By == policy.ByMode:
		return fmt.Errorf("Denied: %s mode permits only reading. Say what you would do instead of doing it.", decision.Detail)
	case decision.By == policy.ByRule:
		return fmt.Errorf("Denied by the rule %s. Do not try another way to the same effect. Go on without it, and say what is left.", decision.Detail)
	case decision.By == policy.ByUnclearRule:
		return fmt.Errorf("Denied: some words of this command are known only once it runs, so it could be one that the rule %s denies. "+
			"If it is not, write it out without variables, substitutions or a script piped to a shell.", decision.Detail)
	case decision.By == policy.ByHook:
		return errors.New("Denied by a hook of the user's: " + decision.Detail)
	case decision.By == policy.ByNobody && len(judgement.Remembered) > 0:
		return fmt.Errorf("Denied: a command could destroy files that undo cannot save, and nobody is there to accept that. "+
			"Other commands would be denied too. Do what you can with the file tools, and tell the user that they can accept it ahead with these rules: %s",
			strings.Join(ruleTexts(judgement.Remembered), ", "))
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
		LastMessage: view(c.log, func(s *state) time.Time { return s.lastMessage }),
		Output:      func(text string) { c.log.announce(&event.Output{Call: call, Text: text}) },
		Notice:      c.Notify,
	}
}
