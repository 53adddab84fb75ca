package chat

import (
	"ambit/internal/llm"
	"ambit/internal/provider/wire"
)

// searchFee is no less than OpenRouter's list price of a search, in US dollars.
const searchFee = 0.01

// askToSearch declares OpenRouter's own tool. It names the engine, since a model's native one may also open an address in the query.
func askToSearch(fields wire.Object) {
	parameters := wire.Object{"engine": "exa", "max_results": 8, "max_uses": wire.MaxSearches}
	fields["tools"] = []any{wire.Object{"type": "openrouter:web_search", "parameters": parameters}}
}

type annotation struct {
	Citation struct{ URL, Title, Content string } `json:"url_citation"`
}

type serverToolUse struct {
	Searches int `json:"web_search_requests"`
}

func (d *decoder) noteSources(annotations []annotation) {
	for _, each := range annotations {
		d.reply.AddSource(llm.WebSource{URL: each.Citation.URL, Title: each.Citation.Title, Excerpt: each.Citation.Content})
	}
}
