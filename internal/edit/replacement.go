package edit

import (
	"errors"
	"strings"
)

// replacement returns wanted as the file would write it at this match: with its
// indentation and line ends. old and wanted have LF line ends. Lines that the two
// share at their start and end are taken from the file as they are.
func (m match) replacement(text, old, wanted, lineEnd string) (string, error) {
	actual := strings.SplitAfter(text[m.start:m.end], "\n")
	oldLines, newLines := strings.SplitAfter(old, "\n"), strings.SplitAfter(wanted, "\n")
	head, tail, shortest := 0, 0, min(len(oldLines), len(newLines))
	for head < shortest && oldLines[head] == newLines[head] {
		head++
	}
	for tail < shortest-head && oldLines[len(oldLines)-1-tail] == newLines[len(newLines)-1-tail] {
		tail++
	}
	replaced, written := actual[head:len(actual)-tail], newLines[head:len(newLines)-tail]
	lineEnd = commonLineEnd(strings.Join(replaced, ""), commonLineEnd(text[m.start:m.end], lineEnd))

	var result strings.Builder
	result.WriteString(strings.Join(actual[:head], ""))
	for i, line := range written {
		line, ended := strings.CutSuffix(line, "\n")
		line, err := m.shift.apply(line)
		if err != nil {
			return "", err
		}
		result.WriteString(line)
		if ended && len(written) == len(replaced) {
			result.WriteString(commonLineEnd(replaced[i], lineEnd))
		} else if ended {
			result.WriteString(lineEnd)
		}
	}
	result.WriteString(strings.Join(actual[len(actual)-tail:], ""))
	return result.String(), nil
}

func (s indentShift) apply(line string) (string, error) {
	if s == (indentShift{}) || line == "" {
		return line, nil
	}
	rest, ok := strings.CutPrefix(line, s.remove)
	switch {
	case strings.TrimSpace(line) == "":
		return "", nil
	case !ok:
		return "", errors.New("old is indented more than the file, and new cannot be shifted to fit. Give both with the file's own indentation")
	case strings.HasSuffix(s.add, "\t") && strings.HasPrefix(rest, "  "):
		return "", errors.New("the file is indented with tabs here, but new is indented with spaces. Give old and new with the file's own indentation")
	}
	return s.add + rest, nil
}

// commonLineEnd returns the line end that text has more of, or otherwise if it has no more of either.
func commonLineEnd(text, otherwise string) string {
	crlf := strings.Count(text, "\r\n")
	switch lf := strings.Count(text, "\n") - crlf; {
	case crlf > lf:
		return "\r\n"
	case lf > crlf:
		return "\n"
	}
	return otherwise
}

// lineEnds finds the line end in force at rising offsets, skipping the text once.
type lineEnds struct {
	text    string
	until   int
	current string
}

// at returns the end of the line that offset is in; for a last line without one, that of the line before.
func (l *lineEnds) at(offset int) string {
	if offset < l.until {
		return l.current
	}
	i := strings.IndexByte(l.text[offset:], '\n')
	if i >= 0 {
		i += offset
		l.until = i + 1
	} else {
		i, l.until = strings.LastIndexByte(l.text, '\n'), len(l.text)+1
	}
	if l.current = "\n"; i > 0 && l.text[i-1] == '\r' {
		l.current = "\r\n"
	}
	return l.current
}
