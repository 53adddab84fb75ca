package github

import (
	"html"
	"regexp"
	"slices"
	"strings"

	"ambit/internal/connect"
	"ambit/internal/msg"
)

// mentionsIn lists those whom GitHub notifies of a text.
func mentionsIn(markdown string) (mentions []string) {
	text := html.UnescapeString(withoutCode(markdown))
	for _, match := range regexp.MustCompile(`(?:^|[^A-Za-z0-9])(@[A-Za-z0-9][\w-]*(?:/[\w-]+)?)`).FindAllStringSubmatch(text, -1) {
		mentions = append(mentions, strings.TrimRight(match[1], "_"))
	}
	return mentions
}

// mayEmbed counts code too, since a text that only seems to be code would get its data to the image's host.
// An image in Markdown needs an address: after it, or in a definition anywhere.
func mayEmbed(markdown string) bool {
	return regexp.MustCompile(`(?is)!\[.*\][(:]|\]:.*!\[|<(img|image|source|video)\b`).MatchString(markdown)
}

// warnings says what a post does at GitHub beyond being read.
func warnings(texts ...string) (found []*msg.Message) {
	var mentions []string
	for _, text := range texts {
		mentions = append(mentions, mentionsIn(text)...)
	}
	if mentions = tidied(mentions); mentions != nil {
		found = append(found, msg.New("post.github_notifies", "GitHub notifies those who are mentioned: {people}", connect.Line(strings.Join(mentions, ", "), 500)))
	}
	if slices.ContainsFunc(texts, mayEmbed) {
		found = append(found, msg.New("post.embeds_image", "The text may embed an image. Its host learns the image's whole address when the page is shown."))
	}
	return found
}

// withoutCode drops what is plainly code, in which nothing is a mention. What may be text stays.
func withoutCode(markdown string) string {
	var (
		out   strings.Builder
		fence string
	)
	opening, span := regexp.MustCompile("^ {0,3}(?:(```+)[^`]*|(~~~+).*)$"), regexp.MustCompile("(^| |\\()`[^`|]+`")
	// A fence may be none inside HTML, and an indented one may end with the list that it is in.
	doubtful := regexp.MustCompile("(?m)^ {0,3}<|^ {1,3}(```|~~~)").MatchString(markdown)
	// After a backtick that opens no plain span, the spans of its paragraph may pair up otherwise.
	unpaired := false
	for line := range strings.Lines(strings.ReplaceAll(markdown, "\r", "\n")) {
		bare := strings.TrimSpace(line)
		if fence != "" {
			if strings.HasPrefix(bare, fence) && strings.Trim(bare, fence[:1]) == "" {
				fence = ""
			}
		} else if match := opening.FindStringSubmatch(strings.TrimRight(line, "\n")); match != nil && !doubtful {
			fence = match[1] + match[2]
		} else {
			text := span.ReplaceAllString(line, "$1 ")
			if unpaired = bare != "" && (unpaired || strings.Contains(text, "`")); unpaired || doubtful {
				text = line
			}
			out.WriteString(text)
		}
	}
	return out.String()
}
