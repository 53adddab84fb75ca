package slack

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
)

// place is a conversation as it is now. For one with a person, who is set, and
// channel is not if they were named rather than the conversation.
type place struct{ channel, who gjson.Result }

var errNoName = errors.New("no channel that the user can see has that name. slack_channels finds channels, and a person is @handle")

// find looks up what an address names. A word in capitals can be an id or a name, and so can an id in lower case.
func find(ctx context.Context, c *connect.Client, text string) (place, error) {
	name := strings.TrimSpace(strings.TrimLeft(text, "#@"))
	if name == "" || len(name) > 400 {
		return place{}, errors.New("give the channel as #name, @handle, an id or a link")
	}
	byName := channelNamed
	if text[0] == '@' {
		byName = personNamed
	}
	if isID(name, "CGDUW") {
		if found, err := placeWithID(ctx, c, name); !connect.HasCode(err, "channel_not_found", "user_not_found") {
			return found, err
		}
	}
	found, err := byName(ctx, c, strings.ToLower(name))
	if id := strings.ToUpper(name); errors.Is(err, errNoName) && isID(id, "CGDUW") && strings.ContainsAny(id, "0123456789") {
		return placeWithID(ctx, c, id)
	}
	return found, err
}

func placeWithID(ctx context.Context, c *connect.Client, id string) (found place, _ error) {
	if !isID(id, "UW") {
		reply, err := call(ctx, c, "conversations.info", url.Values{"channel": {id}})
		if found.channel = reply.Get("channel"); err != nil || !found.channel.Get("is_im").Bool() {
			return found, err
		}
		id = found.channel.Get("user").Str
	}
	reply, err := call(ctx, c, "users.info", url.Values{"user": {id}})
	found.who = reply.Get("user")
	return found, err
}

// cachedPlace returns the place that had a name when it was last looked for, if it still has.
func cachedPlace(ctx context.Context, c *connect.Client, key string) (_ place, ok bool) {
	id, known := c.Cache().Load(key)
	if !known {
		return place{}, false
	}
	found, err := placeWithID(ctx, c, id.(string))
	return found, err == nil && strings.EqualFold(found.channel.Get("name").Str+found.who.Get("name").Str, key[1:])
}

// channelNamed looks among the user's own channels first, which are few.
func channelNamed(ctx context.Context, c *connect.Client, name string) (place, error) {
	if found, ok := cachedPlace(ctx, c, "#"+name); ok {
		return found, nil
	}
	for _, list := range [][2]string{{"users.conversations", "public_channel,private_channel,mpim"}, {"conversations.list", "public_channel"}} {
		id := ""
		err := walk(ctx, c, list[0], "channels", url.Values{"types": {list[1]}, "limit": {"999"}}, func(channel gjson.Result) bool {
			if strings.EqualFold(channel.Get("name").Str, name) {
				id = channel.Get("id").Str
			}
			return id == ""
		})
		if err != nil {
			return place{}, err
		} else if id != "" {
			c.Cache().Store("#"+name, id)
			return placeWithID(ctx, c, id)
		}
	}
	return place{}, errNoName
}

// personNamed takes a handle, or else a name that only one person has. Anybody can choose any name, but not a handle that is taken.
func personNamed(ctx context.Context, c *connect.Client, name string) (place, error) {
	if found, ok := cachedPlace(ctx, c, "@"+name); ok {
		return found, nil
	}
	var ids []string
	err := walk(ctx, c, "users.list", "members", url.Values{"limit": {"999"}}, func(user gjson.Result) bool {
		is := func(field string) bool { return strings.EqualFold(user.Get(field).Str, name) }
		if is("name") {
			ids = []string{user.Get("id").Str}
			c.Cache().Store("@"+name, ids[0])
		} else if !user.Get("deleted").Bool() && (is("profile.display_name") || is("profile.real_name")) {
			ids = append(ids, user.Get("id").Str)
		}
		return !is("name")
	})
	switch {
	case err != nil:
		return place{}, err
	case len(ids) == 0:
		return place{}, errors.New("nobody in the workspace has that handle or name. slack_search shows the handles of those who wrote something")
	case len(ids) > 1:
		return place{}, fmt.Errorf("%d people have that name. Give the handle or the id", len(ids))
	}
	return placeWithID(ctx, c, ids[0])
}

// id returns the conversation's id, or nothing if the user has had none with that person.
func (p place) id(ctx context.Context, c *connect.Client) (id string, err error) {
	if p.channel.Exists() {
		return p.channel.Get("id").Str, nil
	}
	err = walk(ctx, c, "users.conversations", "channels", url.Values{"types": {"im"}, "limit": {"999"}}, func(direct gjson.Result) bool {
		if direct.Get("user").Str == p.who.Get("id").Str {
			id = direct.Get("id").Str
		}
		return id == ""
	})
	return id, err
}

// target is where a call leads: a place, its conversation's id if it has one, and the ts of a message if one is named.
type target struct {
	place
	conversation, ts string
}

// locate finds what the two arguments for a channel and a message name.
func locate(ctx context.Context, c *connect.Client, channel, message string) (t target, _ error) {
	named, other, err := parseMessage(channel, message)
	if err == nil {
		t.place, err = find(ctx, c, named.place)
	}
	if t.ts = named.ts; err == nil {
		t.conversation, err = t.id(ctx, c)
	}
	if err == nil && t.conversation == "" && t.ts != "" {
		err = errors.New("the user has no conversation with that person, so there is no such message")
	}
	if err != nil || other == "" {
		return t, err
	}
	second, err := locate(ctx, c, other, "")
	if err == nil && second.conversation != t.conversation {
		err = errors.New("the link is to a message in another channel than the one named. Give only the link")
	}
	return t, err
}

// traits says who can read a channel.
func traits(channel gjson.Result) string {
	kind := "public"
	switch {
	case channel.Get("is_mpim").Bool():
		kind = "group conversation"
	case channel.Get("is_private").Bool():
		kind = "private"
	}
	if shared(channel) {
		kind += ", shared with other organisations"
	}
	if channel.Get("is_archived").Bool() {
		kind += ", archived"
	}
	return kind
}

func shared(channel gjson.Result) bool {
	return channel.Get("is_ext_shared").Bool() || channel.Get("is_pending_ext_shared").Bool()
}
