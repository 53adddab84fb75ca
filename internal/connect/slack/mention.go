package slack

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
)

const (
	// mentionPages bounds a poll whose matches are mostly no mentions by others.
	mentionPages  = 5
	mentionLength = 12_000
)

func mentionTrigger() connect.Trigger {
	return connect.Trigger{
		Name: "slack_mention", Title: connect.Localized{En: "Somebody mentions you in Slack", Ko: "Slack에서 누군가 나를 멘션할 때"},
		Query: connect.Field{
			Name: "query", Optional: true, Label: connect.Localized{En: "Only if it matches", Ko: "검색 조건"},
			Hint: connect.Localized{En: "As in Slack's search, such as in:#support or from:@handle.", Ko: "Slack 검색과 같습니다. 예: in:#support, from:@handle"},
		},
		Poll: mentions,
	}
}

// mentions leaves out the user's own messages, so that an automation's reply cannot start it again.
func mentions(ctx context.Context, c *connect.Client, narrowing string, since time.Time) (items []connect.Item, _ error) {
	me, err := whoami(ctx, c)
	if err != nil {
		return nil, err
	}
	// after: leaves out the day that it names, and counts in the zone of the user's profile.
	query := strings.TrimSpace(fmt.Sprintf("<@%s> after:%s %s", me.user, since.UTC().AddDate(0, 0, -2).Format(time.DateOnly), narrowing))
	for page := 1; page <= mentionPages && len(items) < connect.MaxItems; page++ {
		found, err := call(ctx, c, "search.messages", url.Values{"query": {query}, "sort": {"timestamp"}, "sort_dir": {"desc"}, "count": {"100"}, "page": {strconv.Itoa(page)}})
		if err != nil {
			return nil, err
		}
		for _, match := range found.Get("messages.matches").Array() {
			// A search also finds the user's name as a mere word.
			if markup := markupOf(match); timeOf(match.Get("ts").Str).Before(since) {
				return items, nil
			} else if match.Get("user").Str != me.user && (strings.Contains(markup, "<@"+me.user+">") || strings.Contains(markup, "<@"+me.user+"|")) {
				items = append(items, mention(c, match))
			}
		}
		if page >= int(found.Get("messages.paging.pages").Int()) {
			break
		}
	}
	return items, nil
}

func mention(c *connect.Client, match gjson.Result) connect.Item {
	ts := match.Get("ts").Str
	return connect.Item{Key: match.Get("channel.id").Str + "/" + ts, Time: timeOf(ts), Load: func(ctx context.Context) (string, error) {
		r, err := newReader(ctx, c)
		if err != nil {
			return "", err
		}
		return "The user was mentioned in Slack.\n" + r.match(match, mentionLength), nil
	}}
}
