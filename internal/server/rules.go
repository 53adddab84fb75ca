package server

import (
	"context"
	"slices"

	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/server/api"
	"ambit/internal/store"
)

func describeRule(stored store.Rule) api.Rule {
	rule := policy.DecodeRule(stored.Encoded)
	return api.Rule{ID: stored.ID, Workspace: stored.Workspace, Rule: rule.String(), Executable: rule.Program.Executable}
}

func (s *Server) listRules(ctx context.Context, in *api.RuleFilter) (api.Page[api.Rule], error) {
	rules, err := s.App.Store.Rules(ctx, listedFolder(in.Workspace))
	return paged(rules, err, in.Paging, describeRule)
}

func (s *Server) findRule(ctx context.Context, is func(store.Rule) bool) (store.Rule, error) {
	rules, err := s.App.Store.Rules(ctx, "")
	if i := slices.IndexFunc(rules, is); i >= 0 {
		return rules[i], nil
	} else if err == nil {
		err = api.Fail(api.NotFound, msg.New("api.no_rule", "there is no such rule"))
	}
	return store.Rule{}, err
}

func (s *Server) addRule(ctx context.Context, in *api.WorkspaceBody[api.NewRule]) (none api.Rule, _ error) {
	dir, err := s.trustedFolder(ctx, in.Workspace)
	if err != nil {
		return none, err
	}
	rule, err := s.App.ParseRule(dir, in.Body.Rule)
	if err != nil {
		return none, withCode(api.InvalidRule, err)
	}
	if err := s.App.Store.AddRule(ctx, dir, rule.Encode(), rule.String()); err != nil {
		return none, err
	}
	stored, err := s.findRule(ctx, func(r store.Rule) bool { return r.Workspace == dir && r.Encoded == rule.Encode() })
	return describeRule(stored), err
}

func (s *Server) removeRule(ctx context.Context, in *api.OneRule) (api.None, error) {
	stored, err := s.findRule(ctx, func(r store.Rule) bool { return r.ID == in.ID })
	if err == nil {
		err = s.App.Store.RemoveRule(ctx, stored, describeRule(stored).Rule)
	}
	return api.None{}, err
}
