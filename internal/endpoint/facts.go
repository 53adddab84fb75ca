package endpoint

import (
	"cmp"
	"context"
	"slices"
	"time"

	"ambit/internal/catalog"
	"ambit/internal/egress"
	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/provider"
	"ambit/internal/store"
)

// Facts is what is known of a model: the user's figures, over the provider's listing, over the table.
type Facts struct {
	llm.ModelInfo
	// HigherRateAbove is the prompt size above which the model's rates rise, or zero.
	HigherRateAbove int
}

// WorkingWindow is the size within which a conversation is kept: short of a dearer tier, unless the user set the window.
func (f Facts) WorkingWindow() int {
	if f.Source == llm.FromUser || f.HigherRateAbove == 0 {
		return f.ContextWindow
	}
	return min(cmp.Or(f.ContextWindow, f.HigherRateAbove), f.HigherRateAbove)
}

// sources holds what completes the facts of one provider's models.
type sources struct {
	provider store.Provider
	table    catalog.Catalog
	prices   []store.Price
}

func (r Registry) sources(ctx context.Context, p store.Provider) sources {
	prices, _ := r.Store.Prices(ctx) // a database that cannot be read fails the caller's next step
	return sources{p, catalog.Open(r.CatalogFile), prices}
}

// complete adds the table's facts and the user's to what a listing or a model's file gave.
func (s sources) complete(listed llm.ModelInfo) Facts {
	var entry catalog.Entry
	if runsHere := provider.Protocol(s.provider.Protocol).OnDevice() || listed.Server != "" && listed.Server != otherServer; !runsHere {
		entry = s.table.Lookup(s.provider.BaseURL, listed.ID)
	}
	if s.provider.Name == string(provider.ChatGPT) { // a plan is paid by the month, although it has the API's address
		entry.Price = nil
	}
	facts := Facts{ModelInfo: listed, HigherRateAbove: cmp.Or(listed.Price.HigherRateAbove(), entry.HigherRateAbove)}
	facts.Source = llm.FromListing
	if listed.ContextWindow <= 0 {
		facts.ContextWindow, facts.Source = entry.ContextWindow, entry.Source
	}
	if listed.Efforts == nil {
		facts.Efforts, facts.ThinkingBudget = entry.Efforts, entry.ThinkingBudget
	}
	facts.MaxOutput = cmp.Or(listed.MaxOutput, entry.MaxOutput)
	facts.Images = cmp.Or(listed.Images, entry.Images)
	facts.Price = cmp.Or(s.ownPrice(listed.ID), listed.Price, entry.Price)
	if listed.ID == s.provider.Model {
		facts.setWindow(s.provider.ContextWindow)
	}
	return facts
}

func (s sources) ownPrice(model string) *llm.Price {
	i := slices.IndexFunc(s.prices, func(p store.Price) bool { return p.Provider == s.provider.Name && p.Model == model })
	if i < 0 {
		return nil
	}
	return &llm.Price{Rates: s.prices[i].Rates(), Source: llm.FromUser}
}

// setWindow takes the user's size, if they gave one.
func (f *Facts) setWindow(tokens int) {
	if tokens > 0 {
		f.ContextWindow, f.Source = tokens, llm.FromUser
	}
}

// Facts returns what is known of a chosen model. It makes no request.
func (r Registry) Facts(ctx context.Context, choice event.ModelChoice) Facts {
	p, err := r.Find(ctx, choice.Provider, choice.BaseURL)
	if err != nil { // the provider has been removed, and its models' past use can still be priced
		p = store.Provider{Name: choice.Provider, BaseURL: choice.BaseURL}
	}
	var listed llm.ModelInfo
	model := cmp.Or(choice.Model, p.Model, catalog.Default(p.BaseURL))
	if runtime := provider.Protocol(p.Protocol); runtime.OnDevice() {
		listed, _ = r.Device.Describe(runtime, model) // opening it will say what is wrong
	} else {
		listed, _ = r.Store.Model(ctx, p.BaseURL, model) // a run can do without
	}
	listed.ID = model
	facts := r.sources(ctx, p).complete(listed)
	facts.setWindow(choice.ContextWindow)
	facts.MaxOutput = cmp.Or(choice.MaxOutput, facts.MaxOutput)
	return facts
}

// FactsOfListed returns the facts of the models that a provider has listed.
func (r Registry) FactsOfListed(ctx context.Context, p store.Provider, listed []llm.ModelInfo) []Facts {
	known := r.sources(ctx, p)
	all := make([]Facts, len(listed))
	for i, model := range listed {
		all[i] = known.complete(model)
	}
	return all
}

// RefreshCatalog gets a new table of models from source, and returns how many it has.
func (r Registry) RefreshCatalog(ctx context.Context, source string) (count int, err error) {
	if source, _, err = provider.CheckURL(source); err != nil {
		return 0, BadChoice(msg.New("endpoint.table_source", "a source of models is an https URL without a query, such as {source}", catalog.Source))
	}
	auditErr := r.audited(func(client *egress.Client) {
		count, err = catalog.Refresh(ctx, client.For("model table"), source, r.CatalogFile, time.Now())
	})
	if err != nil {
		return 0, msg.New("endpoint.table_unchanged", "the table of models is unchanged, since {source} cannot be used: {cause}", source, err)
	}
	return count, auditErr
}
