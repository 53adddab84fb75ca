package slack

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
)

// author tells an app from a person, since an app can post under any name.
func (r reader) author(message gjson.Result) string {
	name := cmp.Or(message.Get("username").Str, message.Get("bot_profile.name").Str)
	if user := message.Get("user").Str; user != "" {
		return r.person(user, name).String()
	}
	return strings.TrimSpace("the app " + connect.Line(name, 80))
}

// heading is a message's first line.
func (r reader) heading(message gjson.Result, more ...string) string {
	sent := timeOf(message.Get("ts").Str).In(r.c.Now().Location())
	return strings.Join(append([]string{r.author(message), sent.Format("2006-01-02 15:04 MST")}, more...), " · ") + "\n"
}

// message renders one from a conversation.
func (r reader) message(message gjson.Result, conversation string) string {
	var more []string
	if replies := message.Get("reply_count").Int(); replies > 0 {
		more = append(more, fmt.Sprint("replies: ", replies))
	}
	more = append(more, connect.Line(r.me.link(conversation, message.Get("ts").Str, message.Get("thread_ts").Str), 300))
	return r.heading(message, more...) + indented(r.plain(markupOf(message)))
}

// match renders one that a search found, with at most limit characters of it.
func (r reader) match(match gjson.Result, limit int) string {
	text := r.plain(markupOf(match))
	if runes := []rune(text); len(runes) > limit {
		// At a space, so that no secret is left in half, where it would not be masked.
		text = string(runes[:limit])
		text = text[:max(strings.LastIndexAny(text, " \n"), 0)] + " … (slack_thread has the rest)"
	}
	return r.heading(match, r.where(match.Get("channel")), connect.Line(match.Get("permalink").Str, 300)) + indented(text)
}

// indented keeps a message's lines from posing as the heading of another.
func indented(text string) string {
	var lines strings.Builder
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u2028", "\n", "\u2029", "\n", "\u0085", "\n").Replace(text)) {
		lines.WriteString("  " + strings.TrimSuffix(line, "\n") + "\n")
	}
	return lines.String()
}
