package web

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
)

// Service is a kind of search service.
type Service struct {
	Name string
	// BaseURL is the default; empty if the user must give one.
	BaseURL  string
	NeedsKey bool

	request func(ctx context.Context, base, key, query string) (*http.Request, error)
}

// Services lists the kinds of search service.
func Services() []Service {
	return []Service{
		{"searxng", "", false, searxngRequest},
		{"brave", "https://api.search.brave.com/res/v1", true, braveRequest},
		{"tavily", "https://api.tavily.com", true, tavilyRequest},
	}
}

func searxngRequest(ctx context.Context, base, _, query string) (*http.Request, error) {
	parameters := url.Values{"q": {query}, "format": {"json"}}
	return http.NewRequestWithContext(ctx, http.MethodGet, base+"/search?"+parameters.Encode(), nil)
}

func braveRequest(ctx context.Context, base, key, query string) (*http.Request, error) {
	parameters := url.Values{"q": {query}, "count": {strconv.Itoa(maxHits)}, "text_decorations": {"false"}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, base+"/web/search?"+parameters.Encode(), nil)
	if err == nil {
		request.Header.Set("X-Subscription-Token", key)
	}
	return request, err
}

func tavilyRequest(ctx context.Context, base, key, query string) (*http.Request, error) {
	body, _ := json.Marshal(map[string]any{"query": query, "max_results": maxHits}) // a string and a number always encode
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, base+"/search", bytes.NewReader(body))
	if err == nil {
		request.Header.Set("Authorization", "Bearer "+key)
		request.Header.Set("Content-Type", "application/json")
	}
	return request, err
}

// reply covers the replies of all the services.
type reply struct {
	// Results is SearXNG's and Tavily's.
	Results []hit `json:"results"`
	// Unresponsive lists the engines behind SearXNG that failed.
	Unresponsive []json.RawMessage `json:"unresponsive_engines"`
	// Type and Web are Brave's. It leaves Web out when it finds nothing.
	Type string `json:"type"`
	Web  struct {
		Results []hit `json:"results"`
	} `json:"web"`
}

// hit has its snippet in Content or, from Brave, in Description.
type hit struct {
	Title       string `json:"title"`
	URL         string `json:"url"`
	Content     string `json:"content"`
	Description string `json:"description"`
}

// Tavily's statuses for a plan's allowance and a spending limit being used up.
const (
	statusPlanLimit     = 432
	statusSpendingLimit = 433
)

// advice says what a status other than 200 means, and what to do about it.
func (s Service) advice(code int) string {
	setUp := "`ambit web search " + s.Name + "`"
	switch {
	case code == http.StatusForbidden && s.Name == "searxng":
		return "Its JSON format is probably off: ask the user to add json to search.formats in its settings.yml"
	case code == http.StatusTooManyRequests && s.Name == "searxng":
		return "Its limiter is turning Ambit away: ask the user to let this machine through, or to switch server.limiter off"
	case code == http.StatusTooManyRequests:
		return "The rate limit or the quota is reached: wait a little, and search one query at a time"
	case code == http.StatusPaymentRequired, code == statusPlanLimit, code == statusSpendingLimit:
		return "The account's allowance is used up: tell the user"
	case s.NeedsKey && (code == http.StatusUnauthorized || code == http.StatusForbidden):
		return "The key was refused: ask the user to save a new one with " + setUp
	case s.NeedsKey && code == http.StatusUnprocessableEntity:
		return "It refused the query or the key: try fewer words, or else ask the user to save a new key with " + setUp
	case code == http.StatusBadRequest:
		return "It refused the query: try plainer words"
	case code/100 == 3:
		return "It redirects to another site, which is not followed: leave out any word that begins with !, or else ask the user to check its base URL with " + setUp
	case code >= 500:
		return "It is having trouble: try again later"
	}
	return "Ask the user to check its base URL with " + setUp
}
