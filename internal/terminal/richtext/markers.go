package richtext

import "strings"

const (
	tabWidth   = 4
	codeIndent = 4
)

// indentation splits a line into the width of its leading white space and the rest.
func indentation(line string) (cells int, rest string) {
	rest = strings.TrimLeft(line, " \t")
	lead := line[:len(line)-len(rest)]
	return len(lead) + (tabWidth-1)*strings.Count(lead, "\t"), rest
}

// unindent removes up to that many cells of leading white space.
func unindent(line string, cells int) string {
	for ; cells > 0 && line != ""; cells-- {
		switch line[0] {
		case ' ':
			line = line[1:]
		case '\t':
			line = strings.Repeat(" ", tabWidth-1) + line[1:]
		}
	}
	return line
}

// run counts how often text repeats its first byte at its start.
func run(text string) int {
	n := 0
	for n < len(text) && text[n] == text[0] {
		n++
	}
	return n
}

func startsWithAny(text, set string) bool { return text != "" && strings.IndexByte(set, text[0]) >= 0 }

func endsWithAny(text, set string) bool { return startsWithAny(text[max(len(text)-1, 0):], set) }

func endsMarker(rest string) bool { return rest == "" || rest[0] == ' ' || rest[0] == '\t' }

// listMarker returns the "-" or "12." that starts an item, or "".
func listMarker(line string) string {
	digits := len(line) - len(strings.TrimLeft(line, "0123456789"))
	signs := "-+*"
	if digits > 0 {
		signs = ".)"
	}
	if digits > 9 || !startsWithAny(line[digits:], signs) || !endsMarker(line[digits+1:]) {
		return ""
	}
	return line[:digits+1]
}

// fenceMarker returns the backticks or tildes that open a fence, or "".
func fenceMarker(line string) string {
	n := run(line)
	if n >= 3 && (line[0] == '~' || line[0] == '`' && !strings.Contains(line[n:], "`")) {
		return line[:n]
	}
	return ""
}

func isRule(line string) bool {
	if !startsWithAny(line, "-*_") {
		return false
	}
	return strings.Trim(line, line[:1]+" \t") == "" && strings.Count(line, line[:1]) >= 3
}

// heading reads "## Title". The level of any other line is 0.
func heading(line string) (level int, title string) {
	level = run(line)
	if level == 0 || level > 6 || line[0] != '#' || !endsMarker(line[level:]) {
		return 0, ""
	}
	title = line[level:]
	if open := strings.TrimRight(strings.TrimRight(title, " \t"), "#"); strings.HasSuffix(open, " ") {
		title = open
	}
	return level, strings.TrimLeft(title, " \t")
}

// outsideMarkup estimates where text can be cut without parting a pair of inline marks.
// It returns the offset after the last such space, or 0, and whether the end of the text is such a place.
func outsideMarkup(text string) (afterSpace int, atEnd bool) {
	ticks, brackets, emphasis := 0, 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '`':
			n := run(text[i:])
			switch ticks {
			case 0:
				ticks = n
			case n:
				ticks = 0
			}
			i += n - 1
		case ticks > 0:
		case c == '\\':
			i++
		case c == '[' || c == '(':
			brackets++
		case c == ']' || c == ')':
			brackets = max(brackets-1, 0)
		case c == '*' || c == '_' || c == '~':
			n := run(text[i:])
			if !endsMarker(text[i+n:]) && (i == 0 || text[i-1] <= ' ') {
				emphasis = true
			} else if i > 0 && text[i-1] > ' ' {
				emphasis = false
			}
			i += n - 1
		case c == ' ' && brackets == 0 && !emphasis:
			afterSpace = i + 1
		}
	}
	return afterSpace, ticks == 0 && brackets == 0 && !emphasis
}
