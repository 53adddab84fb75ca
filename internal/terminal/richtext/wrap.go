package richtext

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// maxCluster is the most bytes that count as one character, so that endless combining marks still fill rows.
const maxCluster = 128

// cluster returns the size in bytes and cells of the character that starts text.
func cluster(text string) (size, cells int) {
	if text[0] < utf8.RuneSelf && (len(text) == 1 || text[1] < utf8.RuneSelf) {
		return 1, 1
	}
	end := min(len(text), maxCluster)
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end++
	}
	first, cells := ansi.FirstGraphemeCluster(text[:end], ansi.GraphemeWidth)
	if len(first) >= maxCluster {
		cells = max(cells, 1)
	}
	return len(first), cells
}

func plain(spans []span) string {
	if len(spans) == 1 {
		return spans[0].text
	}
	var text strings.Builder
	for _, s := range spans {
		text.WriteString(s.text)
	}
	return text.String()
}

// wrap breaks spans into at least one row, at newlines and where a row would be wider than width.
func wrap(spans []span, width int) (rows [][]span) {
	text := plain(spans)
	passed := 0 // the bytes of spans[0] that are used
	take := func(size int) (row []span) {
		for size > 0 {
			part := spans[0].text[passed:min(passed+size, len(spans[0].text))]
			row = append(row, span{part, spans[0].style})
			size -= len(part)
			if passed += len(part); passed == len(spans[0].text) {
				spans, passed = spans[1:], 0
			}
		}
		return row
	}
	for {
		end, next := firstRow(text, width)
		rows = append(rows, take(end))
		take(next - end)
		if text = text[next:]; text == "" {
			return rows
		}
	}
}

// firstRow returns where the first row of text ends, and where the next starts.
// It breaks at a space, or beside a Chinese or Japanese character. Failing that it breaks after a slash, or anywhere.
func firstRow(text string, width int) (end, next int) {
	used, space, slash := 0, 0, 0
	for end < len(text) && text[end] != '\n' {
		size, cells := cluster(text[end:])
		if text[end] == ' ' || cells > 1 && unspaced(text[end:]) {
			space = end
		}
		if used += cells; used > width && end > 0 {
			if space > 0 {
				end = space
			} else if slash > 0 {
				end = slash
			}
			break
		}
		if text[end] == '/' && used > width/2 {
			slash = end + size
		}
		end += size
	}
	rest := strings.TrimPrefix(strings.TrimLeft(text[end:], " "), "\n")
	return len(strings.TrimRight(text[:end], " ")), len(text) - len(rest)
}

// unspaced reports whether text starts with kana or a Han character, which are written without spaces.
func unspaced(text string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	return r >= 0x3041 && r <= 0x30fa || r >= 0x3400 && r <= 0x9fff
}

// trimEnd removes the spaces that end a row, in place.
func trimEnd(row []span) []span {
	for len(row) > 0 {
		last := &row[len(row)-1]
		if last.text = strings.TrimRight(last.text, " "); last.text != "" {
			break
		}
		row = row[:len(row)-1]
	}
	return row
}

// expandTabs replaces each tab of a line with spaces up to the next tab stop.
func expandTabs(line string) string {
	if !strings.Contains(line, "\t") {
		return line
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(line, "\t")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		out.WriteString(strings.Repeat(" ", tabWidth-ansi.StringWidth(before)%tabWidth))
		line = after
	}
}
