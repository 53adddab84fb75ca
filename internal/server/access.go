package server

import (
	"context"
	"os"

	"ambit/internal/proc/sandbox"
	"ambit/internal/server/api"
	"ambit/internal/server/guard"
)

func (s *Server) signIn(ctx context.Context, in *api.Body[api.SignIn]) (api.Session, error) {
	return s.Tokens.Redeem(ctx, in.Body.Code)
}

func (s *Server) signOut(ctx context.Context, _ *api.None) (api.None, error) {
	return api.None{}, s.Tokens.Revoke(ctx, guard.Token(ctx))
}

func (s *Server) createSignInLink(ctx context.Context, _ *api.None) (api.SignInLink, error) {
	link, err := s.Tokens.Link(ctx, s.Site.URL)
	return api.SignInLink{URL: link}, err
}

func (s *Server) getState(ctx context.Context, _ *api.None) (api.State, error) {
	state := api.State{Version: s.App.Version, Vault: s.describeVault(ctx), Home: s.App.UserHome()}
	if found, err := s.App.Providers.Find(ctx, "", ""); err == nil { // having none is no failure here
		state.DefaultProvider, state.DefaultModel, state.SetUp = found.Name, found.Model, found.Model != ""
	}
	var err error
	state.Seq, err = s.App.Store.LastSeq(ctx)
	return state, err
}

func (s *Server) listFindings(ctx context.Context, in *api.Paging) (api.Page[api.Finding], error) {
	dir, err := os.MkdirTemp("", "ambit-findings")
	if err != nil {
		return api.Page[api.Finding]{}, err
	}
	defer os.RemoveAll(dir)
	resolved, err := realFolder(dir)
	return paged(s.App.Findings(ctx, resolved), err, *in, func(f sandbox.Finding) api.Finding {
		return api.Finding{
			Name: f.Name.Error(), NameMsg: f.Name, OK: f.OK,
			Detail: f.Detail.Error(), DetailMsg: f.Detail, Fix: f.Fix.Error(), FixMsg: f.Fix,
		}
	})
}
