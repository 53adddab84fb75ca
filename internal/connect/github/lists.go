package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
)

const (
	// shortPage is how many items a result lists, and maxResults how far GitHub lets a search be paged.
	shortPage  = 20
	maxResults = 1000
)

type searchInput struct {
	Query string `json:"query" jsonschema:"words and GitHub's qualifiers, such as: crash is:open label:bug"`
	Kind  string `json:"kind,omitempty" jsonschema:"issues (default), pull_requests, code or repositories"`
	Repo  string `json:"repo,omitempty" jsonschema:"owner/repo"`
	Page  int    `json:"page,omitempty"`
}

func (in searchInput) Title() string { return fmt.Sprintf("Search GitHub for %q", in.Query) }

func search(ctx context.Context, c *connect.Client, in searchInput) (string, error) {
	query := strings.TrimSpace(in.Query)
	if in.Repo != "" {
		within, err := parseRef(c, in.Repo)
		if err != nil {
			return "", err
		}
		query = strings.TrimSpace(query + " repo:" + within.repo)
	}
	if query == "" {
		return "", errors.New("the query is empty")
	} else if in.Page > maxResults/shortPage {
		return "", fmt.Errorf("GitHub gives only the first %d results, which is %d pages. Narrow the query", maxResults, maxResults/shortPage)
	}
	route, limit, describe := "issues", "search", headline
	switch strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(in.Kind)) {
	case "", "issues", "issue":
		query = ofKind(query, "is:issue")
	case "pullrequests", "pullrequest", "pulls", "prs", "pr":
		query = ofKind(query, "is:pull-request")
	case "code":
		route, limit, describe = "code", "code search", codeHit
	case "repositories", "repository", "repos":
		route, describe = "repositories", repositoryHit
	default:
		return "", errors.New("kind must be issues, pull_requests, code or repositories")
	}
	request := get(c, "/search/"+route, url.Values{"q": {query}})
	if request.Limit = limit; route == "code" {
		request.Header.Set("Accept", "application/vnd.github.text-match+json")
	}
	found, err := list(ctx, c, request, shortPage, in.Page)
	if err != nil {
		return "", err
	}
	text := found.text(found.Get("items"), "Nothing was found.", describe)
	if total := found.Get("total_count").Int(); total > 0 {
		text = fmt.Sprintf("%d found.\n%s", total, text)
	}
	if found.Get("incomplete_results").Bool() {
		text += "[GitHub ran out of time, so some may be missing: narrow the query]\n"
	}
	return text, nil
}

// ofKind adds a qualifier for issues or pull requests unless the query has one, since some tokens need it.
func ofKind(query, qualifier string) string {
	if regexp.MustCompile(`(?i)(^|[\s(])(is|type):(issue|pr|pull-request)\b`).MatchString(query) {
		return query
	}
	return query + " " + qualifier
}

func codeHit(hit gjson.Result) string {
	var text strings.Builder
	text.WriteString(joined(field(hit, "repository.full_name"), field(hit, "path"), field(hit, "html_url")) + "\n")
	for _, fragment := range hit.Get("text_matches.#.fragment").Array() {
		text.WriteString(quoted(fragment))
	}
	return text.String()
}

func repositoryHit(repo gjson.Result) string {
	return fmt.Sprintf("%s [%s] %s\n  %s\n", field(repo, "full_name"), visibility(repo), field(repo, "description"),
		joined(field(repo, "language"), "stars "+field(repo, "stargazers_count"), "pushed "+field(repo, "pushed_at"), field(repo, "html_url")))
}

type issuesInput struct {
	Repo     string   `json:"repo,omitempty" jsonschema:"owner/repo"`
	State    string   `json:"state,omitempty" jsonschema:"open (default), closed or all"`
	Labels   []string `json:"labels,omitempty"`
	Assignee string   `json:"assignee,omitempty" jsonschema:"a login, @me or none; needs repo"`
	Page     int      `json:"page,omitempty"`
}

func (in issuesInput) Title() string {
	return "List GitHub issues: " + cmp.Or(in.Repo, "assigned to you")
}

func listIssues(ctx context.Context, c *connect.Client, in issuesInput) (string, error) {
	state := cmp.Or(strings.ToLower(strings.TrimSpace(in.State)), "open")
	if !slices.Contains([]string{"open", "closed", "all"}, state) {
		return "", errors.New("state must be open, closed or all")
	}
	path, query := "/issues", url.Values{"state": {state}, "sort": {"updated"}, "labels": {strings.Join(tidied(in.Labels), ",")}}
	if assignee := login(c, in.Assignee); strings.TrimSpace(in.Repo) != "" {
		within, err := parseRef(c, in.Repo)
		if err != nil {
			return "", err
		}
		path = "/repos/" + within.repo + path
		query.Set("assignee", assignee)
	} else if assignee != "" && !strings.EqualFold(assignee, login(c, "@me")) {
		return "", errors.New("assignee needs repo. Across repositories, use github_search with assignee:LOGIN")
	}
	found, err := list(ctx, c, get(c, path, query), shortPage, in.Page)
	if err != nil {
		return "", err
	}
	return found.text(found.Result, "There are no such issues or pull requests.", headline), nil
}

// login takes a name as it is written in a mention. @me is the user.
func login(c *connect.Client, name string) string {
	if name = strings.TrimPrefix(strings.TrimSpace(name), "@"); strings.EqualFold(name, "me") {
		name, _, _ = strings.Cut(c.Account.Name, "@")
	}
	return name
}

// tidied drops stray spaces, empty names and repeats.
func tidied(names []string) (kept []string) {
	for _, name := range names {
		name = strings.TrimSpace(name)
		if name != "" && !slices.ContainsFunc(kept, func(other string) bool { return strings.EqualFold(name, other) }) {
			kept = append(kept, name)
		}
	}
	return kept
}

type notificationsInput struct {
	All  bool `json:"all,omitempty" jsonschema:"also those that were read"`
	Page int  `json:"page,omitempty"`
}

func (notificationsInput) Title() string { return "List GitHub notifications" }

func notifications(ctx context.Context, c *connect.Client, in notificationsInput) (string, error) {
	found, err := list(ctx, c, get(c, "/notifications", url.Values{"all": {strconv.FormatBool(in.All)}}), shortPage, in.Page)
	if err != nil {
		return "", err
	}
	return found.text(found.Result, "There are no notifications.", func(thread gjson.Result) string {
		name, link, state := field(thread, "repository.full_name"), field(thread, "repository.html_url"), "read"
		if item, err := parseItem(c, thread.Get("subject.url").String()); err == nil {
			// A pull request's page is reached by this address too.
			name, link = item.String(), fmt.Sprintf("%s/issues/%d", link, item.number)
		}
		if thread.Get("unread").Bool() {
			state = "unread"
		}
		return fmt.Sprintf("%s [%s] %s\n  %s\n", name, field(thread, "subject.type"), field(thread, "subject.title"),
			joined(state, "reason "+field(thread, "reason"), field(thread, "updated_at"), link))
	}), nil
}
