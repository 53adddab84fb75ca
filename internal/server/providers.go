package server

import (
	"context"

	"ambit/internal/catalog"
	"ambit/internal/endpoint"
	"ambit/internal/llm"
	"ambit/internal/provider"
	"ambit/internal/server/api"
	"ambit/internal/store"
)

func (s *Server) describeProviders(ctx context.Context) func(store.Provider) api.Provider {
	chosen, _ := s.App.Providers.DefaultName(ctx) // having none is no failure here
	return func(p store.Provider) api.Provider {
		saved := s.App.Providers.SavedCredentials(ctx, p)
		return api.Provider{
			Name: p.Name, Protocol: provider.Protocol(p.Protocol), BaseURL: p.BaseURL, Model: p.Model, ContextWindow: p.ContextWindow,
			HasKey: p.HasKey, KeyVariable: s.App.Providers.KeyVariable(p.BaseURL), Default: p.Name == chosen,
			HasKeyCommand: saved.KeyCommand, SignIn: s.App.Providers.SignInFor(p), SignedIn: saved.SignedIn, Headers: saved.Headers,
		}
	}
}

func (s *Server) listProviders(ctx context.Context, in *api.Paging) (api.Page[api.Provider], error) {
	saved, err := s.App.Store.Providers(ctx)
	return paged(saved, err, *in, s.describeProviders(ctx))
}

// draft never yields a key command. That runs outside the sandbox, so only the terminal can set one.
func (s *Server) draft(ctx context.Context, name string, in api.ProviderDraft) (p store.Provider, given endpoint.Credentials, err error) {
	given.RemoveKey = in.RemoveKey
	if given.Key, err = endpoint.CleanKey(in.Key); err != nil {
		return p, given, err
	}
	if given.Header, err = endpoint.ParseHeaders(in.Headers); err != nil {
		return p, given, err
	}
	place := provider.Location{provider.Resource: in.Resource, provider.Region: in.Region, provider.Project: in.Project}
	if in.BaseURL, err = s.App.Providers.CloudURL(name, in.BaseURL, place); err != nil {
		return p, given, err
	}
	p, err = s.App.Providers.WithDefaults(ctx, store.Provider{Name: name, Protocol: string(in.Protocol), BaseURL: in.BaseURL, Model: in.Model, ContextWindow: in.ContextWindow})
	p.HasKey = p.HasKey && !in.RemoveKey
	return p, given, err
}

func (s *Server) saveProvider(ctx context.Context, in *api.ProviderChange) (api.Provider, error) {
	p, given, err := s.draft(ctx, in.Name, in.Body)
	if err == nil {
		err = s.App.Providers.Save(ctx, p, given)
	}
	if err == nil {
		p, err = s.App.Providers.Find(ctx, p.Name, "")
	}
	return s.describeProviders(ctx)(p), err
}

func (s *Server) removeProvider(ctx context.Context, in *api.OneProvider) (api.None, error) {
	_, err := s.App.Providers.Remove(ctx, in.Name) // a warning is in the audit trail too
	return api.None{}, badChoice(api.NotFound, err)
}

func describeModel(model llm.ModelInfo) api.Model {
	return api.Model{
		ID: model.ID, ContextWindow: model.ContextWindow, MaxOutput: model.MaxOutput, Efforts: model.Efforts, Images: model.Images,
		Price: (*api.ModelPrice)(model.Price), Source: model.Source, Parameters: model.Parameters, NoTools: model.NoTools, Server: model.Server,
	}
}

func (s *Server) testProvider(ctx context.Context, in *api.ProviderTest) (api.Page[api.Model], error) {
	var models []llm.ModelInfo
	p, given, err := s.draft(ctx, in.Name, in.Body)
	if err == nil {
		models, err = s.App.Providers.WithCredentials(p, given).Models(ctx, p)
	}
	suggested := catalog.Default(p.BaseURL)
	return paged(s.App.Providers.FactsOfListed(ctx, p, models), err, in.Paging, func(facts endpoint.Facts) api.Model {
		model := describeModel(facts.ModelInfo)
		model.Suggested = model.ID == suggested
		return model
	})
}

func (s *Server) listModels(ctx context.Context, in *api.ProviderPage) (api.Page[api.Model], error) {
	return s.testProvider(ctx, &api.ProviderTest{ProviderPage: *in})
}

func (s *Server) listPresets(_ context.Context, in *api.Paging) (api.Page[api.Preset], error) {
	return paged(s.App.Providers.Presets(), nil, *in, func(p provider.Preset) api.Preset {
		preset := api.Preset{
			Name: p.Name, Protocol: p.Protocol, BaseURL: p.BaseURL, SignIn: p.SignIn,
			NeedsKey: p.NeedsKey(), NeedsKeyCommand: p.NeedsKey() && len(p.KeyVariables) == 0, KeyVariable: s.App.Providers.PresetKeyVariable(p),
		}
		if p.BaseURL == "" {
			preset.Needs = each(p.Cloud.Required, func(need provider.RequiredSetting) provider.Setting { return need.Setting })
		}
		return preset
	})
}

func (s *Server) discoverServers(ctx context.Context, in *api.Paging) (api.Page[api.LocalServer], error) {
	return paged(s.App.Providers.Discover(ctx), nil, *in, func(found endpoint.Local) api.LocalServer {
		return api.LocalServer{Name: found.Name, Protocol: found.Protocol, BaseURL: found.BaseURL, Models: each(found.Models, describeModel)}
	})
}

func (s *Server) listPrices(ctx context.Context, in *api.Paging) (api.Page[api.Price], error) {
	prices, err := s.App.Store.Prices(ctx)
	return paged(prices, err, *in, func(p store.Price) api.Price { return api.Price(p) })
}

func (s *Server) savePrice(ctx context.Context, in *api.Body[api.Price]) (api.Price, error) {
	return in.Body, s.App.Store.SavePrice(ctx, store.Price(in.Body))
}

func (s *Server) removePrice(ctx context.Context, in *api.OnePrice) (api.None, error) {
	return api.None{}, missing("price", s.App.Store.RemovePrice(ctx, in.Provider, in.Model))
}
