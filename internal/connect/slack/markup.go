package slack

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// escape leaves text nothing that Slack would take for a mention or for a link with a label.
func escape(text string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
}

// plain turns Slack's markup into text, with names for ids, and each link's address beside its label.
func (r reader) plain(markup string) string {
	var text strings.Builder
	unescape := strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">").Replace
	for {
		before, rest, _ := strings.Cut(markup, "<")
		inner, after, closed := strings.Cut(rest, ">")
		if !closed {
			return text.String() + unescape(markup)
		}
		target, label, _ := strings.Cut(inner, "|")
		text.WriteString(unescape(before) + r.reference(unescape(target), unescape(label)))
		markup = after
	}
}

func (r reader) reference(target, label string) string {
	switch {
	case strings.HasPrefix(target, "@"):
		return "@" + r.person(target[1:], label).handle
	case strings.HasPrefix(target, "#"):
		return r.channel(target[1:], label)
	case strings.HasPrefix(target, "!subteam^"):
		return r.group(strings.TrimPrefix(target, "!subteam^"), label)
	case strings.HasPrefix(target, "!date^"):
		return label
	case strings.HasPrefix(target, "!"):
		return "@" + target[1:]
	case target == "mailto:"+label || target == "tel:"+label:
		return label
	case label == "" || label == target || strings.HasSuffix(target, "://"+label):
		return target
	}
	return label + " (" + target + ")"
}

// markupOf gathers all that a message says. Apps put it into blocks and attachments, with a summary as the text.
func markupOf(message gjson.Result) string {
	var parts []string
	add := func(texts ...string) {
		for _, text := range texts {
			if text != "" && !slices.Contains(parts, text) {
				parts = append(parts, text)
			}
		}
	}
	addBlocks := func(blocks gjson.Result) {
		for _, block := range blocks.Array() {
			// A person's rich_text has none of these, and repeats the text.
			for _, text := range block.Get(`[text.text,fields.#.text,elements.#(type=="mrkdwn")#.text,elements.#(type=="plain_text")#.text]|@flatten`).Array() {
				add(text.Str)
			}
		}
	}
	add(message.Get("text").Str)
	addBlocks(message.Get("blocks"))
	for _, attachment := range message.Get("attachments").Array() {
		field := func(name string) string { return attachment.Get(name).Str }
		if add(field("pretext"), field("title"), field("title_link"), field("text")); field("title")+field("text") == "" {
			add(field("fallback"))
		}
		for _, row := range attachment.Get("fields").Array() {
			add(row.Get("title").Str + ": " + row.Get("value").Str)
		}
		addBlocks(attachment.Get("blocks"))
	}
	for _, file := range message.Get("files").Array() {
		add(escape(strings.TrimSpace("File: " + cmp.Or(file.Get("name").Str, "not available") + " " + file.Get("permalink").Str)))
	}
	return strings.Join(parts, "\n")
}
