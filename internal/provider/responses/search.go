package responses

import (
	"encoding/json"

	"ambit/internal/llm"
	"ambit/internal/provider/wire"
)

// searchFee is OpenAI's list price of a search, in US dollars.
const searchFee = 0.01

// askToSearch keeps the search to OpenAI's own index. With live access it would
// also open an address in the query, which could carry data to any server.
func askToSearch(fields wire.Object) {
	fields["tools"] = []any{wire.Object{"type": "web_search", "external_web_access": false}}
	fields["tool_choice"], fields["max_tool_calls"] = "required", wire.MaxSearches
	included, _ := fields["include"].([]string)
	fields["include"] = append(included, "web_search_call.action.sources")
}

// noteSearch takes what a finished item says of a search: its sources, or a message's citations.
func (d *decoder) noteSearch(item outputItem) {
	if item.Type == "web_search_call" {
		d.searches++
		for _, source := range item.Action.Sources {
			d.reply.AddSource(llm.WebSource{URL: source.URL})
		}
	}
	if item.Type != "message" || d.searches == 0 {
		return
	}
	var parts []struct{ Annotations []struct{ URL, Title string } }
	_ = json.Unmarshal(item.Content, &parts) // Without a list there is no citation.
	for _, part := range parts {
		for _, cited := range part.Annotations {
			d.reply.Cite(llm.WebSource{URL: cited.URL, Title: cited.Title})
		}
	}
}
