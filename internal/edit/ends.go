package edit

import "strings"

// longestEnd is the size of the longest line end.
const longestEnd = 3

// lineSeparator returns the Unicode character that ends the lines of a text
// which begins without CR or LF, or nothing. Elsewhere such a character is
// content, as it is in a string of a minified file.
func lineSeparator[T string | []byte](text T) string {
	const longLine = 200
	text = text[:min(len(text), HeadSize/8)]
	for i := range len(text) {
		if text[i] == '\r' || text[i] == '\n' {
			return ""
		}
	}
	head := string(text)
	for _, separator := range []string{"\u0085", "\u2028", "\u2029"} {
		if count := strings.Count(head, separator); count >= 2 && count*longLine >= len(head) {
			return separator
		}
	}
	return ""
}

// unusualEnd returns the size of the line end that text begins with, unless that is LF or CRLF:
// a lone CR, the CR CR LF of a file that was converted twice, or separator.
func unusualEnd[T string | []byte](text T, separator string) int {
	begins := func(prefix string) bool { return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix }
	switch {
	case begins("\r\n"):
		return 0
	case begins("\r\r\n"):
		return len("\r\r\n")
	case begins("\r"):
		return len("\r")
	case begins(separator):
		return len(separator)
	}
	return 0
}

// endsLayer shows each unusual line end as LF.
func endsLayer(text, separator string) layer {
	var splices []splice
	if separator == "" && !strings.Contains(text, "\r") {
		return layer{text: text}
	}
	for i := 0; i < len(text); i++ {
		if text[i] != '\r' && separator == "" {
			continue
		}
		if size := unusualEnd(text[i:], separator); size > 0 {
			splices = append(splices, splice{span{i, i + size}, "\n"})
			i += size - 1
		}
	}
	return newLayer(text, splices)
}

// Lines returns text with its unusual line ends as LF, as a model is shown them.
func Lines(text string) string { return endsLayer(text, lineSeparator(text)).text }

// restoreEnds turns splices of ends.text into splices of source. New lines get
// the line ends that they replace, or else that of the line they are in.
func restoreEnds(source string, ends layer, splices []splice) []splice {
	restored := ends.spliceSource(splices)
	if len(ends.swaps) == 0 {
		return restored
	}
	for i, s := range splices {
		lines := strings.SplitAfter(s.text, "\n")
		oneToOne := len(lines)-1 == strings.Count(ends.text[s.start:s.end], "\n")
		at := s.start
		for j, line := range lines[:len(lines)-1] {
			end := nearestLF(ends.text, at)
			if oneToOne {
				at = end + 1
			}
			if !strings.HasSuffix(line, "\r\n") {
				lines[j] = strings.TrimSuffix(line, "\n") + source[ends.toSource(end):ends.toSource(end+1)]
			}
		}
		restored[i].text = strings.Join(lines, "")
	}
	return restored
}

// nearestLF returns where the line at offset ends; for a last line without an end, where the line before does.
func nearestLF(text string, offset int) int {
	if i := strings.IndexByte(text[offset:], '\n'); i >= 0 {
		return offset + i
	}
	return strings.LastIndexByte(text, '\n')
}
