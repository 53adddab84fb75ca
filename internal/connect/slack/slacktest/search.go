package slacktest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// search knows words, phrases, mentions, in:, from: and after:. Without a sort by time, the oldest match is the best.
func (f *Fake) search(c call) object {
	count, countErr := strconv.Atoi(cmp.Or(c.Get("count"), "20"))
	page, pageErr := strconv.Atoi(cmp.Or(c.Get("page"), "1"))
	if countErr != nil || pageErr != nil || min(count, page) < 1 || max(count, page) > 100 ||
		!slices.Contains([]string{"", "score", "timestamp"}, c.Get("sort")) || !slices.Contains([]string{"", "asc", "desc"}, c.Get("sort_dir")) {
		return refuse("invalid_arguments")
	}
	terms, matches := regexp.MustCompile(`"[^"]*"|\S+`).FindAllString(c.Get("query"), -1), []object{}
	for _, m := range f.messages {
		if m.channel.visible() && !slices.ContainsFunc(terms, func(term string) bool { return !f.fits(m, term) }) {
			matches = append(matches, f.match(m))
		}
	}
	if c.Get("sort") == "timestamp" && c.Get("sort_dir") != "asc" {
		slices.Reverse(matches)
	}
	total := len(matches)
	return object{"query": c.Get("query"), "messages": object{
		"total": total, "matches": matches[min((page-1)*count, total):min(page*count, total)],
		"paging": object{"count": count, "total": total, "page": page, "pages": (total + count - 1) / count},
	}}
}

func (f *Fake) fits(m *Message, term string) bool {
	text := strings.ToLower(fmt.Sprint(m.Text, m.More))
	switch modifier, value, _ := strings.Cut(term, ":"); modifier {
	case "in":
		return m.channel.Name == strings.TrimPrefix(value, "#")
	case "from":
		return m.User != "" && f.user(m.User).Handle == strings.TrimPrefix(value, "@")
	case "after": // in the zone of the profile, which is the furthest west
		return m.Time.UTC().Add(-12*time.Hour).Format(time.DateOnly) > value
	}
	if u := f.user(strings.Trim(term, "<@>")); u != nil {
		return strings.Contains(text, strings.ToLower("<@"+u.id)) || slices.Contains(strings.Fields(text), u.Handle)
	}
	return strings.Contains(text, strings.ToLower(strings.Trim(term, `"`)))
}

func (f *Fake) match(m *Message) object {
	match, channel := m.json(), m.channel.json()
	delete(channel, "purpose")
	if delete(channel, "is_member"); m.channel.kind() == "im" {
		channel["name"] = m.channel.People[0]
	}
	link := Link(m.channel.id, m.ts)
	if m.Thread != "" {
		link += "?thread_ts=" + m.Thread
	}
	if match["channel"], match["permalink"], match["username"] = channel, link, m.App; m.User != "" {
		match["username"] = f.user(m.User).Handle
	}
	return match
}
