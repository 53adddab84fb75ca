// Package slack connects to one Slack workspace, as the user and never as a bot.
//
// What it reads has names in place of ids, and plain text in place of Slack's markup.
// What it posts stays text: it mentions nobody, hides no link and has no previews.
// docs/connections/slack.md is the manual.
package slack

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
	"ambit/internal/store"
)

const (
	host = "slack.com"
	api  = "https://" + host + "/api/"
	// maxPages bounds a walk through a workspace's channels or people, of up to a thousand a page.
	maxPages = 20
)

// Service declares Slack.
func Service() connect.Service {
	return connect.Service{
		Name: "slack", Title: "Slack",
		About: connect.Localized{
			En: "Search and read channels and threads, and post in your name.",
			Ko: "채널과 스레드를 검색하고 읽으며, 내 이름으로 메시지를 보냅니다.",
		},
		Hosts:      func(connect.Values) []string { return []string{host} },
		Methods:    methods(),
		OAuth:      oauthConfig,
		Check:      check,
		Account:    account,
		CheckReply: checkReply,
		Revoke:     revoke,
		RevokeAt:   func(connect.Values) string { return "https://api.slack.com/apps" },
		Tools: func() []connect.Tool {
			return []connect.Tool{
				connect.Read("slack_search", "Search Slack messages.", search),
				connect.Read("slack_channels", "List the user's Slack channels, or find any by name.", channels),
				connect.Read("slack_history", "Read the latest messages of a Slack channel or direct conversation, without the replies in threads.", history),
				connect.Read("slack_thread", "Read a Slack message with its whole thread.", thread),
				connect.Write("slack_post", "Post a Slack message as the user, or reply in a thread. It is plain text: no formatting, and @names notify nobody.", post),
			}
		},
		Triggers: []connect.Trigger{mentionTrigger()},
	}
}

// request is a call of a method that only reads. Slack limits each method by itself.
func request(method string, args url.Values) connect.Request {
	form := url.Values{}
	for name := range args {
		if value := args.Get(name); value != "" {
			form.Set(name, value)
		}
	}
	return connect.Request{Method: http.MethodPost, URL: api + method, Form: form, Reads: true, Limit: method}
}

func call(ctx context.Context, c *connect.Client, method string, args url.Values) (gjson.Result, error) {
	return c.JSON(ctx, request(method, args))
}

var errTooMany = errors.New("the workspace has too many to look through by name. Give the id, or a link")

// walk shows visit each entry of a paged list, until that returns false. A short page may have a successor.
func walk(ctx context.Context, c *connect.Client, method, list string, args url.Values, visit func(gjson.Result) bool) error {
	for range maxPages {
		page, err := call(ctx, c, method, args)
		if err != nil {
			return err
		}
		for _, entry := range page.Get(list).Array() {
			if !visit(entry) {
				return nil
			}
		}
		if args.Set("cursor", nextCursor(page)); args.Get("cursor") == "" {
			return nil
		}
	}
	return errTooMany
}

func nextCursor(page gjson.Result) string { return page.Get("response_metadata.next_cursor").Str }

// self is who is signed in, and where.
type self struct{ user, team, enterprise, site string }

func whoami(ctx context.Context, c *connect.Client) (self, error) {
	if known, ok := c.Cache().Load("self"); ok {
		return known.(self), nil
	}
	who, err := call(ctx, c, "auth.test", nil)
	me := self{who.Get("user_id").Str, who.Get("team_id").Str, who.Get("enterprise_id").Str, strings.TrimSuffix(who.Get("url").Str, "/")}
	if err == nil {
		c.Cache().Store("self", me)
	}
	return me, err
}

// worksWith reports whether a user is of the same workspace, or of another of the same organisation.
func (me self) worksWith(user gjson.Result) bool {
	return user.Get("team_id").Str == me.team || me.enterprise != "" && user.Get("enterprise_user.enterprise_id").Str == me.enterprise
}

// link returns a message's permalink. parent is empty, or the message's own ts, unless it is a reply.
func (me self) link(channel, ts, parent string) string {
	link := me.site + "/archives/" + channel + "/p" + strings.ReplaceAll(ts, ".", "")
	if parent != "" && parent != ts {
		link += "?thread_ts=" + parent
	}
	return link
}

func account(ctx context.Context, c *connect.Client) (none store.Account, _ error) {
	reply, err := c.Do(ctx, request("auth.test", nil))
	if err != nil {
		return none, err
	}
	who := reply.JSON()
	account := store.Account{
		ID:   who.Get("team_id").Str + "/" + who.Get("user_id").Str,
		Name: connect.Line("@"+who.Get("user").Str+" · "+who.Get("team").Str, 120),
	}
	if scopes := reply.Header.Get("X-OAuth-Scopes"); scopes != "" {
		account.Scopes = connect.Scopes(scopes)
	}
	return account, nil
}
