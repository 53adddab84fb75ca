package slack

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
)

const (
	matchesPerPage = 20
	// matchLength keeps a page of matches within one result.
	matchLength = 500
	// maxSearchPage is Slack's.
	maxSearchPage = 100
)

type searchInput struct {
	Query  string `json:"query" jsonschema:"words, \"a phrase\", in:#channel, from:@handle, after:2026-01-31"`
	Newest bool   `json:"newest,omitempty" jsonschema:"sort by time, not by relevance"`
	Page   int    `json:"page,omitempty"`
}

func (in searchInput) Title() string { return fmt.Sprintf("Search Slack for %q", in.Query) }

func search(ctx context.Context, c *connect.Client, in searchInput) (string, error) {
	page := max(in.Page, 1)
	args := url.Values{"query": {strings.TrimSpace(in.Query)}, "count": {strconv.Itoa(matchesPerPage)}, "page": {strconv.Itoa(page)}}
	if args.Get("query") == "" {
		return "", errors.New("the query is empty. Give words to look for")
	} else if page > maxSearchPage {
		return "", fmt.Errorf("Slack gives only the first %d pages. Narrow the query", maxSearchPage)
	}
	if in.Newest {
		args.Set("sort", "timestamp")
	}
	found, err := call(ctx, c, "search.messages", args)
	if err != nil {
		return "", err
	}
	total, pages := found.Get("messages.total").Int(), int(found.Get("messages.paging.pages").Int())
	if total == 0 {
		return "No message matches.", nil
	} else if page > pages {
		return fmt.Sprintf("There are no more matches: the last page is %d.", pages), nil
	}
	r, err := newReader(ctx, c)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	if fmt.Fprintf(&text, "Matches: %d.", total); page < pages {
		fmt.Fprintf(&text, " For more, call again with page %d.", page+1)
	}
	text.WriteString("\n")
	for _, match := range found.Get("messages.matches").Array() {
		text.WriteString(r.match(match, matchLength))
	}
	return text.String(), nil
}

type channelsInput struct {
	Name string `json:"name,omitempty" jsonschema:"part of a name; also finds channels that the user is not in"`
	connect.Paging
}

func (in channelsInput) Title() string { return strings.TrimSpace("List Slack channels " + in.Name) }

func channels(ctx context.Context, c *connect.Client, in channelsInput) (string, error) {
	method, part := "users.conversations", strings.ToLower(strings.Trim(in.Name, "# \t\r\n"))
	if part != "" {
		method = "conversations.list"
	}
	var lines []string
	args := url.Values{"types": {"public_channel,private_channel,mpim"}, "exclude_archived": {"true"}, "limit": {"999"}}
	err := walk(ctx, c, method, "channels", args, func(channel gjson.Result) bool {
		if name := channel.Get("name").Str; strings.Contains(strings.ToLower(name), part) {
			line := fmt.Sprintf("#%s · %s · %s", name, channel.Get("id").Str, traits(channel))
			if member := channel.Get("is_member"); member.Exists() && !member.Bool() {
				line += ", not joined"
			}
			lines = append(lines, strings.TrimSuffix(connect.Line(line+" · "+channel.Get("purpose.value").Str, 250), " ·"))
		}
		return true
	})
	if slices.Sort(lines); errors.Is(err, errTooMany) {
		return strings.Join(append(lines, "The workspace has more channels than were looked through."), "\n"), nil
	} else if len(lines) == 0 {
		return "There is no such channel.", err
	}
	return strings.Join(lines, "\n"), err
}

type historyInput struct {
	Channel string `json:"channel" jsonschema:"#name, @handle, id or link"`
	Since   string `json:"since,omitempty" jsonschema:"date or RFC 3339 time"`
	Before  string `json:"before,omitempty" jsonschema:"date or RFC 3339 time"`
	Cursor  string `json:"cursor,omitempty"`
	connect.Paging
}

func (in historyInput) Title() string { return "Read " + in.Channel + " in Slack" }

func history(ctx context.Context, c *connect.Client, in historyInput) (string, error) {
	oldest, err := bound(in.Since, c.Now().Location())
	latest, latestErr := bound(in.Before, c.Now().Location())
	if err = errors.Join(err, latestErr); err != nil {
		return "", err
	}
	t, err := locate(ctx, c, in.Channel, "")
	if err != nil || t.conversation == "" {
		return "The user has had no direct conversation with that person.", err
	}
	page, err := call(ctx, c, "conversations.history", url.Values{
		"channel": {t.conversation}, "limit": {"30"}, "oldest": {oldest}, "latest": {latest}, "cursor": {strings.TrimSpace(in.Cursor)},
	})
	if err != nil {
		return "", err
	}
	return transcript(ctx, c, t, page)
}

// bound turns a time into a ts. One without a zone is the user's.
func bound(text string, zone *time.Location) (string, error) {
	if text = strings.ToUpper(strings.TrimSpace(text)); text == "" || timestamp(text) != "" {
		return timestamp(text), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if at, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), zone); err == nil {
			return fmt.Sprintf("%d.000000", max(at.Unix(), 0)), nil
		}
	}
	return "", errors.New("since and before are dates such as 2026-01-31, or times such as 2026-01-31T09:00:00Z")
}

type threadInput struct {
	Message string `json:"message" jsonschema:"link to any message in it, or its ts"`
	Channel string `json:"channel,omitempty" jsonschema:"with a ts"`
	Cursor  string `json:"cursor,omitempty"`
	connect.Paging
}

func (in threadInput) Title() string { return "Read the Slack thread " + in.Message }

func thread(ctx context.Context, c *connect.Client, in threadInput) (string, error) {
	t, err := locate(ctx, c, in.Channel, in.Message)
	if err != nil {
		return "", err
	} else if t.ts == "" {
		return "", errors.New("the message is missing. Give its link, or its ts")
	}
	page, err := t.replies(ctx, c, 100, strings.TrimSpace(in.Cursor))
	if err != nil {
		return "", err
	}
	return transcript(ctx, c, t, page)
}

// replies returns a page of the thread that the target's message is in, and makes its parent the target. For a reply's ts, Slack gives that reply alone.
func (t *target) replies(ctx context.Context, c *connect.Client, limit int, cursor string) (gjson.Result, error) {
	args := url.Values{"channel": {t.conversation}, "ts": {t.ts}, "limit": {strconv.Itoa(limit)}, "cursor": {cursor}}
	page, err := call(ctx, c, "conversations.replies", args)
	if parent := timestamp(page.Get("messages.0.thread_ts").Str); parent != "" && parent != t.ts {
		t.ts = parent
		args.Set("ts", parent)
		return call(ctx, c, "conversations.replies", args)
	}
	return page, err
}

// transcript renders a page of messages, the oldest first.
func transcript(ctx context.Context, c *connect.Client, t target, page gjson.Result) (string, error) {
	r, err := newReader(ctx, c)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	if t.who.Exists() {
		fmt.Fprintf(&text, "Direct conversation with %s\n", personOf(t.who))
	} else {
		fmt.Fprintf(&text, "%s (%s)\n", r.where(t.channel), traits(t.channel))
	}
	messages := page.Get("messages").Array()
	slices.SortFunc(messages, func(a, b gjson.Result) int { return strings.Compare(a.Get("ts").Str, b.Get("ts").Str) })
	for _, message := range messages {
		text.WriteString(r.message(message, t.conversation))
	}
	if cursor := nextCursor(page); cursor != "" {
		fmt.Fprintf(&text, "For more, call again with cursor %s", connect.Line(cursor, 500))
	} else if len(messages) == 0 {
		text.WriteString("There are no messages.")
	}
	return text.String(), nil
}
