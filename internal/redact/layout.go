package redact

import (
	"slices"
	"strings"
)

const (
	// maxMargin is how many lines of a footer, and of a header, may interrupt a secret.
	maxMargin = 3
	// maxWrapped is how many lines a secret is followed on each side of a page break.
	maxWrapped = 64
)

// FindInDocument is Find for the text of a document, whose layout may have parted a secret. It also finds all that lies
// between a private key's BEGIN and END. If pages is set, it has where each page starts, and any line may have been
// wrapped. The spans in more are hidden with the rest.
func (m *Masker) FindInDocument(text string, pages []int, more []Span) []Span {
	lines := trimmedLines(text)
	spans := m.withoutOwn(text, slices.Concat(more, byLine(lines, wholeKeys(text))))
	spans = append(spans, m.Find(text)...)
	if len(pages) > 0 {
		spans = append(spans, m.findWrapped(text, lines, pages)...)
	}
	spans = merge(spans)
	for i, span := range spans {
		spans[i].Placeholder = m.placeholder(text[span.Start:span.End])
	}
	return spans
}

// FindLabelled returns the secret that a value begins with, if its label, such as "API key:", stands for one.
func FindLabelled(label, value string) (span Span, found bool) {
	name := labelName(label)
	rank := rankName(name)
	if rank == ordinary {
		return Span{}, false
	}
	start := forward(value, 0, isBlank)
	span = Span{Start: start, End: forward(value, start, func(c byte) bool { return c > ' ' })}
	if !isSecret(value[span.Start:span.End], name, rank) {
		span = valueAt(value, start, name, rank, spaced)
	}
	return span, span.End > span.Start
}

func labelName(label string) string {
	if len(label) > maxName {
		return ""
	}
	return strings.Join(strings.FieldsFunc(label, func(r rune) bool { return r >= 0x80 || !isWord(byte(r)) }), "_")
}

// trimmedLines returns the lines that hold anything, without the blanks around them.
func trimmedLines(text string) (lines []Span) {
	at := 0
	for line := range strings.Lines(text) {
		if trimmed := strings.TrimSpace(line); trimmed != "" {
			start := at + strings.Index(line, trimmed)
			lines = append(lines, Span{Start: start, End: start + len(trimmed)})
		}
		at += len(line)
	}
	return lines
}

// lineAt returns the index of the first line that ends after an offset.
func lineAt(lines []Span, offset int) int {
	i, _ := slices.BinarySearchFunc(lines, offset+1, func(line Span, end int) int { return line.End - end })
	return i
}

// byLine returns the pieces of spans that lie on each line.
func byLine(lines, spans []Span) (pieces []Span) {
	for _, span := range spans {
		for i := lineAt(lines, span.Start); i < len(lines) && lines[i].Start < span.End; i++ {
			pieces = append(pieces, Span{Start: max(span.Start, lines[i].Start), End: min(span.End, lines[i].End)})
		}
	}
	return pieces
}

// wholeKeys returns all between a BEGIN and an END marker, if any of it looks like a key. Beside a marker whose
// partner is missing, it returns only what looks like a key.
func wholeKeys(text string) (spans []Span) {
	from, open := 0, false
	for at := 0; ; {
		i := strings.Index(text[at:], keyWord)
		if i < 0 {
			break
		}
		at += i
		label := backward(text, at, isLabel)
		begins := beginsKey(text[:at])
		ends := strings.HasSuffix(text[:label], "-") && strings.HasPrefix(strings.TrimLeft(text[label:], " "), "END ")
		at = forward(text, forward(text, at, isLabel), isDash)
		if !begins && !ends {
			continue
		}
		marker := max(from, backward(text, label, isDash))
		if runs := keyRuns(text[:marker], from); open && ends && len(runs) > 0 {
			spans = append(spans, Span{Start: from, End: marker})
		} else if ends && len(runs) > 0 {
			runs[len(runs)-1].End = marker // the last line may be short
			spans = append(spans, runs...)
		} else if open {
			spans = append(spans, runs...)
		}
		from, open = at, begins
	}
	if open {
		spans = append(spans, keyRuns(text, from)...)
	}
	return spans
}

func isDash(c byte) bool { return c == '-' }

// keyRuns returns the runs of base64 after from that could be lines of a key.
func keyRuns(text string, from int) (runs []Span) {
	for i := from; i < len(text); i++ {
		end := forward(text, i, isBase64)
		if run := text[i:end]; len(run) >= minKeyLine && count(run, isUpper) > 0 && (len(run) >= 2*minKeyLine || generated(run)) {
			runs = append(runs, Span{Start: i, End: end})
		}
		i = end
	}
	return runs
}

// findWrapped returns the pieces of the secrets that show once lines are joined. Nothing tells a wrapped line from
// one that has ended, so a secret at the end of a line takes the next word with it.
func (m *Masker) findWrapped(text string, lines []Span, pages []int) []Span {
	spans := m.findJoined(text, lines)
	// Some secrets are known by their length, or by ending their line, which joining all lines obscures.
	for i := 1; i < len(lines); i++ {
		spans = append(spans, m.findJoined(text, lines[i-1:i+1])...)
	}
	oneWord := func(i int) bool { return !strings.ContainsAny(text[lines[i].Start:lines[i].End], " \t") }
	for _, start := range pages {
		top := lineAt(lines, start)
		for last := max(top-1-maxMargin, 0); last < top; last++ {
			first := last
			for first > 0 && last-first < maxWrapped && oneWord(first) {
				first--
			}
			for next := top; next <= top+maxMargin && next < len(lines); next++ {
				end := next
				for end+1 < len(lines) && end-next < maxWrapped && oneWord(end) {
					end++
				}
				spans = append(spans, m.findJoined(text, slices.Concat(lines[first:last+1], lines[next:end+1]))...)
			}
		}
	}
	return spans
}

// findJoined reads lines of text as one, and returns the pieces of its secrets. A line that ends in a plain word,
// such as Bearer, may have been wrapped inside a secret or at a blank, so both are tried.
func (m *Masker) findJoined(text string, lines []Span) []Span {
	return append(m.findJoinedBy(text, lines, ""), m.findJoinedBy(text, lines, " ")...)
}

func (m *Masker) findJoinedBy(text string, lines []Span, afterWord string) (pieces []Span) {
	var builder strings.Builder
	places := make([]Span, len(lines))
	for i, line := range lines {
		places[i] = Span{Start: builder.Len(), End: builder.Len() + line.End - line.Start}
		content := text[line.Start:line.End]
		builder.WriteString(content)
		if word := content[backward(content, len(content), isAlnum):]; all(word, isLetter) && couldBeWord(word) && count(word, isUpper) <= 1 {
			builder.WriteString(afterWord)
		}
	}
	joined := builder.String()
	found := m.findPatterns(joined, "", nil)
	// A token that starts a line no longer starts a word.
	done := 0
	for _, place := range places {
		if c := joined[place.Start]; place.Start >= done && int(c) < len(m.tokens) {
			if span := tokenAt(joined[place.Start:], 0, m.tokens[c]); span.End > span.Start {
				done = place.Start + span.End
				found = append(found, Span{Start: place.Start + span.Start, End: done})
			}
		}
	}
	for _, span := range m.findExact(joined, m.withoutOwn(joined, found)) {
		first := lineAt(places, span.Start)
		for i, piece := range byLine(places, []Span{span}) {
			shift := lines[first+i].Start - places[first+i].Start
			pieces = append(pieces, Span{Start: piece.Start + shift, End: piece.End + shift})
		}
	}
	return pieces
}
