package slacktest

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func (m *Message) json() object {
	message := object{"type": "message", "ts": m.ts, "text": m.Text}
	if maps.Copy(message, m.More); m.User != "" {
		message["user"] = m.User
	}
	return message
}

// inFull is a message as a conversation has it.
func (f *Fake) inFull(m *Message) object {
	message := m.json()
	if m.User == "" {
		message["bot_id"], message["bot_profile"] = "B0000000001", object{"name": m.App}
	}
	if replies := len(f.thread(m)) - 1; m.Thread != "" {
		message["thread_ts"] = m.Thread
	} else if replies > 0 {
		message["thread_ts"], message["reply_count"] = m.ts, replies
	}
	return message
}

// thread returns a message with its replies, of which a reply has none.
func (f *Fake) thread(parent *Message) []*Message {
	return slices.DeleteFunc(slices.Clone(f.messages), func(m *Message) bool {
		return m != parent && (m.channel != parent.channel || m.Thread != parent.ts)
	})
}

func (f *Fake) message(channel *Channel, ts string) *Message {
	return find(f.messages, func(m *Message) bool { return m.channel == channel && m.ts == ts })
}

func (f *Fake) history(c call, channel *Channel) object {
	oldest, err := strconv.ParseFloat(cmp.Or(c.Get("oldest"), "0"), 64)
	if err != nil {
		return refuse("invalid_ts_oldest")
	}
	latest, err := strconv.ParseFloat(cmp.Or(c.Get("latest"), "inf"), 64)
	if err != nil {
		return refuse("invalid_ts_latest")
	}
	var all []any
	for _, m := range slices.Backward(f.messages) {
		if at := float64(m.Time.UnixMicro()) / 1e6; m.channel == channel && m.Thread == "" && oldest < at && at < latest {
			all = append(all, f.inFull(m))
		}
	}
	return f.page(c, "messages", all)
}

func (f *Fake) replies(c call, channel *Channel) object {
	parent := f.message(channel, c.Get("ts"))
	if parent == nil {
		return refuse("thread_not_found")
	}
	var all []any
	for _, m := range f.thread(parent) {
		all = append(all, f.inFull(m))
	}
	return f.page(c, "messages", all)
}

func (f *Fake) post(c call) object {
	to := c.Get("channel")
	channel := cmp.Or(f.channel(to), find(f.channels, func(c *Channel) bool { return slices.Equal(c.People, []string{to}) }))
	if channel == nil && f.user(to) != nil {
		channel = f.addChannel(Channel{People: []string{to}})
	}
	switch {
	case channel == nil:
		return refuse("channel_not_found")
	case channel.Archived:
		return refuse("is_archived")
	case channel.Unjoined:
		return refuse("not_in_channel")
	}
	m := Message{User: Me, Text: c.Get("text")}
	// Slack takes a thread_ts that is no parent's for none.
	if parent := f.message(channel, c.Get("thread_ts")); parent != nil && parent.Thread == "" {
		m.Thread = parent.ts
	}
	mentions := `<[@!][^>]*>`
	if c.flag("link_names", false) || c.Get("parse") == "full" {
		mentions += `|\B@\w+`
	}
	sent := f.addMessage(channel, m)
	f.posted = append(f.posted, Posted{
		Channel: channel.id, Name: channel.Name, Text: m.Text, Thread: m.Thread, TS: sent.ts, Args: c.Values,
		Notified: regexp.MustCompile(mentions).FindAllString(m.Text, -1),
		Unfurls:  strings.Contains(m.Text, "://") && (c.flag("unfurl_links", true) || c.flag("unfurl_media", true)),
	})
	return object{"channel": channel.id, "ts": sent.ts, "message": f.inFull(sent)}
}
