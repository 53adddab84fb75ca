package guide

import (
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"ambit/internal/llm"
)

// streamFilter shows a step as it comes: its thought as reasoning, and an answer as text.
type streamFilter struct {
	emit func(llm.Delta)
	// written is the reply so far, and said the part of it that was shown as text.
	written, said strings.Builder
	// plain says that the reply is no JSON, and passes as it is.
	plain                   bool
	thought, answer, giveUp member
	tool                    string
}

func (s *streamFilter) pass(delta llm.Delta) {
	if delta.Kind != llm.DeltaText || s.plain {
		if s.emit != nil {
			s.emit(delta)
		}
		return
	}
	s.written.WriteString(delta.Text)
	text := s.written.String()
	if start := strings.TrimSpace(text); start != "" && start[0] != '{' {
		s.showAll()
		return
	}
	s.show(llm.DeltaReasoning, s.thought.more(text, "thought"))
	if s.tool == "" {
		if name := gjson.Get(text, "tool"); gjson.Valid(name.Raw) {
			s.tool = name.Str
			s.show(llm.DeltaCall, s.tool)
		}
	}
	if s.tool == "" {
		words := s.answer.more(text, answer) + s.giveUp.more(text, giveUp)
		s.said.WriteString(words)
		s.show(llm.DeltaText, words)
	}
}

// showAll shows a reply that turns out to be no step, as it is.
func (s *streamFilter) showAll() {
	if !s.plain {
		s.plain = true
		s.show(llm.DeltaText, s.written.String())
	}
}

func (s *streamFilter) show(kind llm.DeltaKind, text string) {
	if text != "" && s.emit != nil {
		s.emit(llm.Delta{Kind: kind, Text: text})
	}
}

// member decodes a string of a JSON object that is still being written.
type member struct {
	// at is where the part that is yet to be decoded starts, or zero before the string has begun.
	at    int
	ended bool
}

// more returns what has been added to the member with this key since the last call.
func (m *member) more(object, key string) string {
	if m.at == 0 {
		_, rest, found := strings.Cut(object, `"`+key+`":`)
		if rest = strings.TrimLeft(rest, " \t\r\n"); !found || !strings.HasPrefix(rest, `"`) {
			return ""
		}
		m.at = len(object) - len(rest) + 1
	}
	end := m.at
	for !m.ended && end < len(object) {
		size := characterSize(object[end:])
		if m.ended = object[end] == '"'; m.ended || end+size > len(object) {
			break
		}
		end += size
	}
	added := object[m.at:end]
	m.at = end
	return gjson.Parse(`"` + added + `"`).Str
}

// characterSize returns the bytes of the character that starts a part of a JSON string, which may be more than there are yet.
func characterSize(text string) int {
	const escape = len(`\u0000`)
	switch {
	case text[0] != '\\' && !utf8.FullRuneInString(text):
		return utf8.UTFMax
	case text[0] != '\\':
		_, size := utf8.DecodeRuneInString(text)
		return size
	case !strings.HasPrefix(text, `\u`):
		return len(`\n`)
	case len(text) >= escape && strings.ContainsAny(text[2:3], "dD") && strings.ContainsAny(text[3:4], "89abAB"):
		return 2 * escape // the first half of a surrogate pair
	}
	return escape
}
