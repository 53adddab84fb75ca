package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
	"ambit/internal/msg"
	"ambit/internal/redact"
	"ambit/internal/tool"
)

// maxText is the length past which Slack splits a message into several.
const maxText = 4000

type postInput struct {
	Channel string `json:"channel,omitempty" jsonschema:"#name, @handle or id"`
	Thread  string `json:"thread,omitempty" jsonschema:"link to a message to reply to, or its ts"`
	Text    string `json:"text"`
}

func post(ctx context.Context, c *connect.Client, in postInput) (plan connect.Plan, _ error) {
	text := strings.TrimSpace(in.Text)
	if length := utf8.RuneCountInString(text); length == 0 || length > maxText {
		return plan, fmt.Errorf("a message has 1 to %d characters, and this one has %d", maxText, length)
	}
	t, err := locate(ctx, c, in.Channel, in.Thread)
	if err != nil {
		return plan, err
	}
	r, err := newReader(ctx, c)
	if err != nil {
		return plan, err
	}
	plan.Post = tool.Post{Kind: tool.PostMessage, ActionMsg: msg.New("post.post_message", "Post a message"), Body: text}
	if err := showAudience(ctx, r, t.place, &plan); err != nil {
		return plan, err
	}
	if t.ts != "" {
		page, err := t.replies(ctx, c, 1, "")
		if err != nil {
			return plan, err
		}
		parent := page.Get("messages.0")
		plan.Post.ActionMsg = msg.New("post.reply_in_thread", "Reply in a thread")
		plan.Post.Details = append(plan.Post.Details,
			tool.Detail{LabelMsg: msg.New("detail.in_reply_to", "In reply to"), Value: connect.Line(redact.New(nil).Mask(r.author(parent)+": "+r.plain(markupOf(parent))), 300)},
			tool.Detail{LabelMsg: msg.New("detail.thread", "Thread"), Value: r.me.link(t.conversation, t.ts, "")})
	}
	// By id, so that it goes to what was shown whatever is renamed meanwhile. A person's id begins a conversation.
	sending := request("chat.postMessage", url.Values{
		"channel": {cmp.Or(t.conversation, t.who.Get("id").Str)}, "thread_ts": {t.ts}, "text": {escape(text)},
		"mrkdwn": {"false"}, "link_names": {"false"}, "unfurl_links": {"false"}, "unfurl_media": {"false"},
	})
	sending.Reads = false
	plan.Send = func(ctx context.Context) (string, error) {
		sent, err := c.JSON(ctx, sending)
		if err != nil {
			return "", err
		}
		return "Posted: " + r.me.link(sent.Get("channel").Str, sent.Get("ts").Str, t.ts), nil
	}
	return plan, nil
}

// showAudience says in a plan who will read it.
func showAudience(ctx context.Context, r reader, to place, plan *connect.Plan) error {
	post, outside := &plan.Post, shared(to.channel)
	switch member := to.channel.Get("is_member"); {
	case to.channel.Get("is_archived").Bool():
		return advice("is_archived")
	case to.who.Get("deleted").Bool():
		return errors.New("that person's account is deactivated")
	case member.Exists() && !member.Bool() && !to.who.Exists():
		return advice("not_in_channel")
	case to.who.Exists() || to.channel.Get("is_mpim").Bool():
		people, err := to.people(ctx, r)
		if err != nil {
			return err
		}
		for _, user := range people {
			who := personOf(user)
			// Another workspace may have the same handle, and a rule for it must not pass to them.
			if !r.me.worksWith(user) {
				who.handle, outside = who.handle+"@"+strings.ToLower(user.Get("team_id").Str), true
			}
			post.Recipients = append(post.Recipients, "@"+who.handle)
			post.Details = append(post.Details, tool.Detail{LabelMsg: msg.New("detail.to", "To"), Value: who.String()})
		}
	default:
		name := r.where(to.channel)
		post.Recipients = []string{name}
		if to.channel.Get("is_private").Bool() {
			post.Details = []tool.Detail{{LabelMsg: msg.New("detail.private_channel", "Private channel"), Value: name}}
		} else {
			post.Details = []tool.Detail{{LabelMsg: msg.New("detail.public_channel", "Public channel"), Value: name}}
		}
	}
	if outside {
		plan.Warnings = []*msg.Message{msg.New("post.shared_channel", "This conversation is shared with other organisations, whose people can read the message.")}
	}
	return nil
}

// people returns those with whom the user has a direct conversation.
func (p place) people(ctx context.Context, r reader) (people []gjson.Result, _ error) {
	if p.who.Exists() {
		return []gjson.Result{p.who}, nil
	}
	var ids []string
	err := walk(ctx, r.c, "conversations.members", "members", url.Values{"channel": {p.channel.Get("id").Str}}, func(id gjson.Result) bool {
		if id.Str != r.me.user {
			ids = append(ids, id.Str)
		}
		return true
	})
	slices.Sort(ids)
	for i := 0; i < len(ids) && err == nil; i++ {
		p, err = placeWithID(ctx, r.c, ids[i])
		people = append(people, p.who)
	}
	return people, err
}
