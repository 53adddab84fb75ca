package github

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
)

func assignedTrigger() connect.Trigger {
	return connect.Trigger{
		Name: "github_assigned", Poll: assigned,
		Title: connect.Localized{En: "A GitHub issue is assigned to me", Ko: "GitHub 이슈가 나에게 할당될 때"},
		Query: connect.Field{
			Name: "repo", Optional: true, Label: connect.Localized{En: "Repository", Ko: "저장소"},
			Hint: connect.Localized{En: "As owner/repo. Leave it empty for all.", Ko: "owner/repo 형식입니다. 비워 두면 모든 저장소가 대상입니다."},
		},
	}
}

// assigned lists the user's issues that changed, and then asks each one's events whether the change was the assignment.
func assigned(ctx context.Context, c *connect.Client, repo string, since time.Time) ([]connect.Item, error) {
	since = since.Truncate(time.Second) // as GitHub's times are
	route, query := "/issues", url.Values{"state": {"open"}, "sort": {"updated"}, "since": {since.UTC().Format(time.RFC3339)}}
	if strings.TrimSpace(repo) != "" {
		within, err := parseRef(c, repo)
		if err != nil {
			return nil, err
		}
		route = "/repos/" + within.repo + route
		query.Set("assignee", login(c, "@me"))
	}
	issues, _, err := all(ctx, c, get(c, route, query), "@this")
	if err != nil {
		return nil, err
	}
	var items []connect.Item
	for _, issue := range slices.DeleteFunc(issues, isPull) {
		event, err := assignment(ctx, c, refOf(issue), since)
		if connect.HasStatus(err, http.StatusNotFound, http.StatusGone) {
			continue // it was deleted meanwhile
		} else if err != nil {
			return nil, err
		}
		if !event.Exists() {
			continue
		}
		text := "Assigned to the user by " + cmp.Or(field(event, "assigner.login"), "ghost") + ":\n" + headline(issue) + quoted(issue.Get("body"))
		items = append(items, connect.Item{
			Key: event.Get("id").String(), Time: event.Get("created_at").Time(),
			Load: func(context.Context) (string, error) { return text, nil },
		})
	}
	return items, nil
}

// assignment returns the latest event, at or after since, that assigned an issue to the user.
// Events come oldest first, so a long list is read from its end.
func assignment(ctx context.Context, c *connect.Client, item ref, since time.Time) (none gjson.Result, _ error) {
	request := get(c, item.path("issues")+"/events", nil)
	first, err := list(ctx, c, request, fullPage, 1)
	if err != nil {
		return none, err
	}
	for page := max(first.last, 1); page > 0; page-- {
		events := first
		if page > 1 {
			if events, err = list(ctx, c, request, fullPage, page); err != nil {
				return none, err
			}
		}
		for _, event := range slices.Backward(events.Array()) {
			if event.Get("created_at").Time().Before(since) {
				return none, nil
			} else if event.Get("event").String() == "assigned" && event.Get("assignee.id").String() == path.Base(c.Account.ID) {
				return event, nil
			}
		}
	}
	return none, nil
}
