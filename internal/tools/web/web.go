// Package web holds the tools web_fetch and web_search.
//
// Each call declares what would leave and where to; whether it may is for the
// caller to judge. So that this judgement cannot be bypassed, a redirect to
// another host is reported rather than followed. A Result that holds anything
// from a server is marked Outside and lists the links that it offers, and an
// error holds nothing from a server other than the model's provider.
package web

import (
	"fmt"
	"net/http"
	"strings"

	"ambit/internal/document"
	"ambit/internal/egress"
	"ambit/internal/redact"
	"ambit/internal/tool"
)

// Config sets up the tools of one conversation.
type Config struct {
	HTTP      *egress.Client
	Masker    *redact.Masker
	Documents document.Reader
	// Search is nil if the user has set up no search service.
	Search *Search
	// Provider, if set, searches where there is no Search.
	Provider Provider
	// Sites, if set, says which URLs may be on a private address.
	Sites Sites
}

// Sites knows what the user has typed and allowed. Its URLs are in the form that egress.NormalURL gives.
type Sites interface {
	// TypedOrigin says whether the user typed a URL with this one's scheme, host and port. No other may be private.
	TypedOrigin(url string) bool
	// MayBePrivate says whether the fetch that has just been allowed may reach a private address.
	MayBePrivate(url string) bool
}

// New returns web_fetch, and web_search if config.Search or config.Provider is set.
func New(config Config) []*tool.Tool {
	spec := tool.Spec{Connection: tool.ConnectionWeb, Consent: tool.OncePerConversation}
	spec.Name = "web_fetch"
	spec.Description = "Read a URL as Markdown, without JavaScript. Use links exactly as given."
	tools := []*tool.Tool{tool.New(spec, (&fetcher{Config: config}).prepare)}
	if config.Search != nil || config.Provider != nil {
		spec.Name = "web_search"
		spec.Description = "Search the web."
		search := tool.New(spec, searcher{config}.prepare)
		search.NeedsProviderSearch = config.Search == nil
		tools = append(tools, search)
	}
	return tools
}

// status describes a status code without the phrase that the server chose.
func status(code int) string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", code, http.StatusText(code)))
}

// oneLine masks text, then shortens it to one line of about limit bytes.
func (c Config) oneLine(text string, limit int) string {
	line, rest := SplitAtBreak(strings.Join(strings.Fields(c.Masker.Mask(text)), " "), limit)
	if rest != "" {
		line += "…"
	}
	return line
}
