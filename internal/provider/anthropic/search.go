package anthropic

import (
	"encoding/json"

	"ambit/internal/llm"
	"ambit/internal/provider/wire"
)

// searchFee is Anthropic's list price of a search, in US dollars.
const searchFee = 0.01

func askToSearch(fields wire.Object) {
	fields["tools"] = []any{wire.Object{"type": "web_search_20250305", "name": "web_search", "max_uses": wire.MaxSearches}}
}

type citation struct {
	URL, Title string
	Text       string `json:"cited_text"`
}

// noteResults takes the content of a search's result, which is a list of pages or an error.
func (d *decoder) noteResults(content json.RawMessage) error {
	var pages []struct{ URL, Title string }
	if json.Unmarshal(content, &pages) == nil {
		for _, page := range pages {
			d.reply.AddSource(llm.WebSource{URL: page.URL, Title: page.Title})
		}
		d.found = d.found || len(pages) > 0
		return nil
	}
	var failure struct {
		Code string `json:"error_code"`
	}
	if err := wire.Unmarshal(content, &failure); err != nil || d.found {
		return err
	}
	return &wire.Failure{Message: "the search failed: " + failure.Code}
}
