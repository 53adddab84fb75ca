package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"
)

func (cl *commandLine) webCommand() *cobra.Command {
	var baseURL string
	turn := func(word string) *cobra.Command {
		return cl.command(word, "Turn the web tools "+word, cobra.NoArgs, func(ctx context.Context, _ []string) error {
			if err := cl.Store.SetWeb(ctx, word == "on"); err != nil {
				return err
			}
			return cl.showWeb(ctx)
		})
	}
	search := cl.command("search provider|searxng|brave|tavily|none", "Choose the search service; type or pipe in its key if it needs one", cobra.ExactArgs(1),
		func(ctx context.Context, args []string) error { return cl.chooseSearch(ctx, args[0], baseURL) })
	search.Flags().StringVar(&baseURL, "base-url", "", "the service's `URL`; SearXNG needs one, and so does a gateway that passes on its provider's search")
	command := cl.command("web", "Turn web access on or off, and set up search", cobra.NoArgs, func(ctx context.Context, _ []string) error { return cl.showWeb(ctx) })
	command.AddCommand(turn("on"), turn("off"), search)
	return command
}

func (cl *commandLine) showWeb(ctx context.Context) error {
	settings, err := cl.Store.Settings(ctx)
	switch search := settings.Search; {
	case err != nil:
	case settings.WebOff:
		cl.out.Line("The web is off: the model can neither fetch nor search.")
	case search.Service == "" && settings.ProviderSearchOff:
		cl.out.Line("The web is on, for fetching pages. `ambit web search SERVICE` adds searching.")
	case search.Service == "":
		cl.out.Line("The web is on. Searches go to the model's provider if that is " + cmp.Or(settings.SearchGateway, "OpenAI, Anthropic, Gemini or OpenRouter") +
			". `ambit web search SERVICE` chooses a search service.")
	default:
		cl.out.Line("The web is on, and searches go to " + search.Service + " at " + search.BaseURL)
	}
	return err
}

func (cl *commandLine) chooseSearch(ctx context.Context, name, baseURL string) error {
	if settings, _ := cl.Store.Settings(ctx); settings.Search.HasKey { // saving reports a failure
		if err := cl.confirmLoss(ctx, "This deletes the key that you saved for "+settings.Search.Service+"."); err != nil {
			return err
		}
	}
	key := func() (string, error) { return cl.readKey(ctx, "API key for "+name+":") }
	if err := cl.SetSearch(ctx, name, baseURL, key); err != nil {
		return err
	}
	return cl.showWeb(ctx)
}
