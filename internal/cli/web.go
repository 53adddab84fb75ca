package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"ambit/internal/endpoint"
	"ambit/internal/store"
	"ambit/internal/tools/web"
)

const searchSecret = endpoint.SearchSecret

func (a *app) webCommand() *cobra.Command {
	var baseURL string
	turn := func(word string) *cobra.Command {
		return a.command(word, "Switch the web tools "+word, cobra.NoArgs, func(ctx context.Context, _ []string) error {
			if err := a.store.SetWeb(ctx, word == "on"); err != nil {
				return err
			}
			return a.showWeb(ctx)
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

func (a *app) chooseSearch(ctx context.Context, name, baseURL string) error {
	key := func() (string, error) { return a.readKey(ctx, "API key for "+name+":") }
	if err := a.SetSearch(ctx, name, baseURL, key); err != nil {
		return err
	}
	return a.showWeb(ctx)
}

// SetSearch implements server.Machine.
func (a *app) SetSearch(ctx context.Context, name, baseURL string, key func() (string, error)) error {
	var search store.Search
	services := web.Services()
	if i := slices.IndexFunc(services, func(service web.Service) bool { return service.Name == name }); i >= 0 {
		search = store.Search{Service: name, BaseURL: cmp.Or(baseURL, services[i].BaseURL), HasKey: services[i].NeedsKey}
	} else if name != "none" {
		return usageError("there is no search service %q; use searxng, brave, tavily or none", name)
	}
	return a.providers.SetSearch(ctx, search, key)
}
