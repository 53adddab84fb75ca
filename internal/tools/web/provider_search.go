package web

import (
	"cmp"
	"context"
	"fmt"

	"ambit/internal/egress"
	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/tool"
	"ambit/internal/truncate"
)

const maxReport = 4 << 10

// Provider is the model provider of the run under way, which has a search of its own.
type Provider interface {
	Model() event.ModelChoice
	SearchWeb(ctx context.Context, in tool.Invocation, query string) (llm.Reply, error)
}

// searchRun is the Run of a search.
type searchRun = func(context.Context, tool.Invocation) (tool.Result, error)

// withProvider offers only the search's own sources as links, never an address that the provider's model wrote.
func (s searcher) withProvider(query string) (host string, _ searchRun, err error) {
	if _, host, err = egress.NormalURL(s.Provider.Model().BaseURL); err != nil {
		return "", nil, err
	}
	return host, func(ctx context.Context, in tool.Invocation) (tool.Result, error) {
		reply, err := s.Provider.SearchWeb(ctx, in, query)
		if err != nil {
			return tool.Result{}, cmp.Or(ctx.Err(), fmt.Errorf("searching with %s failed: %s. If it fails again, the user can set up a search service with `ambit web search`", host, s.oneLine(err.Error(), 400)))
		}
		var hits []hit
		for _, source := range reply.Sources {
			hits = append(hits, hit{URL: source.URL, Title: source.Title, Content: source.Excerpt})
		}
		result := s.result(hits)
		// Without a source, the report would be from the model's memory.
		if len(result.Links) > 0 && reply.Message != nil {
			result.Text = truncate.EndBytes(s.Masker.Mask(reply.Message.Text()), maxReport) + "\n\nSources, which web_fetch can read:\n\n" + result.Text
		}
		return result, nil
	}, nil
}
