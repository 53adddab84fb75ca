package lsp

import (
	"errors"
	"slices"
	"sort"
	"strings"
	"unicode/utf16"
)

// Text converts between positions and byte offsets. Its lines end in LF, CRLF or CR.
type Text struct {
	content string
	starts  []int
}

// NewText takes UTF-8.
func NewText(content string) Text {
	starts := []int{0}
	for i := range len(content) {
		if content[i] == '\n' || content[i] == '\r' && !strings.HasPrefix(content[i+1:], "\n") {
			starts = append(starts, i+1)
		}
	}
	return Text{content, starts}
}

func (t Text) String() string { return t.content }

// Line returns a line without its end, or nothing if there is no such line.
func (t Text) Line(number int) string {
	if number < 0 || number >= len(t.starts) {
		return ""
	}
	end := len(t.content)
	if number+1 < len(t.starts) {
		end = t.starts[number+1]
	}
	return strings.TrimRight(t.content[t.starts[number]:end], "\r\n")
}

// Offset takes a position past the end of a line, or of the text, for that end.
func (t Text) Offset(at Position) int {
	if at.Line < 0 || at.Line >= len(t.starts) {
		return len(t.content)
	}
	line, units := t.Line(at.Line), 0
	for i, r := range line {
		if units >= at.Character {
			return t.starts[at.Line] + i
		}
		units += utf16.RuneLen(r)
	}
	return t.starts[at.Line] + len(line)
}

// Position is the inverse of Offset.
func (t Text) Position(offset int) Position {
	at := Position{Line: sort.SearchInts(t.starts, offset+1) - 1}
	for _, r := range t.content[t.starts[at.Line]:offset] {
		at.Character += utf16.RuneLen(r)
	}
	return at
}

// Apply makes edits whose ranges all refer to t. A repeated edit counts once.
func (t Text) Apply(edits []TextEdit) (string, error) {
	edits = slices.Clone(edits)
	sort.SliceStable(edits, func(i, j int) bool { return edits[i].Range.Start.Compare(edits[j].Range.Start) < 0 })
	var out strings.Builder
	done := 0
	for _, edit := range slices.Compact(edits) {
		start, end := t.Offset(edit.Range.Start), t.Offset(edit.Range.End)
		if start < done || end < start {
			return "", errors.New("the server's edits overlap")
		}
		out.WriteString(t.content[done:start])
		out.WriteString(edit.NewText)
		done = end
	}
	return out.String() + t.content[done:], nil
}
