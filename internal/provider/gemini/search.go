package gemini

import (
	"strings"

	"ambit/internal/llm"
	"ambit/internal/provider/wire"
)

// Google's list prices in US dollars: for a query, and with Gemini 2 for a request, however many queries it makes.
const (
	queryFee   = 0.014
	requestFee = 0.035
)

func askToSearch(fields wire.Object) {
	fields["tools"] = []any{wire.Object{"googleSearch": wire.Object{}}}
}

type grounding struct {
	Queries []string `json:"webSearchQueries"`
	Chunks  []struct {
		Web struct{ URI, Title string }
	} `json:"groundingChunks"`
}

// noteSearch takes an event's sources, and returns the fees so far.
func (d dialect) noteSearch(reply *wire.Reply, g grounding) float64 {
	for _, chunk := range g.Chunks {
		reply.AddSource(llm.WebSource{URL: chunk.Web.URI, Title: chunk.Web.Title})
	}
	if len(g.Queries) > 0 && strings.HasPrefix(d.model, "gemini-2") {
		return requestFee
	}
	return queryFee * float64(len(g.Queries))
}
