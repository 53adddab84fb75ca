package slacktest

import (
	"cmp"
	"slices"
	"strings"
)

func (u *User) json() object {
	return object{
		"id": u.id, "name": u.Handle, "team_id": cmp.Or(u.Team, Team), "deleted": u.Deactivated,
		"profile": object{"real_name": u.Name, "display_name": ""},
	}
}

func (f *Fake) userInfo(c call) object {
	if u := f.user(c.Get("user")); u != nil {
		return object{"user": u.json()}
	}
	return refuse("user_not_found")
}

func (f *Fake) userList(c call) object {
	var all []any
	for _, u := range f.users {
		if u.Team == "" {
			all = append(all, u.json())
		}
	}
	return f.page(c, "members", all)
}

func (f *Fake) groupList(call) object { return object{"usergroups": append([]object{}, f.groups...)} }

func (c *Channel) json() object {
	if c.kind() == "im" {
		return object{"id": c.id, "is_im": true, "user": c.People[0], "is_ext_shared": c.Shared}
	}
	return object{
		"id": c.id, "name": c.Name, "is_im": false, "is_mpim": c.kind() == "mpim", "is_private": c.kind() != "public_channel",
		"is_member": !c.Unjoined, "is_archived": c.Archived, "is_ext_shared": c.Shared, "purpose": object{"value": c.Purpose},
	}
}

func (*Fake) channelInfo(_ call, channel *Channel) object { return object{"channel": channel.json()} }

func (f *Fake) channelList(c call, own bool) object {
	kinds := strings.Split(cmp.Or(c.Get("types"), "public_channel"), ",")
	for _, kind := range kinds {
		if !slices.Contains([]string{"public_channel", "private_channel", "mpim", "im"}, kind) {
			return refuse("invalid_types")
		} else if refusal := c.lacks(scope(kind, "read")); refusal != nil {
			return refusal
		}
	}
	var all []any
	for _, channel := range f.channels {
		if !channel.visible() || own && channel.Unjoined || channel.Archived && c.flag("exclude_archived", false) || !slices.Contains(kinds, channel.kind()) {
			continue
		}
		entry := channel.json()
		if all = append(all, entry); own {
			delete(entry, "is_member")
		}
	}
	return f.page(c, "channels", all)
}

func (f *Fake) members(c call, channel *Channel) object {
	var all []any
	for _, id := range slices.Concat([]string{Me}, channel.People) {
		all = append(all, id)
	}
	return f.page(c, "members", all)
}
