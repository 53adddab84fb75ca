package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"ambit/internal/event"
	"ambit/internal/provider"
	"ambit/internal/store"
	"ambit/internal/tools/web"
)

// searchSecret names the search service's key in the vault.
const searchSecret = "web/search"

func (a *app) webCommand() *cobra.Command {
	var baseURL string
	turn := func(word string) *cobra.Command {
		return a.command(word, "Switch the web tools "+word, cobra.NoArgs, func(ctx context.Context, _ []string) error {
			return a.changeWeb(ctx, "web switched "+word, func(s *store.Settings) { s.WebOff = word == "off" })
		})
	}
	search := a.command("search searxng|brave|tavily|none", "Choose the search service; a key is asked for or piped in", cobra.ExactArgs(1),
		func(ctx context.Context, args []string) error { return a.chooseSearch(ctx, args[0], baseURL) })
	search.Flags().StringVar(&baseURL, "base-url", "", "the service's `URL`; SearXNG needs one")
	command := a.command("web", "Show or change the web connection", cobra.NoArgs, func(ctx context.Context, _ []string) error { return a.showWeb(ctx) })
	command.AddCommand(turn("on"), turn("off"), search)
	return command
}

func (a *app) showWeb(ctx context.Context) error {
	settings, err := a.store.Settings(ctx)
	switch search := settings.Search; {
	case err != nil:
	case settings.WebOff:
		a.out.Line("The web is off: the model can neither fetch nor search.")
	case search.Service == "":
		a.out.Line("The web is on, for fetching pages. `ambit web search SERVICE` adds searching.")
	default:
		a.out.Line("The web is on, and searches go to " + search.Service + " at " + search.BaseURL)
	}
	return err
}

func (a *app) changeWeb(ctx context.Context, what string, change func(*store.Settings)) error {
	if err := a.store.UpdateSettings(ctx, change); err != nil {
		return err
	}
	a.note(ctx, &event.Configured{Change: what})
	return a.showWeb(ctx)
}

func (a *app) chooseSearch(ctx context.Context, name, baseURL string) error {
	var (
		search store.Search
		err    error
	)
	if name != "none" {
		search, err = a.setUpSearch(ctx, name, baseURL)
	}
	if err == nil && !search.HasKey {
		err = a.vault.Delete(ctx, searchSecret)
	}
	if err != nil {
		return err
	}
	return a.changeWeb(ctx, "search service set to "+name, func(s *store.Settings) { s.Search = search })
}

func (a *app) setUpSearch(ctx context.Context, name, baseURL string) (store.Search, error) {
	services := web.Services()
	i := slices.IndexFunc(services, func(service web.Service) bool { return service.Name == name })
	if i < 0 {
		return store.Search{}, usageError("there is no search service %q; use searxng, brave, tavily or none", name)
	}
	search := store.Search{Service: name, BaseURL: cmp.Or(baseURL, services[i].BaseURL), HasKey: services[i].NeedsKey}
	if search.BaseURL == "" {
		return search, usageError("%s needs --base-url, the address of your instance", name)
	}
	var err error
	if search.BaseURL, _, err = provider.CheckURL(search.BaseURL); err != nil {
		return search, exitError{exitUsage, err}
	}
	if !search.HasKey {
		return search, nil
	}
	key, err := a.readKey(ctx, "API key for "+name+":")
	if err != nil || key == "" {
		return search, cmp.Or(err, usageError("%s needs a key: type it at the prompt or pipe it in", name))
	}
	return search, a.vault.Set(ctx, searchSecret, search.BaseURL, key)
}
