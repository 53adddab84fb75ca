// Package redact hides credential-like text behind numbered placeholders.
//
// A Masker finds exact values that it was given, tokens with a known prefix,
// values given to a secret-sounding name, credentials in URLs and the bodies of
// private keys. It makes one pass over the text and looks closer only at a keyword.
//
// A secret never spans lines: each line of a private key gets a placeholder of
// its own, so line numbers stay true. Mask text before cutting it, since half a
// secret cannot be recognised. Text that comes in pieces goes through a Stream
// (whole lines) or a Writer (any pieces).
//
// The number in a placeholder is a keyed hash of the secret. The same key gives
// the same number in any process, and nothing needs to be stored.
package redact

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Masker masks secrets. It is safe for concurrent use.
type Masker struct {
	key    []byte
	tokens tokenIndex
	// starts has each pair of bytes at which a closer look may find something, and keywords the tripleKey of each keyword.
	starts, keywords filter
	own              ownText

	mu sync.RWMutex
	// exact lists values by their first minExact bytes, and exactStarts has the quadKey of each.
	exact       map[string][]string
	exactStarts filter
}

// New returns a Masker whose placeholders are numbered with key.
func New(key []byte) *Masker {
	m := &Masker{key: slices.Clone(key), tokens: indexTokens(), exact: map[string][]string{}}
	for _, kinds := range m.tokens {
		for _, kind := range kinds {
			m.starts.add(pairKey(kind.prefixes))
			m.keywords.add(tripleKey(kind.prefixes))
		}
	}
	for next := range uint16(256) {
		m.starts.add(next<<8 | ':')
		m.starts.add(next<<8 | '=')
	}
	for _, pair := range []string{"</", `",`, "',"} {
		m.starts.add(pairKey(pair))
	}
	return m
}

// Span is a secret at text[Start:End], and what is shown in its place.
type Span struct {
	Start, End  int
	Placeholder string
}

// Find returns the secrets of a whole text, in order and without overlaps.
func (m *Masker) Find(text string) []Span { return m.Stream().Find(text) }

// Mask replaces each secret of a whole text with its placeholder.
func (m *Masker) Mask(text string) string { return Replace(text, m.Find(text)) }

// Replace puts the placeholders of spans, as Find gives them, into text.
func Replace(text string, spans []Span) string {
	if len(spans) == 0 {
		return text
	}
	var masked strings.Builder
	masked.Grow(len(text))
	done := 0
	for _, span := range spans {
		masked.WriteString(text[done:span.Start])
		masked.WriteString(span.Placeholder)
		done = span.End
	}
	masked.WriteString(text[done:])
	return masked.String()
}

// Stream finds the secrets of one text that is given in pieces of whole lines.
// It is not safe for concurrent use.
type Stream struct {
	masker *Masker
	key    keyState
	// above is the end of the last line so far, which may name a value on the next.
	above string
}

// Stream begins a text.
func (m *Masker) Stream() *Stream { return &Stream{masker: m} }

// Skip passes quickly over lines that will not be shown, noting only what the next ones depend on.
func (s *Stream) Skip(lines string) {
	s.key.scan(lines)
	s.keepLastLine(lines)
}

// keepLastLine copies it, since callers use their buffers again.
func (s *Stream) keepLastLine(lines string) {
	if lines != "" {
		s.above = strings.Clone(lastLine(lines))
	}
}

// Find returns the secrets of the next lines, in order and without overlaps.
func (s *Stream) Find(lines string) []Span {
	spans := s.masker.findPatterns(lines, s.above, s.key.scan(lines))
	spans = merge(s.masker.findExact(lines, s.masker.withoutOwn(lines, spans)))
	s.keepLastLine(lines)
	for i, span := range spans {
		spans[i].Placeholder = s.masker.placeholder(lines[span.Start:span.End])
	}
	return spans
}

// findPatterns takes the line before text as above.
func (m *Masker) findPatterns(text, above string, spans []Span) []Span {
	for i := 0; i+1 < len(text); i++ {
		if !m.starts.has(pairKey(text[i : i+2])) {
			continue
		}
		var span Span
		switch c := text[i]; {
		case c == ':' && strings.HasPrefix(text[i:], "://"):
			span = urlPassword(text, i+len("://"))
		case c == ':' || c == '=':
			span = assignedSecret(text, i, above)
		case c == '<':
			span = elementSecret(text, i, above)
		case isQuote(c):
			span = argumentSecret(text, i)
		case i+2 < len(text) && m.keywords.has(tripleKey(text[i:])):
			span = tokenAt(text, i, m.tokens[c])
		}
		if span.End > span.Start {
			spans = append(spans, span)
			i = max(i, span.End-1)
		}
	}
	return spans
}

func merge(spans []Span) []Span {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	merged := spans[:0]
	for _, span := range spans {
		if last := len(merged) - 1; last >= 0 && span.Start < merged[last].End {
			merged[last].End = max(merged[last].End, span.End)
		} else {
			merged = append(merged, span)
		}
	}
	return merged
}

func (m *Masker) placeholder(secret string) string {
	mac := hmac.New(sha256.New, m.key)
	mac.Write([]byte(secret))
	return fmt.Sprintf("%s%08d]", opening, binary.BigEndian.Uint64(mac.Sum(nil))%1e8)
}
