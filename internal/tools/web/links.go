package web

import (
	"strings"
	"unicode"

	"ambit/internal/egress"
)

// LinksIn returns the URLs that stand in masked text, as Markdown links or bare.
// Going by the text means that they are the ones which the model sees.
func LinksIn(text string) []string {
	var found []string
	for {
		start := strings.Index(text, "http")
		if start < 0 {
			return offered(found)
		}
		inLink := strings.HasSuffix(text[:start], "](")
		text = text[start:]
		length := len("http")
		if strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://") {
			length = urlLength(text)
			if inLink {
				found = append(found, text[:length])
			} else {
				found = append(found, strings.TrimRight(text[:length], ".,;:!?'*"))
			}
		}
		text = text[length:]
	}
}

// urlLength returns how far the URL at the start of text reaches.
func urlLength(text string) int {
	open := 0
	for i, r := range text {
		switch {
		case unicode.IsSpace(r) || strings.ContainsRune("\"<>`\\", r):
			return i
		case r == '(' || r == '[':
			open++
		case r == ')' || r == ']':
			if open--; open < 0 {
				return i
			}
		}
	}
	return len(text)
}

// offered returns the masked URLs that could be fetched, in normal form and once each.
func offered(addresses []string) []string {
	var links []string
	seen := map[string]bool{}
	for _, address := range addresses {
		link, _, err := egress.NormalURL(address)
		if err == nil && !seen[link] && !hasPlaceholder(address) {
			seen[link] = true
			links = append(links, link)
		}
	}
	return links
}
