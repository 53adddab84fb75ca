package history

import (
	"regexp"
	"strings"

	"ambit/internal/store"
	"ambit/internal/truncate"
)

// A snippet has this many bytes before its first match, and this many in all.
const (
	snippetLead  = 60
	snippetBytes = 280
)

// Snippets returns a function that cuts the part around a query's words out of
// a message. It gives one line in pieces, of which every second is a match.
func Snippets(query string) func(text string) []string {
	terms := store.QueryTerms(query)
	for i, term := range terms {
		terms[i] = regexp.QuoteMeta(strings.ToValidUTF8(term, ""))
	}
	words := regexp.MustCompile("(?i)" + strings.Join(terms, "|"))
	return func(text string) []string {
		start := 0
		if first := words.FindStringIndex(text); first != nil {
			start = truncate.Boundary(text, first[0]-snippetLead)
		}
		end := truncate.Boundary(text, start+snippetBytes)
		line := strings.Join(strings.Fields(text[start:end]), " ")
		if start > 0 {
			line = "…" + line
		}
		if end < len(text) {
			line += "…"
		}
		var pieces []string
		at := 0
		for _, match := range words.FindAllStringIndex(line, -1) {
			pieces, at = append(pieces, line[at:match[0]], line[match[0]:match[1]]), match[1]
		}
		return append(pieces, line[at:])
	}
}
