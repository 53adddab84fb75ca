package textcall

import (
	"slices"
	"strings"
	"unicode"

	"ambit/internal/llm"
)

// streamFilter passes a reply's text on as it comes, up to where a call may begin.
type streamFilter struct {
	tools []llm.Tool
	emit  func(llm.Delta)
	text  strings.Builder
	shown int
	// holding says that the rest waits for the end of the reply.
	holding bool
}

func (s *streamFilter) pass(delta llm.Delta) {
	if delta.Kind != llm.DeltaText {
		s.emit(delta)
		return
	}
	if s.text.WriteString(delta.Text); s.holding {
		return
	}
	text := s.text.String()
	if s.shown == 0 && mayBeBare(strings.TrimSpace(text), s.tools) {
		_, s.holding = markerAt(strings.TrimSpace(text))
		return
	}
	end := len(text)
	for i := s.shown; i < len(text) && end == len(text); i++ {
		if text[i] != '<' && text[i] != '[' {
			continue
		}
		_, whole := markerAt(text[i:])
		begun := slices.ContainsFunc(markers(), func(m marker) bool { return strings.HasPrefix(m.open, text[i:]) })
		if (whole || begun) && !inCode(text[:i]) {
			end, s.holding = i, whole
		}
	}
	s.show(strings.TrimRightFunc(text[:end], unicode.IsSpace))
}

// finish shows what is left of the text that turned out to be for the user.
func (s *streamFilter) finish(text string) { s.show(text) }

func (s *streamFilter) show(text string) {
	if len(text) > s.shown {
		s.emit(llm.Delta{Kind: llm.DeltaText, Text: text[s.shown:]})
		s.shown = len(text)
	}
}

// mayBeBare reports whether a reply that starts so may be nothing but a call without a marker.
func mayBeBare(start string, tools []llm.Tool) bool {
	agrees := func(text, with string) bool { return strings.HasPrefix(text, with) || strings.HasPrefix(with, text) }
	if agrees(start, fence) {
		language, rest, whole := strings.Cut(strings.TrimLeft(start, "`"), "\n")
		if !whole {
			return true
		}
		if start = strings.TrimSpace(rest); !isCallLanguage(language) {
			return false
		}
	}
	if _, marked := markerAt(start); marked || agrees(start, phiList) || slices.ContainsFunc(markers(), func(m marker) bool { return agrees(start, m.open) }) {
		return true
	}
	start = strings.TrimSpace(strings.TrimPrefix(start, "["))
	return agrees(start, "{") || slices.ContainsFunc(tools, func(t llm.Tool) bool { return agrees(start, t.Name+"(") })
}
