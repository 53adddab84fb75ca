// Package redact hides credential-like text behind numbered placeholders.
//
// A Masker finds exact values that it was given, tokens with a known prefix,
// values assigned to a secret-sounding name, passwords in URLs and the bodies of
// private keys. It makes one skip the text and looks closer only at a keyword.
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
	// keywords has each pair of bytes at which a closer look may find something.
	keywords filter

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
			m.keywords.add(pairKey(kind.prefixes))
		}
	}
	for next := range uint16(256) {
		m.keywords.add(next<<8 | ':')
		m.keywords.add(next<<8 | '=')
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
}

// Stream begins a text.
func (m *Masker) Stream() *Stream { return &Stream{masker: m} }

// Skip passes quickly over lines that will not be shown, noting only whether a
// private key is still open after them.
func (s *Stream) Skip(lines string) { s.key.scan(lines, nil) }

// Find returns the secrets of the next lines, in order and without overlaps.
func (s *Stream) Find(lines string) []Span {
	spans := s.key.scan(lines, nil)
	spans = s.masker.findExact(lines, spans)
	spans = merge(s.masker.findPatterns(lines, spans))
	for i, span := range spans {
		spans[i].Placeholder = s.masker.placeholder(lines[span.Start:span.End])
	}
	return spans
}

func (m *Masker) findPatterns(text string, spans []Span) []Span {
	for i := 0; i+1 < len(text); i++ {
		if !m.keywords.has(pairKey(text[i : i+2])) {
			continue
		}
		var span Span
		switch c := text[i]; {
		case c == ':' && strings.HasPrefix(text[i:], "://"):
			span = urlPassword(text, i+len("://"))
		case c == ':' || c == '=':
			span = assignedSecret(text, i)
		case startsWord(text, i):
			span = tokenAt(text, i, m.tokens[c])
		}
		if span.End > span.Start {
			spans = append(spans, span)
			i = span.End - 1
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
