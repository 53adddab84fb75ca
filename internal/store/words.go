package store

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"ambit/internal/event"
)

// minPrefix is the length from which a word of a query also finds longer ones.
const minPrefix = 3

// MessageText returns what search sees of an event: what the user typed or the model answered.
func MessageText(data event.Payload) string {
	switch data := data.(type) {
	case *event.UserMessage:
		return norm.NFC.String(data.Text)
	case *event.Reply:
		return norm.NFC.String(data.Message.Text())
	}
	return ""
}

// unspaced reports whether r is of a script in which spaces do not set words apart from their endings or neighbours.
func unspaced(r rune) bool {
	return r >= 0x0E00 && (r == 'ー' || unicode.In(r, unicode.Hangul, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai))
}

// pairs makes each unspaced character start a word of its own, with the next
// one if there is any, so that any part of such text can be found.
func pairs(text []rune) string {
	var words strings.Builder
	for i, r := range text {
		if !unspaced(r) {
			words.WriteRune(r)
			continue
		}
		words.WriteByte(' ')
		words.WriteRune(r)
		if i+1 < len(text) && unspaced(text[i+1]) {
			words.WriteRune(text[i+1])
		}
		words.WriteByte(' ')
	}
	return words.String()
}

// fold puts text in lower case and without accents, as the index does.
func fold(text string) string {
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(text)))
}

// startsAWord reports whether text holds term at the start of a word. In an unspaced script, one can start anywhere.
func startsAWord(text, term string) bool {
	inWord := false
	for i, r := range text {
		if (!inWord || unspaced(r)) && strings.HasPrefix(text[i:], term) {
			return true
		}
		inWord = unicode.In(r, unicode.L, unicode.N) && !unspaced(r)
	}
	return false
}

// QueryTerms returns the words of a query, without the punctuation around them.
func QueryTerms(query string) []string {
	var terms []string
	for _, word := range strings.FieldsFunc(norm.NFC.String(query), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		if word = strings.TrimFunc(word, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }); word != "" {
			terms = append(terms, word)
		}
	}
	return terms
}

// expression turns a query into quoted phrases, so that none of it is FTS5's syntax.
func expression(query string) string {
	var phrases []string
	for _, term := range QueryTerms(query) {
		text := []rune(term)
		last := len(text) - 1
		words, open := pairs(text), len(text) >= minPrefix || unspaced(text[last])
		if last > 0 && unspaced(text[last]) && unspaced(text[last-1]) {
			// The pair before holds the last character, whatever follows it in a message.
			words, open = strings.TrimSuffix(words, string(text[last])+" "), false
		}
		phrase := `"` + strings.ReplaceAll(words, `"`, " ") + `"`
		if open {
			phrase += "*"
		}
		phrases = append(phrases, phrase)
	}
	return strings.Join(phrases, " ")
}
