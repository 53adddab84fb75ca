package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"ambit/internal/egress"
	"ambit/internal/msg"
	"ambit/internal/redact"
	"ambit/internal/tool"
)

const (
	maxHits       = 8
	maxQueryRunes = 400
	maxHitURL     = 2 << 10
)

// Search is the user's search service.
type Search struct {
	// Service is the Name of one of Services.
	Service string
	// BaseURL is empty for the service's default.
	BaseURL string
	// Key is called for each search, once it has been allowed, if the service needs one.
	Key func(ctx context.Context) (string, error)
}

// endpoint returns the service with the user's base URL in normal form, and its host.
func (s *Search) endpoint() (service Service, host string, err error) {
	services := Services()
	at := slices.IndexFunc(services, func(known Service) bool { return known.Name == s.Service })
	if at < 0 {
		return Service{}, "", fmt.Errorf("there is no search service %q. Ask the user to choose one with `ambit web search`", s.Service)
	}
	service = services[at]
	base, host, err := egress.NormalURL(cmp.Or(s.BaseURL, service.BaseURL))
	if err != nil {
		return Service{}, "", fmt.Errorf("%s has no usable base URL (%w). Ask the user to run `ambit web search %[1]s --base-url URL`", s.Service, err)
	}
	// People paste the address of the search page itself.
	base, _, _ = strings.Cut(base, "?")
	scheme, _, _ := strings.Cut(base, "://")
	origin := scheme + "://" + host
	path := strings.TrimRight(strings.TrimPrefix(base, origin), "/")
	service.BaseURL = origin + strings.TrimSuffix(strings.TrimSuffix(path, "/web/search"), "/search")
	return service, host, nil
}

type searchInput struct {
	Query string `json:"query"`
}

type searcher struct {
	Config
}

func (s searcher) prepare(_ context.Context, in searchInput) (*tool.Action, error) {
	query := strings.Join(strings.Fields(in.Query), " ")
	switch {
	case query == "":
		return nil, errors.New("the query is empty. Give a few words to search for")
	case utf8.RuneCountInString(query) > maxQueryRunes:
		return nil, fmt.Errorf("the query is over the limit of %d characters. Use fewer words", maxQueryRunes)
	case redact.HasPlaceholder(query):
		return nil, errors.New("the query holds a placeholder for a hidden secret. Search without it")
	}
	route := s.withService
	if s.Search == nil {
		route = s.withProvider
	}
	host, run, err := route(query)
	if err != nil {
		return nil, err
	}
	title := msg.New("title.web_search", "Search the web for {query}", query)
	return &tool.Action{Title: title.Text, TitleMsg: title, Effects: tool.Effects{Send: &tool.Send{Host: host, Content: query, OwnService: true}}, Run: run}, nil
}

func (s searcher) withService(query string) (host string, _ searchRun, _ error) {
	service, host, err := s.Search.endpoint()
	return host, func(ctx context.Context, _ tool.Invocation) (tool.Result, error) {
		hits, err := s.search(ctx, service, query)
		if err != nil {
			return tool.Result{}, cmp.Or(ctx.Err(), fmt.Errorf("searching with %s at %s failed: %w", service.Name, host, err))
		}
		return s.result(hits), nil
	}, err
}

func (s searcher) key(ctx context.Context, service Service) (key string, err error) {
	if !service.NeedsKey {
		return "", nil
	}
	if s.Search.Key != nil {
		if key, err = s.Search.Key(ctx); err != nil {
			return "", fmt.Errorf("its key could not be read, which the user must fix: %w", err)
		}
	}
	if key = strings.TrimSpace(key); key == "" {
		return "", fmt.Errorf("it has no key. Ask the user to save one with `ambit web search %s`", service.Name)
	}
	s.Masker.Add(key)
	return key, nil
}

func (s searcher) search(ctx context.Context, service Service, query string) ([]hit, error) {
	key, err := s.key(ctx, service)
	if err != nil {
		return nil, err
	}
	request, err := service.request(ctx, service.BaseURL, key, query)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	// Guarded, because a query can make SearXNG redirect to another site and take the query along.
	response, err := s.HTTP.Guarded("web_search", egress.Guard{TypedURL: service.BaseURL}).Do(request)
	if err != nil {
		return nil, unreachable(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s. %s", status(response.StatusCode), service.advice(response.StatusCode))
	}
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, unreachable(err)
	}
	var got reply
	if json.Unmarshal(body, &got) != nil || got.Results == nil && got.Type != "search" {
		return nil, fmt.Errorf("the reply is not a list of results. %s", service.advice(http.StatusNotFound))
	}
	if len(got.Results) == 0 && len(got.Unresponsive) > 0 {
		return nil, fmt.Errorf("it found nothing, and %d of its engines did not answer. Try other words, or again later", len(got.Unresponsive))
	}
	return append(got.Results, got.Web.Results...), nil
}

func unreachable(err error) error {
	return fmt.Errorf("%w. Try again; if that fails too, ask the user to check the service and its base URL", egress.FailureReason(err))
}

// result offers only the hits' own URLs as links: a title or a snippet may echo the query.
func (s searcher) result(hits []hit) tool.Result {
	result := tool.Result{Outside: true}
	var entries []string
	for _, found := range hits {
		links := offered([]string{s.Masker.Mask(found.URL)})
		if len(links) == 0 || len(links[0]) > maxHitURL || slices.Contains(result.Links, links[0]) {
			continue
		}
		result.Links = append(result.Links, links[0])
		title := s.oneLine(html.UnescapeString(found.Title), 200)
		snippet := s.oneLine(cmp.Or(found.Content, html.UnescapeString(found.Description)), 600)
		entries = append(entries, strings.TrimSpace(fmt.Sprintf("%d. %s\n%s\n%s", len(entries)+1, title, links[0], snippet)))
		if len(entries) == maxHits {
			break
		}
	}
	result.Text = cmp.Or(strings.Join(entries, "\n\n"), "No results. Try other or fewer words.")
	result = result.WithSummary(msg.New("summary.found", "{count} found", len(entries)))
	return result
}
