package automation

import (
	"context"
	"slices"
	"strings"

	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/store"
	"ambit/internal/tool"
)

// Grants are rules in their stored form, which is bound to an executable or to a server's definition.

func ruleText(encoded string) string { return policy.DecodeRule(encoded).String() }

func ruleTexts(grants []string) (texts []string) {
	for _, encoded := range grants {
		texts = append(texts, ruleText(encoded))
	}
	return texts
}

// findGrant returns the place of the grant that reads as text, or -1.
func findGrant(grants []string, text string) int {
	return slices.IndexFunc(grants, func(encoded string) bool { return ruleText(encoded) == text })
}

// withGrants adds grants, each in place of any that reads the same.
func withGrants(grants []string, more ...string) []string {
	for _, encoded := range more {
		if i := findGrant(grants, ruleText(encoded)); i >= 0 {
			grants[i] = encoded
		} else {
			grants = append(grants, encoded)
		}
	}
	return grants
}

// parseGrants reads a draft's grants. Those that the automation has already stay bound as they are.
func (s *Service) parseGrants(d Draft, old record) (grants []string, _ error) {
	for _, text := range d.Grants {
		if i := findGrant(old.Grants, text); i >= 0 && d.Workspace == old.Workspace {
			grants = withGrants(grants, old.Grants[i])
			continue
		}
		rule, err := s.App.ParseRule(d.Workspace, text)
		if err != nil {
			return nil, Invalid{err}
		}
		if d.Workspace == "" && rule.NeedsWorkspace() {
			return nil, invalid(msg.New("automation.grant_needs_workspace", "the grant {rule} needs a workspace", rule))
		}
		if err := s.checkPostGrant(rule); err != nil {
			return nil, err
		}
		grants = withGrants(grants, rule.Encode())
	}
	return grants, nil
}

// allowed returns the rules of an attempt. What the user has allowed in a trial holds for the rest of it.
func allowed(a record, run store.AutomationRun) (rules []policy.Rule) {
	grants := a.Grants
	if run.Work.Attended {
		grants = slices.Concat(grants, run.Work.Proposed)
	}
	for _, encoded := range grants {
		rules = append(rules, policy.DecodeRule(encoded))
	}
	return rules
}

// grantsFor returns the grants that a question offers in words. There are none for what no rule can allow.
// One for writing a file is for any change to that file: what this run creates, the next finds there, or finds gone.
func grantsFor(question *event.Question) (grants []string) {
	for _, rule := range judgeStrictly(question).Rules {
		if !slices.Contains(question.Rules, rule.String()) {
			continue
		}
		if op := tool.Op(rule.Kind); op == tool.Create || op == tool.Modify {
			rule.Kind = policy.KindEdit
		}
		grants = withGrants(grants, rule.Encode())
	}
	return grants
}

// rememberedGrants are those that any yes to a question gives.
func rememberedGrants(question *event.Question) (grants []string) {
	for _, rule := range judgeStrictly(question).Remembered {
		if slices.Contains(question.Remembered, rule.String()) {
			grants = append(grants, rule.Encode())
		}
	}
	return grants
}

// judgeStrictly finds all the rules that a question's action could need.
func judgeStrictly(question *event.Question) policy.Judgement {
	return policy.Judge(tool.AlwaysAsk, question.Effects, policy.State{Mode: policy.ModeAct, Approval: policy.ApproveAsk, Exposure: policy.NewExposure()})
}

// propose notes what it would take for a trial's action to run unasked.
func propose(run *store.AutomationRun, question *event.Question) {
	grants := grantsFor(question)
	run.Work.Proposed = withGrants(run.Work.Proposed, grants...)
	run.Proposed = ruleTexts(run.Work.Proposed)
	if subject := policy.Subject(question.Effects); len(grants)+len(question.Remembered) == 0 && !slices.Contains(run.Ungrantable, subject) {
		run.Ungrantable = append(run.Ungrantable, subject)
	}
}

// Accept gives an automation those of the grants that a trial proposed, or with none named all of them.
func (s *Service) Accept(ctx context.Context, runID string, texts []string) (Automation, error) {
	run, err := s.Store.UpdateRun(ctx, runID, func(run *store.AutomationRun, a *store.StoredAutomation) error {
		if len(texts) == 0 {
			texts = run.Proposed
		}
		if len(texts) == 0 {
			return invalid(msg.New("automation.no_proposal", "that run proposed no grants"))
		} else if decodeRecord(*a).Workspace != run.Workspace {
			return invalid(msg.New("automation.trial_elsewhere", "that trial was made in another folder; make a new one"))
		}
		for _, text := range texts {
			i := findGrant(run.Work.Proposed, text)
			if i < 0 {
				return invalid(msg.New("automation.not_proposed", "that run did not propose {grant}", text))
			}
			a.Grants = withGrants(a.Grants, run.Work.Proposed[i])
		}
		return nil
	})
	return s.changed(ctx, run.Automation, err, "was granted "+strings.Join(texts, ", "))
}

// Revoke takes grants back, from an automation's next action on. Unlike Update, it asks nothing of the rest.
func (s *Service) Revoke(ctx context.Context, id string, texts []string) (Automation, error) {
	return s.changed(ctx, id, s.Store.UpdateAutomation(ctx, id, func(a *store.StoredAutomation) error {
		for _, text := range texts {
			i := findGrant(a.Grants, strings.TrimSpace(text))
			if i < 0 {
				return invalid(msg.New("automation.no_such_grant", "it has no grant {grant}, only [{grants}]", text, ruleTexts(a.Grants)))
			}
			a.Grants = slices.Delete(a.Grants, i, i+1)
		}
		return nil
	}), "lost the grants "+strings.Join(texts, ", "))
}
