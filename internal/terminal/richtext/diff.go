package richtext

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"ambit/internal/proc"
)

// maxWordPairs bounds the work of comparing two lines. Past it, all between their common start and end counts as changed.
const maxWordPairs = 10_000

// DiffLines styles the lines of unified hunks, each of which starts with its mark: +, -, a space, @ or a backslash.
// It returns one line for each, not wrapped. Where a line replaces a similar one, the words that changed are emphasised.
func DiffLines(theme Theme, lines []string) []string {
	parts := make([][]string, len(lines))
	crlf := allCRLF(lines)
	for i, line := range lines {
		if crlf {
			line = strings.TrimSuffix(line, "\r")
		}
		line = strings.ReplaceAll(proc.EscapeInvisible(line), "\n", `\n`)
		_, size := utf8.DecodeRuneInString(line)
		parts[i] = []string{visible(line[:size]) + expandTabs(line[size:])}
	}
	for at := 0; at < len(lines); {
		removed, next := marked(lines, at, "-")
		added, next := marked(lines, next, "+")
		for i := range min(len(removed), len(added)) {
			old, now := removed[i], added[i]
			parts[old], parts[now] = changedWords(parts[old][0], parts[now][0])
		}
		at = max(next, at+1)
	}
	out := make([]string, len(lines))
	for i, line := range lines {
		looks := theme.diffStyles(line[:min(len(line), 1)])
		spans := make([]span, len(parts[i]))
		for n, part := range parts[i] {
			spans[n] = span{part, looks[n%2]}
		}
		out[i] = paint(spans)
	}
	return out
}

// allCRLF reports whether every line of text ends in CRLF. Only then is a carriage return not worth showing.
func allCRLF(lines []string) bool {
	for i, line := range lines {
		isText := startsWithAny(line, "+- ")
		unended := i+1 < len(lines) && strings.HasPrefix(lines[i+1], `\`)
		if isText && !unended && !strings.HasSuffix(line, "\r") {
			return false
		}
	}
	return true
}

// marked returns the run of lines with a mark that starts at next, passing over "\ No newline at end of file".
func marked(lines []string, next int, mark string) (found []int, end int) {
	for ; next < len(lines); next++ {
		if strings.HasPrefix(lines[next], mark) {
			found = append(found, next)
		} else if !strings.HasPrefix(lines[next], `\`) {
			break
		}
	}
	return found, next
}

// diffStyles returns the styles of a line with that mark, and of its changed words.
func (t Theme) diffStyles(mark string) [2]style {
	var look style
	var onDark, onLight [2]uint8
	switch mark {
	case "+":
		look.colour, onDark, onLight = green, [2]uint8{22, 28}, [2]uint8{194, 157}
	case "-":
		look.colour, onDark, onLight = red, [2]uint8{52, 124}, [2]uint8{224, 217}
	case "@":
		return [2]style{{colour: cyan}}
	case `\`:
		return [2]style{{attributes: dim}}
	default:
		return [2]style{}
	}
	switch {
	case t.Colours256 && t.Background == Dark:
		return [2]style{{tint: onDark[0]}, {tint: onDark[1], attributes: bold}}
	case t.Colours256 && t.Background == Light:
		return [2]style{{tint: onLight[0]}, {tint: onLight[1], attributes: bold}}
	}
	return [2]style{look, look.with(reverse)}
}

// changedWords cuts two marked lines into parts that are in turn the same and changed.
// Lines that have little in common stay whole.
func changedWords(old, now string) (oldParts, nowParts []string) {
	a, b := splitWords(old[1:]), splitWords(now[1:])
	keptA, keptB := commonWords(a, b)
	common := 0
	for i, word := range a {
		if keptA[i] {
			common += len(strings.TrimSpace(word))
		}
	}
	shorter := min(len(old)-strings.Count(old, " "), len(now)-strings.Count(now, " ")) - 1
	if common*5 < shorter*2 {
		return []string{old}, []string{now}
	}
	return alternate(old, a, keptA), alternate(now, b, keptB)
}

// splitWords cuts text into runs of letters and digits, runs of spaces, and other characters.
func splitWords(text string) (words []string) {
	kind := func(text string) rune {
		r, _ := utf8.DecodeRuneInString(text)
		if r == '_' || unicode.IsDigit(r) || unicode.IsLetter(r) && !unspaced(text) {
			return 'a'
		}
		return r
	}
	for text != "" {
		end, _ := cluster(text)
		for first := kind(text); (first == 'a' || first == ' ') && end < len(text) && kind(text[end:]) == first; {
			size, _ := cluster(text[end:])
			end += size
		}
		words, text = append(words, text[:end]), text[end:]
	}
	return words
}

// commonWords marks a longest common subsequence.
func commonWords(a, b []string) (keptA, keptB []bool) {
	keptA, keptB = make([]bool, len(a)), make([]bool, len(b))
	start, endA, endB := 0, len(a), len(b)
	for ; start < min(endA, endB) && a[start] == b[start]; start++ {
		keptA[start], keptB[start] = true, true
	}
	for ; start < min(endA, endB) && a[endA-1] == b[endB-1]; endA, endB = endA-1, endB-1 {
		keptA[endA-1], keptB[endB-1] = true, true
	}
	a, b = a[start:endA], b[start:endB]
	if len(a)*len(b) > maxWordPairs {
		return keptA, keptB
	}
	stride := len(b) + 1
	longest := make([]uint16, (len(a)+1)*stride) // for a[i:] and b[j:]
	for i := range slices.Backward(a) {
		for j := range slices.Backward(b) {
			at := i*stride + j
			longest[at] = max(longest[at+1], longest[at+stride])
			if a[i] == b[j] {
				longest[at] = longest[at+stride+1] + 1
			}
		}
	}
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch at := i*stride + j; {
		case a[i] == b[j]:
			keptA[start+i], keptB[start+j] = true, true
			i, j = i+1, j+1
		case longest[at+stride] >= longest[at+1]:
			i++
		default:
			j++
		}
	}
	return keptA, keptB
}

// alternate cuts a marked line where its words turn from kept to changed and back. A space between changed words joins them.
func alternate(line string, words []string, kept []bool) (parts []string) {
	start, end := 0, 1
	for i, word := range words {
		joins := word == " " && i > 0 && i+1 < len(words) && !kept[i-1] && !kept[i+1]
		if changed := !kept[i] || joins; changed != (len(parts)%2 == 1) {
			parts, start = append(parts, line[start:end]), end
		}
		end += len(word)
	}
	return append(parts, line[start:])
}
