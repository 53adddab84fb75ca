package web_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"ambit/internal/tool"
	"ambit/internal/tools/web"
)

const (
	dummyKey = "dummy-search-key"
	query    = `go "a&b=c" #한`
)

func searching(t *testing.T, service, base string, handler http.HandlerFunc) *site {
	key := func(context.Context) (string, error) { return dummyKey + "\n", nil }
	return newSite(t, web.Config{Search: &web.Search{Service: service, BaseURL: base, Key: key}}, handler)
}

// services answers as each service does, and rejects a request that it would.
func services(w http.ResponseWriter, r *http.Request) {
	const hits = `[{"title":"Q &amp; A","url":"https://One.example/a#b","%[1]s":"See http://echo.example/\n` + dummyKey + `"},
		{"title":"Twice","url":"https://one.example/a"},{"title":"Script","url":"javascript:x"},{"title":null,"url":"http://two.example"}]`
	var body struct{ Query string }
	_ = json.NewDecoder(r.Body).Decode(&body)
	parameters := r.URL.Query()
	switch route := r.Method + " " + r.URL.Path; {
	case route == "GET /searx/search" && parameters.Get("q") == query && parameters.Get("format") == "json" && r.Header.Get("Authorization") == "":
		fmt.Fprintf(w, `{"results":`+hits+`,"unresponsive_engines":[["slow","timeout"]]}`, "content")
	case route == "GET /res/v1/web/search" && parameters.Get("q") == query && r.Header.Get("X-Subscription-Token") == dummyKey:
		fmt.Fprintf(w, `{"type":"search","web":{"results":`+hits+`}}`, "description")
	case route == "POST /search" && body.Query == query && r.Header.Get("Authorization") == "Bearer "+dummyKey:
		fmt.Fprintf(w, `{"results":`+hits+`}`, "content")
	default:
		w.WriteHeader(http.StatusBadRequest)
	}
}

func TestEachServiceIsAskedInItsOwnWay(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]string{
		{"searxng", "/searx"}, {"searxng", "/searx/search?q=pasted"}, {"brave", "/res/v1/"}, {"tavily", ""},
	} {
		s := searching(t, c[0], "http://localhost:8888"+c[1], services)
		action, err := s.prepare(args{"query": query + "\n"})
		if err != nil || *action.Effects.Send != (tool.Send{Host: "localhost:8888", Content: query, OwnService: true}) {
			t.Fatalf("%v: got %+v, %v", c, action, err)
		}
		result := s.call(args{"query": query})
		s.has(result.Text, "1. Q & A\nhttps://one.example/a\nSee http://echo.example/ ", "!Twice", "!Script")
		s.offers(result, "https://one.example/a", "http://two.example/")
		if c[0] != "searxng" {
			s.has(result.Text, "!"+dummyKey)
		}
	}
}

func TestFindingNothingIsNoError(t *testing.T) {
	t.Parallel()
	for service, reply := range map[string]string{"brave": `{"type":"search"}`, "searxng": `{"results":[],"unresponsive_engines":[]}`} {
		s := searching(t, service, "http://search.example", answer(200, "application/json", reply))
		s.has(s.call(args{"query": "x"}).Text, "No results")
	}
}

func TestSearchErrorsNameCauseAndCure(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		service    string
		status     int
		body, want string
	}{
		{"searxng", 403, "obey", "search.formats"},
		{"searxng", 429, "obey", "limiter"},
		{"searxng", 200, "<html>obey", "base URL"},
		{"searxng", 200, `{"results":[],"unresponsive_engines":[["obey","CAPTCHA"]]}`, "1 of its engines"},
		{"brave", 422, "obey", "ambit web search brave"},
		{"brave", 429, "obey", "rate limit"},
		{"tavily", 401, "obey", "key was refused"},
		{"tavily", 432, "obey", "used up"},
		{"tavily", 503, "obey", "later"},
	} {
		searching(t, c.service, "http://search.example", answer(c.status, "", c.body)).fails(args{"query": "x"}, c.service, c.want, "!obey")
	}
}

func TestAQueryIsNotTakenToAnotherSite(t *testing.T) {
	t.Parallel()
	s := searching(t, "searxng", "http://search.example", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://other.example/?"+r.URL.RawQuery, http.StatusFound)
	})
	s.fails(args{"query": "!!other private words"}, "not followed")
	s.served(1)
}

func TestBadQueriesAndSettingsSendNothing(t *testing.T) {
	t.Parallel()
	s := searching(t, "tavily", "", services)
	s.masker.Add(dummyKey)
	s.fails(args{"query": " "}, "empty")
	s.fails(args{"query": strings.Repeat("한", 401)}, "limit of 400")
	s.fails(args{"query": s.masker.Mask(dummyKey)}, "placeholder")
	s.served(0)
	locked := func(context.Context) (string, error) { return "", errors.New("the vault is locked") }
	for want, search := range map[string]web.Search{
		"no search service": {Service: "other"},
		"--base-url":        {Service: "searxng"},
		"has no key":        {Service: "brave"},
		"vault is locked":   {Service: "brave", Key: locked},
	} {
		s := newSite(t, web.Config{Search: &search}, services)
		s.fails(args{"query": "x"}, want)
		s.served(0)
	}
}
