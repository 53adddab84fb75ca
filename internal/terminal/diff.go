package terminal

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"ambit/internal/edit"
	"ambit/internal/msg"
	"ambit/internal/terminal/richtext"
)

// Whole is the number of lines that shows a diff without cutting it.
const Whole = -1

// longLine is the length, in bytes, past which a line of a diff is shortened.
const longLine = 600

func (s *Screen) diff(hunks string, limit int) {
	lines := strings.Split(strings.TrimSuffix(hunks, "\n"), "\n")
	count := len(lines)
	if limit != Whole {
		count = min(count, limit)
	}
	var shown []string
	for at, line := range lines[:count] {
		if line != "" {
			shown = append(shown, line[:1]+shorten(lines, at, limit == Whole))
		}
	}
	s.endLine()
	// Each further row of a long line is marked, so that it cannot pass for anything else.
	const further = margin + "↳"
	room := s.width() - len(margin) - 1
	if s.redirected != nil {
		theme, _ := s.redirected.Look()
		for _, line := range richtext.DiffLines(theme, shown) {
			if ansi.StringWidthWc(line) > room {
				line = strings.ReplaceAll(ansi.HardwrapWc(line, room, true), "\n", "\n"+further)
			}
			s.put(margin+line+"\n", false)
		}
	} else {
		looks := map[byte]style{'+': green, '-': red, '@': cyan, '\\': dim}
		for _, line := range shown {
			s.line(looks[line[0]], margin+strings.ReplaceAll(wrapExactly(line, room, ""), "\n", "\n"+further))
		}
	}
	if rest := len(lines) - count; rest > 0 && limit > 0 {
		s.say(dim, msg.Plural(rest, msg.New("terminal.one_more_diff_line", "  … 1 more line; `ambit changes last` shows the full diff"),
			msg.New("terminal.more_diff_lines", "  … {count} more lines; `ambit changes last` shows the full diff", Number(rest))))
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
