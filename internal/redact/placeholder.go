package redact

import "strings"

const (
	opening = "[REDACTED-"
	// shape is any placeholder, with 0 for each digit.
	shape = opening + "00000000]"
	// Withheld is the placeholder that commands see. It is the same for every value, so it confirms no guess.
	Withheld = shape
)

// HasPlaceholder reports whether text holds anything shaped like a placeholder.
func HasPlaceholder(text string) bool { return len(Placeholders(text)) > 0 }

// Placeholders returns each piece of text that is shaped like a placeholder.
func Placeholders(text string) []Span {
	var spans []Span
	for start := 0; ; start += len(opening) {
		i := strings.Index(text[start:], opening)
		if i < 0 {
			return spans
		}
		start += i
		if end := start + len(shape); end <= len(text) && fitsShape(text[start:end], 0) {
			spans = append(spans, Span{start, end, text[start:end]})
		}
	}
}

// MayOverlap reports whether an occurrence of literal in masked text could share
// a character with a placeholder, in any case. If not, the unmasked text has the
// literal wherever the masked text does.
func MayOverlap(literal string) bool {
	literal = strings.ToUpper(literal)
	for shift := 1 - len(literal); shift < len(shape); shift++ {
		if fitsShape(literal, shift) {
			return true
		}
	}
	return false
}

// fitsShape lays text over a placeholder, shift bytes in, and compares what overlaps.
func fitsShape(text string, shift int) bool {
	for i := max(0, -shift); i < len(text) && i+shift < len(shape); i++ {
		if want := shape[i+shift]; text[i] != want && (want != '0' || !isDigit(text[i])) {
			return false
		}
	}
	return true
}
