package app

import (
	"cmp"
	"context"
	"slices"

	"ambit/internal/connect"
	"ambit/internal/connect/relayapi"
	"ambit/internal/egress"
	"ambit/internal/endpoint"
	"ambit/internal/msg"
	"ambit/internal/provider"
	"ambit/internal/store"
	"ambit/internal/tools/web"
)

// SetSearch chooses a search service, or "none". key is called if the service needs one.
func (a *App) SetSearch(ctx context.Context, name, baseURL string, key func() (string, error)) error {
	var search store.Search
	services := web.Services()
	if i := slices.IndexFunc(services, func(service web.Service) bool { return service.Name == name }); i >= 0 {
		search = store.Search{Service: name, BaseURL: cmp.Or(baseURL, services[i].BaseURL), HasKey: services[i].NeedsKey}
	} else if name == "provider" || name == "none" {
		return a.setProviderSearch(ctx, name == "provider", baseURL)
	} else {
		return endpoint.BadChoice(msg.New("app.unknown_search", "there is no search service {name:q}; use provider, searxng, brave, tavily or none", name))
	}
	return a.Providers.SetSearch(ctx, search, key)
}

// setProviderSearch removes any search service, and lets the model's provider search or not.
func (a *App) setProviderSearch(ctx context.Context, on bool, gateway string) (err error) {
	if gateway != "" {
		if gateway, _, err = provider.CheckURL(gateway); err != nil {
			return endpoint.BadChoice(msg.Of(err))
		}
	}
	if err := a.Providers.SetSearch(ctx, store.Search{}, nil); err != nil {
		return err
	}
	return a.Store.UpdateSettings(ctx, func(s *store.Settings) { s.ProviderSearchOff, s.SearchGateway = !on, gateway })
}

// UseRelay saves a relay once it has answered. Without a token, this process's or the saved one is tried.
func (a *App) UseRelay(ctx context.Context, address, token string) (offer relayapi.Offer, _ error) {
	origin, err := endpoint.RelayOrigin(address)
	if err != nil {
		return offer, err
	}
	if token, err = endpoint.CleanKey(token); err != nil {
		return offer, err
	}
	if offer, err = a.TryRelay(ctx, origin, token); err != nil {
		return offer, msg.New("endpoint.not_saved", "nothing was saved: {cause}", err)
	}
	return offer, a.Providers.SetRelay(ctx, origin, token)
}

// TryRelay asks a relay what it offers. Without a token, this process's or the saved one is tried.
func (a *App) TryRelay(ctx context.Context, origin, token string) (none relayapi.Offer, err error) {
	if token == "" {
		if token, err = a.Providers.RelayToken(ctx, origin); err != nil {
			return none, err
		}
	}
	candidate := &egress.Relay{Origin: origin, Token: func(context.Context) (string, error) { return token, nil }}
	client := egress.New(egress.Config{Audit: a.auditRequest, Relay: func(context.Context) (*egress.Relay, error) { return candidate, nil }})
	defer client.Close()
	return relayapi.Client{URL: origin, HTTP: client.For("relay test")}.Check(ctx)
}

// relayInUse returns nil if there is none. If the settings cannot be read, requests say so.
func (a *App) relayInUse(ctx context.Context) connect.Relay {
	settings, err := a.Store.Settings(ctx)
	if err != nil || settings.Relay == "" {
		return nil
	}
	return relayapi.Client{URL: settings.Relay, HTTP: a.HTTP().For("relay")}
}

// publicHosts lists those of the connections, the model vendors and the search services.
func publicHosts() []string {
	hosts := relayapi.ServiceHosts(Services())
	add := func(address string, hosted bool) {
		if _, host, err := egress.NormalURL(address); hosted && err == nil {
			hosts = append(hosts, host)
		}
	}
	for _, preset := range provider.Presets() {
		add(preset.BaseURL, len(preset.KeyVariables) > 0)
	}
	for _, search := range web.Services() {
		add(search.BaseURL, search.NeedsKey)
	}
	return hosts
}
