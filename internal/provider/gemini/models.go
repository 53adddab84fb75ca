package gemini

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"ambit/internal/llm"
	"ambit/internal/provider/wire"
)

// Models lists an endpoint's models that can hold a conversation.
func Models(ctx context.Context, config wire.Config) ([]llm.ModelInfo, error) {
	client := newClient(config)
	return wire.Paged(func(token string) (models []llm.ModelInfo, next string, err error) {
		var page struct {
			NextPageToken string
			Models        []struct {
				Name                              string
				InputTokenLimit, OutputTokenLimit int
				Methods                           []string `json:"supportedGenerationMethods"`
			}
		}
		query := url.Values{"pageSize": {"1000"}}
		if token != "" {
			query.Set("pageToken", token)
		}
		err = client.Get(ctx, config.BaseURL+"/models?"+query.Encode(), &page)
		for _, entry := range page.Models {
			if len(entry.Methods) == 0 || slices.Contains(entry.Methods, "generateContent") {
				id := strings.TrimPrefix(entry.Name, "models/")
				models = append(models, llm.ModelInfo{ID: id, ContextWindow: entry.InputTokenLimit, MaxOutput: entry.OutputTokenLimit})
			}
		}
		return models, page.NextPageToken, err
	})
}
