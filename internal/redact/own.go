package redact

import (
	"encoding/json"
	"hash/maphash"
	"slices"
	"strings"
	"sync"
)

// ownText has the words that the model has written. Hiding one from it would protect nothing.
type ownText struct {
	mu sync.Mutex
	// unread has the calls' arguments that are not yet in words. Most conversations never need them.
	unread []string
	seed   maphash.Seed
	words  map[uint64]bool
}

// AddOwn takes the arguments of a model's call, as JSON. What they hold is no longer masked for its looks.
// A value that was given to Add still is, so a right guess uncovers none of those.
func (m *Masker) AddOwn(arguments string) {
	m.own.mu.Lock()
	defer m.own.mu.Unlock()
	m.own.unread = append(m.own.unread, arguments)
}

// HoldsSecret reports whether text has anything that looks like a secret, even if the model wrote it.
func (m *Masker) HoldsSecret(text string) bool {
	return m.HoldsAdded(text) || len(m.findPatterns(text, "", new(keyState).scan(text))) > 0
}

// withoutOwn drops the spans of text that the model has written.
func (m *Masker) withoutOwn(text string, spans []Span) []Span {
	if len(spans) == 0 {
		return spans
	}
	own := &m.own
	own.mu.Lock()
	defer own.mu.Unlock()
	for _, arguments := range own.unread {
		decoder := json.NewDecoder(strings.NewReader(arguments))
		for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
			if written, isString := token.(string); isString {
				own.add(written, m.findPatterns(written, "", new(keyState).scan(written)))
			}
		}
	}
	own.unread = nil
	return slices.DeleteFunc(spans, func(span Span) bool {
		return own.words != nil && own.words[maphash.String(own.seed, text[span.Start:span.End])]
	})
}

// add takes what would be masked in text, and its words, which may be masked where a program prints them beside a name.
func (o *ownText) add(text string, spans []Span) {
	if o.words == nil {
		o.seed, o.words = maphash.MakeSeed(), map[uint64]bool{}
	}
	for _, span := range spans {
		o.words[maphash.String(o.seed, text[span.Start:span.End])] = true
	}
	for _, separators := range []string{"\"'`", "\"'`=:,;()"} {
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r <= ' ' || strings.ContainsRune(separators, r) }) {
			if len(word) >= 4 {
				o.words[maphash.String(o.seed, word)] = true
			}
		}
	}
}
