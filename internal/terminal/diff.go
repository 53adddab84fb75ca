package terminal

import (
	"strings"

	"ambit/internal/edit"
)

// Whole is the number of lines that shows a diff without cutting it.
const Whole = -1

// longLine is the length, in bytes, past which a line of a diff is shortened.
const longLine = 600

func (s *Screen) diff(hunks string, limit int) {
	looks := map[byte]style{'+': green, '-': red, '@': cyan, '\\': dim}
	lines := strings.Split(strings.TrimSuffix(hunks, "\n"), "\n")
	for shown, line := range lines {
		if line == "" {
			continue
		}
		if shown == limit {
			if limit > 0 {
				s.line(dim, "  … "+Count(len(lines)-shown, "more line")+"; `ambit changes last` shows the full diff")
			}
			return
		}
		s.line(looks[line[0]], "  "+line[:1]+shorten(lines, shown, limit == Whole))
	}
}

// shorten returns a line of a diff without its mark. Of a very long one it
// leaves out what is the same in its counterpart and, unless the diff is to be whole, more.
func shorten(lines []string, at int, whole bool) string {
	text := strings.TrimSuffix(lines[at][1:], "\r")
	if len(text) <= longLine {
		return text
	}
	start, end := 0, len(text)
	if other, paired := counterpart(lines, at); paired {
		for start < min(len(text), len(other)) && text[start] == other[start] {
			start++
		}
		for end > start && len(other)-(len(text)-end) > start && text[end-1] == other[len(other)-(len(text)-end)-1] {
			end--
		}
	}
	if !whole || lines[at][0] == ' ' {
		return edit.Cut(text, start, longLine)
	}
	// Cut puts a quarter of the width before its focus.
	return edit.Cut(text, start, max(longLine, (end-start+longLine/4)*4/3))
}

// counterpart returns the text of the line that one changed line replaces, or is replaced by.
func counterpart(lines []string, at int) (string, bool) {
	step, mark := 1, "+"
	if lines[at][0] == '+' {
		step, mark = -1, "-"
	} else if lines[at][0] != '-' {
		return "", false
	}
	if at += step; at >= 0 && at < len(lines) && strings.HasPrefix(lines[at], `\`) {
		at += step // past "No newline at end of file"
	}
	if at < 0 || at >= len(lines) {
		return "", false
	}
	return strings.CutPrefix(strings.TrimSuffix(lines[at], "\r"), mark)
}
