package provider

import (
	"net/url"
	"strings"
)

// OffersSearch reports whether the endpoint is known to take llm.Request.WebSearch. Many
// servers speak these protocols without it, so that goes by the host.
func (e Endpoint) OffersSearch() bool {
	parsed, err := url.Parse(e.BaseURL)
	if err != nil || e.ChatGPTPlan {
		return false
	}
	switch host := parsed.Hostname(); e.Protocol {
	case Responses:
		return host == "api.openai.com" || strings.HasSuffix(host, ".api.openai.com")
	case Anthropic:
		return host == "api.anthropic.com"
	case Gemini:
		return host == "generativelanguage.googleapis.com" || e.onVertex()
	case Chat:
		return host == "openrouter.ai" || strings.HasSuffix(host, ".openrouter.ai")
	default:
		return false
	}
}
