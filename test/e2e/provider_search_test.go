package e2e

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"ambit/internal/modeltest"
)

func webSearch(query string) turn { return calls(call("web_search", args{"query": query})) }

// searchesWithProvider tells Ambit that the fake model service has its vendor's search.
func (u *user) searchesWithProvider() {
	u.ambit("web", "search", "provider", "--base-url", u.model.URL(u.protocol)).want(0)
}

func TestTheProviderSearchesInARequestOfItsOwn(t *testing.T) {
	for protocol, fee := range map[string]float64{"responses": 0.01, "chat": 0.01, "anthropic": 0.01, "gemini": 0.014} {
		t.Run(protocol, func(t *testing.T) {
			found := turn{Text: "It is 1.2, see https://made-up.example/", Sources: []modeltest.Source{{URL: "https://tides.example/new", Title: "Tides", Excerpt: "1.2 is out"}}}
			u := newUser(t, nil, webSearch("tides release"), found, say("1.2"))
			u.protocol = protocol
			u.searchesWithProvider()
			u.ambit("price", "set", protocol, modeltest.Model, "--input", "0", "--output", "0").want(0)
			events := u.run("--trust", "--json", "A private question").want(0).stdout
			asked := u.model.Requests()[1]
			if !asked.WebSearch || len(asked.Tools) > 0 || !slices.Equal(asked.UserTexts, []string{"tides release"}) || strings.Contains(string(asked.Body), u.dir) {
				t.Errorf("searched with %s", asked.Body)
			}
			u.results("1. Tides\nhttps://tides.example/new")
			result := gjson.Get(events, `..#(type=="tool_finished").data.result`)
			cost := gjson.Get(events, `..#(type=="run_finished").data.charge.cost`).Float()
			if !result.Get("outside").Bool() || result.Get("links").Raw != `["https://tides.example/new"]` || math.Abs(cost-fee) > 1e-9 {
				t.Errorf("cost %v, with %s", cost, result.Raw)
			}
		})
	}
}

func TestAProviderSearchSpendsTheBudget(t *testing.T) {
	u := newUser(t, nil, webSearch("tides"), turn{Text: "From memory", Sources: []modeltest.Source{}})
	u.searchesWithProvider()
	u.ambit("price", "set", u.protocol, modeltest.Model, "--input", "0", "--output", "0").want(0)
	u.run("--max-cost", "0.005", "Look it up").want(3, "used up")
	u.model.Add(webSearch("again"), turn{Status: http.StatusBadRequest, Error: "web search is not enabled"}, say("Sorry"))
	u.run("--resume", "last", "Go on").want(0)
	u.results("No results", "not enabled")
}

func TestWhoSearches(t *testing.T) {
	u := newUser(t, nil, say("a"), say("b"), say("c"), webSearch("tides"), say("d"))
	offered := func() bool {
		u.run("hello").want(0)
		return slices.Contains(u.lastRequest().Tools, "web_search")
	}
	unknown := offered()
	u.searchesWithProvider()
	known := offered()
	u.ambit("web", "search", "none").want(0)
	if none := offered(); unknown || !known || none {
		t.Errorf("offered on an unknown server %v, on a known one %v, after none %v", unknown, known, none)
	}
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"results":[{"title":"From the service","url":"https://tides.example/"}]}`)
	}))
	defer service.Close()
	u.searchesWithProvider()
	u.ambit("web", "search", "searxng", "--base-url", service.URL).want(0)
	u.run("hello").want(0)
	u.results("From the service")
}
