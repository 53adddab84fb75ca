package slack

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
)

// maxLookups is how many names one call asks Slack for. Further ids stay ids.
const maxLookups = 80

// reader turns what Slack sent into text, for one call. A name that cannot be had is no reason to fail.
type reader struct {
	c  *connect.Client
	me self
	// ask is a call that gives nothing if it fails.
	ask func(method string, args url.Values) gjson.Result
}

func newReader(ctx context.Context, c *connect.Client) (reader, error) {
	me, err := whoami(ctx, c)
	lookups, failed := 0, map[string]bool{}
	return reader{c, me, func(method string, args url.Values) gjson.Result {
		if failed[method] || failed[method+args.Encode()] || lookups == maxLookups {
			return gjson.Result{}
		}
		lookups++
		reply, err := call(ctx, c, method, args)
		failed[method+args.Encode()] = err != nil
		failed[method] = err != nil && !connect.HasCode(err, "user_not_found", "user_not_visible", "channel_not_found")
		return reply
	}}, err
}

// cached returns what look gives for an id, which is asked for until it gives something.
func cached[T comparable](r reader, id string, look func() T) (value T) {
	if known, ok := r.c.Cache().Load(id); ok {
		value, _ = known.(T)
		return value
	}
	if found := look(); found != value {
		r.c.Cache().Store(id, found)
		return found
	}
	return value
}

// person is what a user goes by: the handle, and the name that they chose.
type person struct{ handle, name string }

func personOf(user gjson.Result) person {
	return person{connect.Line(user.Get("name").Str, 80), connect.Line(cmp.Or(user.Get("profile.real_name").Str, user.Get("profile.display_name").Str), 80)}
}

func (p person) String() string {
	if p.name == "" || strings.EqualFold(p.name, p.handle) {
		return "@" + p.handle
	}
	return "@" + p.handle + " (" + p.name + ")"
}

// person names a user, or else goes by label or the id.
func (r reader) person(id, label string) person {
	var known person
	if isID(id, "UW") {
		known = cached(r, id, func() person { return personOf(r.ask("users.info", url.Values{"user": {id}}).Get("user")) })
	}
	return cmp.Or(known, person{handle: connect.Line(cmp.Or(label, id), 80)})
}

func (r reader) channel(id, label string) string {
	name := ""
	if isID(id, "CG") {
		name = cached(r, id, func() string { return r.ask("conversations.info", url.Values{"channel": {id}}).Get("channel.name").Str })
	}
	return "#" + connect.Line(cmp.Or(name, label, id), 80)
}

func (r reader) group(id, label string) string {
	handle := ""
	if isID(id, "S") {
		handle = cached(r, id, func() (handle string) {
			for _, group := range r.ask("usergroups.list", url.Values{"include_disabled": {"true"}}).Get("usergroups").Array() {
				if r.c.Cache().Store(group.Get("id").Str, group.Get("handle").Str); group.Get("id").Str == id {
					handle = group.Get("handle").Str
				}
			}
			return handle
		})
	}
	return "@" + connect.Line(cmp.Or(handle, strings.TrimPrefix(label, "@"), id), 80)
}

// where names a conversation. A search gives the other person's id as the name of a direct one.
func (r reader) where(channel gjson.Result) string {
	if channel.Get("is_im").Bool() {
		return "direct with @" + r.person(cmp.Or(channel.Get("user").Str, channel.Get("name").Str), "").handle
	}
	return "#" + connect.Line(channel.Get("name").Str, 100)
}
