package wire

import (
	"cmp"
	"slices"

	"ambit/internal/llm"
)

const (
	// MaxSearches is how often a provider may search for one request, since each has a fee.
	MaxSearches = 2
	maxSources  = 100
)

// AddSource notes a page that the provider's search found.
func (r *Reply) AddSource(source llm.WebSource) { r.found = withSource(r.found, source) }

// Cite notes a page that the reply relies on. Those come before the others.
func (r *Reply) Cite(source llm.WebSource) { r.cited = withSource(r.cited, source) }

func (r *Reply) sources() []llm.WebSource {
	all := r.cited
	for _, source := range r.found {
		all = withSource(all, source)
	}
	return all
}

func withSource(all []llm.WebSource, source llm.WebSource) []llm.WebSource {
	if i := slices.IndexFunc(all, func(known llm.WebSource) bool { return known.URL == source.URL }); i >= 0 {
		all[i].Title, all[i].Excerpt = cmp.Or(all[i].Title, source.Title), cmp.Or(all[i].Excerpt, source.Excerpt)
	} else if source.URL != "" && len(all) < maxSources {
		all = append(all, source)
	}
	return all
}
