package session

import (
	"context"
	"slices"

	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/tool"
)

const (
	searchPrompt = "Search the web once for the user's query. Report briefly what the results say, and cite them. Add nothing from memory."
	searchOutput = 4000
)

// usable leaves out a tool that needs the provider's search, if this run's has none.
func (r *run) usable(tools []*tool.Tool) []*tool.Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(t *tool.Tool) bool { return t.NeedsProviderSearch && !r.setup.ProviderSearches })
}

// SearchWeb has the run's provider search for a tool that is running. The request holds the query and
// nothing of the conversation. It spends the run's budget, and is logged as a subagent's step is.
func (c *Conversation) SearchWeb(ctx context.Context, in tool.Invocation, query string) (llm.Reply, error) {
	r := c.current
	model, err := r.setup.OpenModel(ctx, "")
	if err != nil {
		return llm.Reply{}, err
	}
	reply, err := r.budget.Meter(model.Driver, model.Price).Stream(ctx, llm.Request{
		System: searchPrompt, Messages: []*llm.Message{{Role: llm.User, Parts: []llm.Part{llm.Text(query)}}},
		WebSearch: true, Effort: llm.EffortLow, MaxOutputTokens: searchOutput,
	}, nil)
	if reply.Charge != (llm.Charge{}) {
		spent := &event.Reply{Message: &llm.Message{Role: llm.Assistant, Parts: []llm.Part{llm.Text("")}}, Usage: reply.Usage, Charge: reply.Charge}
		c.log.record(&event.Delegated{Call: in.Call, Agent: "web_search", Provider: model.Choice.Provider, Model: model.Choice.Model, Reply: spent})
	}
	return reply, err
}
