package richtext

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"ambit/internal/proc"
)

const (
	// maxLookups is how many names in one text are offered to Theme.Link.
	maxLookups = 500
	maxPath    = 256
	maxURL     = 2000
)

// place is a file and a line in it, or 0.
type place struct {
	path string
	line int
}

// linkTarget returns a URL in the printable ASCII that OSC 8 allows, or "" if it is too long or hides something.
func linkTarget(address string) string {
	if len(address) > maxURL || strings.ContainsAny(address, "\n\t") || proc.EscapeInvisible(address) != address {
		return ""
	}
	var out strings.Builder
	for _, b := range []byte(address) {
		if b <= ' ' || b > '~' || b == '\\' {
			fmt.Fprintf(&out, "%%%02X", b)
		} else {
			out.WriteByte(b)
		}
	}
	return out.String()
}

// webURL returns the target for an http, https or mailto address, or "".
func webURL(address string) string {
	for _, scheme := range [...]string{"https://", "http://", "mailto:"} {
		if len(address) > len(scheme) && strings.EqualFold(address[:len(scheme)], scheme) && !strings.Contains(address, `\`) {
			return linkTarget(address)
		}
	}
	return ""
}

// fileURL returns the target for a name such as main.go, main.go:12:3, main.go:12-20 or main.go#L12, or "".
func (in *inline) fileURL(name string) string {
	if in.theme.Link == nil || in.lookups >= maxLookups || len(name) > maxPath || linkTarget(name) == "" {
		return ""
	}
	at, ok := parsePlace(name)
	if !ok {
		return ""
	}
	in.lookups++
	target, known := in.files[at]
	if !known {
		target = linkTarget(in.theme.Link(at.path, at.line))
		if len(in.files) >= 2*maxLookups {
			clear(in.files)
		}
		in.files[at] = target
	}
	return target
}

func parsePlace(name string) (at place, ok bool) {
	drive := 0
	if len(name) > 2 && name[1] == ':' && (name[2] == '\\' || name[2] == '/' && !strings.HasPrefix(name[2:], "//")) {
		drive = 2
	}
	at.path = name
	if end := strings.IndexAny(name[drive:], ":#"); end >= 0 {
		end += drive
		at.path = name[:end]
		position := strings.TrimPrefix(name[end+1:], "L")
		digits := len(position) - len(strings.TrimLeft(position, "0123456789"))
		at.line, _ = strconv.Atoi(position[:digits])
		if name[end] == ':' && digits == 0 {
			return at, false
		}
	}
	if decoded, err := url.PathUnescape(at.path); err == nil && linkTarget(decoded) != "" {
		at.path = decoded
	}
	// Looking at a network share would contact a host that the text chose.
	remote := strings.HasPrefix(strings.ReplaceAll(at.path, `\`, "/"), "//")
	return at, !remote && strings.ContainsFunc(at.path, unicode.IsLetter)
}

// autolink appends text, with its web addresses and the files that it names as links.
func (in *inline) autolink(spans []span, text string, look style) []span {
	done := 0
	for at := 0; at < len(text); {
		size := strings.IndexFunc(text[at:], endsWord)
		if size < 0 {
			size = len(text) - at
		}
		start, end, target := in.linkIn(text[at : at+size])
		if target != "" {
			linked := look.with(underline)
			linked.url = target
			if look.colour == 0 {
				linked.colour = in.theme.blue()
			}
			spans = append(spans, span{text[done : at+start], look}, span{text[at+start : at+end], linked})
			done = at + end
		}
		at += size + 1
	}
	return append(spans, span{text[done:], look})
}

func endsWord(r rune) bool { return r <= ' ' || r == '<' || r == '>' || r == '"' || r == '`' }

// linkIn returns the part of a word that is a link, and its target or "".
func (in *inline) linkIn(word string) (start, end int, target string) {
	if !strings.ContainsAny(word, "./:") {
		return 0, 0, ""
	}
	for _, scheme := range [...]string{"https://", "http://", "mailto:"} {
		if start = strings.Index(word, scheme); start >= 0 {
			address := trimAddress(word[start:])
			return start, start + len(address), webURL(address)
		}
	}
	name := strings.TrimLeft(word, "([{'“‘@")
	start = len(word) - len(name)
	name = trimAddress(name)
	if !strings.ContainsAny(name, "./:") {
		return 0, 0, ""
	}
	return start, start + len(name), in.fileURL(name)
}

// trimAddress removes what belongs to the sentence: punctuation, a bracket that was not opened, and a Korean particle.
func trimAddress(address string) string {
	stem := strings.TrimRightFunc(strings.TrimRight(address, ".,!?"), eastAsian)
	if !endsWithAny(stem, "/=#_-") {
		address = stem
	}
	unopened := strings.Count(address, ")") - strings.Count(address, "(")
	for {
		address = strings.TrimRight(address, ".,:;!?'”’]}。")
		if unopened <= 0 || !strings.HasSuffix(address, ")") {
			return address
		}
		address = address[:len(address)-1]
		unopened--
	}
}
