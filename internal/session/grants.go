package session

import (
	"context"
	"slices"

	"ambit/internal/policy"
)

// Grants returns the sandbox grants that the conversation's commands have now, given the workspace's saved ones.
func (c *Conversation) Grants(ctx context.Context, saved []string) ([]string, error) {
	r := c.current
	if r == nil {
		return saved, nil
	}
	rules, reset, err := r.setup.Controls.Rules(ctx)
	rules = slices.Concat(rules, view(c.log, func(s *state) []policy.Rule { return s.rulesAfter(reset) }))
	var restrictions policy.Restrictions
	if current := r.restrictions.Load(); current != nil {
		restrictions = *current
	}
	return restrictions.Grants(saved, rules), err
}

// saveRule puts a grant with the workspace's other grants, where the user looks for it.
func (c *Conversation) saveRule(ctx context.Context, rule policy.Rule) error {
	if rule.Kind == policy.KindGrant {
		return c.config.Store.AddGrant(ctx, c.config.Record.Workspace, rule.Pattern)
	}
	return c.config.Store.AddRule(ctx, c.config.Record.Workspace, rule.Encode(), rule.String())
}

// OnlyReads reports whether the latest run is in a mode that changes nothing.
func (c *Conversation) OnlyReads() bool {
	if c.current == nil {
		return false
	}
	mode, _ := c.current.modes()
	return mode != policy.ModeAct
}
