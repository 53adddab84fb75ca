package prompt

import (
	_ "embed"
	"fmt"
	"strings"

	"ambit/internal/llm"
	"ambit/internal/truncate"
)

//go:embed small.md
var smallSystem string

// resultNotes is how far a result may exceed the room, so that one which its tool has fitted keeps its closing notes.
const resultNotes = 600

// OfferedTools returns the names of the tools that small-model mode has offered, or nil outside that mode.
func (t *Transcript) OfferedTools() (names []string) {
	if t.prefix == nil || t.prefix.ResultLimit == 0 {
		return nil
	}
	for _, each := range t.prefix.Tools {
		names = append(names, each.Name)
	}
	return names
}

// LastRequest returns the text of the user's latest message.
func (t *Transcript) LastRequest() string {
	if len(t.kept.requests) == 0 {
		return ""
	}
	return t.kept.requests[len(t.kept.requests)-1].Text
}

// IsContextUpdate reports whether a message is from Ambit, such as the date or the overview of the workspace.
func IsContextUpdate(message *llm.Message) bool {
	return message.Role == llm.User && strings.HasPrefix(message.Text(), "<ambit>")
}

// fitted returns a result as a small model gets it: the start, the end, and how to read what is between.
func (t *Transcript) fitted(text string) string {
	if t.prefix == nil || t.prefix.ResultLimit == 0 || len(text) <= t.prefix.ResultLimit+resultNotes {
		return text
	}
	room := t.prefix.ResultLimit
	head, tail := breakBefore(text, room*2/3), breakBefore(text, len(text)-room/3)
	var parts []string
	for rest := text[head:tail]; rest != ""; {
		end := breakBefore(rest, room)
		parts, rest = append(parts, rest[:end]), rest[end:]
	}
	first := len(t.withheld) + 1
	for i, part := range parts {
		if i < len(parts)-1 {
			part = strings.TrimSuffix(part, "\n") + fmt.Sprintf("\n[%s]", readMoreHint(first+i+1))
		}
		t.withheld = append(t.withheld, part)
	}
	return fmt.Sprintf("%s\n[%d bytes are left out here. %s]\n%s", strings.TrimSuffix(text[:head], "\n"), tail-head, readMoreHint(first), text[tail:])
}

func readMoreHint(part int) string {
	return fmt.Sprintf(`To read on, use call_tool with name "read_more" and arguments {"part": %d}.`, part)
}

// OmittedPart returns a part, counted from 1, of what was left out of the results.
func (t *Transcript) OmittedPart(part int) (string, bool) {
	if part < 1 || part > len(t.withheld) {
		return "", false
	}
	return t.withheld[part-1], true
}

// breakBefore returns the start of a line shortly before limit, or else that of a character.
func breakBefore(text string, limit int) int {
	const near = 200
	if limit >= len(text) {
		return len(text)
	}
	if at := strings.LastIndexByte(text[:limit], '\n'); at >= max(limit-near, 0) {
		return at + 1
	}
	return truncate.Boundary(text, limit)
}
