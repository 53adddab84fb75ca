// Package truncate shortens UTF-8 text without splitting a character.
package truncate

import "unicode/utf8"

const ellipsis = "…"

// End shortens text to at most limit characters. If it removes any, the last is an ellipsis.
func End(text string, limit int) string {
	if runes := []rune(Head(text, (limit+1)*utf8.UTFMax)); len(runes) > limit {
		return string(runes[:max(limit-1, 0)]) + ellipsis
	}
	return text
}

// Start is End for text whose end matters: it removes the first characters.
func Start(text string, limit int) string {
	if runes := []rune(Tail(text, (limit+1)*utf8.UTFMax)); len(runes) > limit {
		return ellipsis + string(runes[len(runes)-max(limit-1, 0):])
	}
	return text
}

// EndBytes keeps at most size bytes of text, and adds an ellipsis if there were more.
func EndBytes(text string, size int) string {
	if len(text) > size {
		return Head(text, size) + ellipsis
	}
	return text
}

// Head returns as much of the start of text as fits in size bytes.
func Head(text string, size int) string { return text[:Boundary(text, size)] }

// Tail returns as much of the end of text as fits in size bytes.
func Tail(text string, size int) string {
	start := max(len(text)-max(size, 0), 0)
	if before := Boundary(text, start); before < start {
		_, width := utf8.DecodeRuneInString(text[before:])
		start = max(start, before+width)
	}
	return text[start:]
}

// Boundary moves an offset into the range of text, and then back to the start of the character that it is in.
func Boundary(text string, offset int) int {
	offset = min(max(offset, 0), len(text))
	for back := 1; back < utf8.UTFMax && offset > 0 && offset < len(text) && !utf8.RuneStart(text[offset]); back++ {
		offset--
	}
	return offset
}
