package wire

import (
	"ambit/internal/llm"
	"ambit/internal/msg"
)

// Paged collects a list of models. The first page has an empty cursor, and the last an empty next.
func Paged(page func(cursor string) (models []llm.ModelInfo, next string, err error)) ([]llm.ModelInfo, error) {
	const maxPages = 50
	var all []llm.ModelInfo
	cursor := ""
	for range maxPages {
		models, next, err := page(cursor)
		if err != nil {
			return nil, err
		}
		if all, cursor = append(all, models...), next; cursor == "" {
			return all, nil
		}
	}
	return nil, msg.New("provider.too_many_pages", "the provider's list of models is over the limit of {limit} pages. Name a model with --model", maxPages)
}
