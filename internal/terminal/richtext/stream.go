// Package richtext styles Markdown and diffs for a terminal.
//
// Every line that it returns stands alone: it has no newline or tab, and closes its own styles and links.
// The text cannot drive the terminal, since invisible characters are escaped. A link shows where it leads.
//
// Markdown is read a line at a time, so that a finished line can go to the scrollback while the rest still arrives.
// The result depends only on the text, the theme and the width, never on how the text was cut into deltas.
// It differs from CommonMark where that would need the whole text, or would lose part of it:
// a single newline stays a line break, and HTML and reference links show as they were written.
package richtext

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// maxPiece is the most bytes of one line that are read at once.
const maxPiece = 2048

// Stream renders Markdown as it arrives. The zero value is ready. It is not safe for concurrent use.
type Stream struct {
	unread   []byte
	document document
}

// Write adds text, which may end anywhere, even inside a character.
func (s *Stream) Write(text string) { s.unread = append(s.unread, text...) }

// Take returns the lines that are final and not yet taken, and after them those that may still change.
// Lines of code are not wrapped, so they can be wider than width.
func (s *Stream) Take(theme Theme, width int) (final, pending []string) {
	s.advance(theme, width)
	final, s.document.out = s.document.out, nil

	// The copy may append to the slices that it shares, but containers are changed in place.
	preview := s.document
	preview.preview = true
	preview.containers = slices.Clone(preview.containers)
	return final, preview.finish(string(wholeCharacters(s.unread)))
}

// Close returns all the lines that are not yet taken, and resets the stream.
func (s *Stream) Close(theme Theme, width int) []string {
	s.advance(theme, width)
	lines := s.document.finish(string(s.unread))
	*s = Stream{}
	return lines
}

// advance reads every whole line, and every whole piece of a long one.
func (s *Stream) advance(theme Theme, width int) {
	s.document.resize(theme, width)
	for {
		window := s.unread[:min(len(s.unread), maxPiece+1)]
		if end := bytes.IndexByte(window, '\n'); end >= 0 {
			s.document.read(string(window[:end]), true)
			s.unread = s.unread[end+1:]
			continue
		}
		if len(window) <= maxPiece {
			return
		}
		piece := string(wholeCharacters(window[:maxPiece]))
		if end, _ := outsideMarkup(piece); end > maxPiece/4 {
			piece = piece[:end]
		}
		s.document.read(piece, false)
		s.unread = s.unread[len(piece):]
	}
}

// wholeCharacters drops the start of a character from the end of text.
func wholeCharacters(text []byte) []byte {
	for i := len(text) - 1; i >= max(0, len(text)-utf8.UTFMax); i-- {
		if utf8.RuneStart(text[i]) && !utf8.FullRune(text[i:]) {
			return text[:i]
		}
	}
	return text
}
