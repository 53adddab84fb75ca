package chat

import (
	"cmp"
	"context"
	"strings"

	"ambit/internal/llm"
	"ambit/internal/provider/wire"
)

// Models lists the models of an endpoint of either OpenAI protocol.
func Models(ctx context.Context, config wire.Config) ([]llm.ModelInfo, error) {
	var list struct {
		Data []struct {
			ID            string
			Owner         string `json:"owned_by"`
			ContextLength int    `json:"context_length"`
			ContextWindow int    `json:"context_window"`
			MaxContext    int    `json:"max_context_length"`
			MaxModelLen   int    `json:"max_model_len"`
			TopProvider   struct {
				MaxOutput int `json:"max_completion_tokens"`
			} `json:"top_provider"`
		}
	}
	client := wire.NewBearerClient(config)
	if err := client.Get(ctx, config.BaseURL+"/models", &list); err != nil {
		return nil, err
	}
	models := make([]llm.ModelInfo, len(list.Data))
	owners := map[string]bool{}
	for i, entry := range list.Data {
		window := cmp.Or(entry.ContextLength, entry.ContextWindow, entry.MaxContext, entry.MaxModelLen)
		models[i] = llm.ModelInfo{ID: entry.ID, ContextWindow: window, MaxOutput: entry.TopProvider.MaxOutput}
		owners[entry.Owner] = true
	}
	// Local servers tell elsewhere the size that they run with, which is often
	// far below the model's own. If they do not, it stays unknown.
	root := strings.TrimSuffix(config.BaseURL, "/v1")
	switch {
	case owners["llamacpp"]:
		addLlamaSize(ctx, client, root, models)
	case owners["library"] || strings.HasSuffix(root, ":11434"):
		addOllamaSizes(ctx, client, root, models)
	}
	return models, nil
}

func addLlamaSize(ctx context.Context, client *wire.Client, root string, models []llm.ModelInfo) {
	var props struct {
		Settings struct {
			Size int `json:"n_ctx"`
		} `json:"default_generation_settings"`
	}
	if client.Get(ctx, root+"/props", &props) != nil {
		return
	}
	for i := range models {
		models[i].ContextWindow = cmp.Or(props.Settings.Size, models[i].ContextWindow)
	}
}

func addOllamaSizes(ctx context.Context, client *wire.Client, root string, models []llm.ModelInfo) {
	var loaded struct {
		Models []struct {
			Name string
			Size int `json:"context_length"`
		}
	}
	if client.Get(ctx, root+"/api/ps", &loaded) != nil {
		return
	}
	for _, running := range loaded.Models {
		for i := range models {
			if models[i].ID == running.Name {
				models[i].ContextWindow = running.Size
			}
		}
	}
}
