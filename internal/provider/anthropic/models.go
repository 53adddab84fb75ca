package anthropic

import (
	"context"
	"net/url"

	"ambit/internal/llm"
	"ambit/internal/provider/wire"
)

// Models lists an endpoint's models.
func Models(ctx context.Context, config wire.Config) ([]llm.ModelInfo, error) {
	client := newClient(config)
	return wire.Paged(func(after string) (models []llm.ModelInfo, next string, err error) {
		var page struct {
			More bool   `json:"has_more"`
			Last string `json:"last_id"`
			Data []struct {
				ID     string
				Input  int `json:"max_input_tokens"`
				Output int `json:"max_tokens"`
			}
		}
		query := url.Values{"limit": {"1000"}}
		if after != "" {
			query.Set("after_id", after)
		}
		err = client.Get(ctx, config.BaseURL+"/models?"+query.Encode(), &page)
		for _, entry := range page.Data {
			models = append(models, llm.ModelInfo{ID: entry.ID, ContextWindow: entry.Input, MaxOutput: entry.Output})
		}
		if page.More {
			next = page.Last
		}
		return models, next, err
	})
}
