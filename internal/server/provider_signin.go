package server

import (
	"context"
	"errors"

	"ambit/internal/endpoint"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/server/api"
)

func (s *Server) beginProviderSignIn(ctx context.Context, in *api.ProviderChange) (api.ProviderSignIn, error) {
	p, given, err := s.draft(ctx, in.Name, in.Body)
	if err != nil {
		return api.ProviderSignIn{}, err
	}
	signIn, err := s.App.Providers.SignIn(ctx, p, given)
	if err != nil {
		return api.ProviderSignIn{}, err
	}
	if earlier, ok := s.signIns.Swap(in.Name, signIn); ok {
		earlier.(*endpoint.SignIn).Cancel()
	}
	go func(ctx context.Context) {
		if signIn.Wait(ctx) == nil {
			s.App.Announce(event.TopicProviders)
		}
	}(context.WithoutCancel(ctx))
	return api.ProviderSignIn{URL: signIn.URL}, nil
}

func (s *Server) finishProviderSignIn(ctx context.Context, in *api.ProviderSignInEnd) (api.Provider, error) {
	begun, _ := s.signIns.Load(in.Name)
	signIn, ok := begun.(*endpoint.SignIn)
	if !ok {
		return api.Provider{}, api.Fail(api.WrongState, msg.New("api.no_sign_in", "no sign-in to {name} is under way; begin one again", in.Name))
	}
	if in.Body.URL != "" {
		if err := signIn.Paste(in.Body.URL); err != nil {
			return api.Provider{}, api.Fail(api.InvalidRequest, err)
		}
	}
	if err := signIn.Wait(ctx); errors.As(err, new(endpoint.SignInError)) {
		return api.Provider{}, api.Fail(api.ProviderFailed, err)
	} else if err != nil {
		return api.Provider{}, err
	}
	p, err := s.App.Providers.Find(ctx, in.Name, "")
	return s.describeProviders(ctx)(p), err
}

func (s *Server) cancelProviderSignIn(_ context.Context, in *api.OneProvider) (api.None, error) {
	if begun, ok := s.signIns.LoadAndDelete(in.Name); ok {
		begun.(*endpoint.SignIn).Cancel()
	}
	return api.None{}, nil
}
