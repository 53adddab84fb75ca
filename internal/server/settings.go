package server

import (
	"cmp"
	"context"
	"strings"

	"ambit/internal/endpoint"
	"ambit/internal/server/api"
	"ambit/internal/store"
)

// followSystem is the API's word for a theme or a language that is stored as empty.
const followSystem = "system"

func (s *Server) getSettings(ctx context.Context, _ *api.None) (api.Settings, error) {
	stored, err := s.App.Store.Settings(ctx)
	settings := api.Settings{
		Theme: cmp.Or(stored.Theme, followSystem), Language: cmp.Or(stored.Language, followSystem),
		Notifications: stored.Notifications, Web: !stored.WebOff, ProviderSearch: !stored.ProviderSearchOff,
	}
	settings.DefaultProvider, _ = s.App.Providers.DefaultName(ctx) // having none is no failure here
	if stored.Search.Service != "" {
		settings.Search = new(api.SearchService(stored.Search))
	}
	if stored.Relay != "" {
		settings.Relay = &api.Relay{URL: stored.Relay}
	}
	return settings, err
}

func (s *Server) updateSettings(ctx context.Context, in *api.Body[api.SettingsPatch]) (none api.Settings, _ error) {
	patch := in.Body
	if patch.DefaultProvider != nil {
		if err := s.App.Providers.SetDefault(ctx, *patch.DefaultProvider); err != nil {
			return none, err
		}
	}
	if patch.Web != nil {
		if err := s.App.Store.SetWeb(ctx, *patch.Web); err != nil {
			return none, err
		}
	}
	err := s.App.Store.UpdateSettings(ctx, func(stored *store.Settings) {
		stored.Theme = strings.TrimPrefix(*cmp.Or(patch.Theme, &stored.Theme), followSystem)
		stored.Language = strings.TrimPrefix(*cmp.Or(patch.Language, &stored.Language), followSystem)
		stored.ProviderSearchOff = !*cmp.Or(patch.ProviderSearch, new(!stored.ProviderSearchOff))
		stored.Notifications = *cmp.Or(patch.Notifications, &stored.Notifications)
	})
	if err != nil {
		return none, err
	}
	return s.getSettings(ctx, nil)
}

func (s *Server) setSearchService(ctx context.Context, in *api.Body[api.SearchDraft]) (api.Settings, error) {
	key := func() (string, error) { return endpoint.CleanKey(in.Body.Key) }
	if err := s.App.SetSearch(ctx, in.Body.Service, in.Body.BaseURL, key); err != nil {
		return api.Settings{}, badChoice(api.InvalidSearchService, err)
	}
	return s.getSettings(ctx, nil)
}

func (s *Server) removeSearchService(ctx context.Context, _ *api.None) (api.None, error) {
	return api.None{}, s.App.Providers.SetSearch(ctx, store.Search{}, nil)
}

func (s *Server) setRelay(ctx context.Context, in *api.Body[api.RelayDraft]) (api.Settings, error) {
	if _, err := s.App.UseRelay(ctx, in.Body.URL, in.Body.Token); err != nil {
		return api.Settings{}, badChoice(api.InvalidRelay, err)
	}
	return s.getSettings(ctx, nil)
}

func (s *Server) removeRelay(ctx context.Context, _ *api.None) (api.None, error) {
	return api.None{}, s.App.Providers.SetRelay(ctx, "", "")
}
