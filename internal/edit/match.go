package edit

import (
	"fmt"
	"strings"
)

const blanks = " \t"

// tolerance is what matching overlooks. Each level includes those before it.
type tolerance int

const (
	exactly tolerance = iota
	anyLineEnds
	anyTrailingSpace
	anyIndent
)

// match is a place in the shown text, and how its indentation differs from the old text's.
type match struct {
	span
	shift indentShift
}

// find returns the places of e.Old, and the difference that was overlooked.
func (v *view) find(e Edit) ([]match, string, error) {
	first := exactly
	if e.All {
		first = anyLineEnds // a model cannot see line ends, so all means with any
	}
	for level := first; level <= anyIndent; level++ {
		if level > anyLineEnds && strings.TrimSpace(e.Old) == "" {
			break
		}
		matches, uneven := v.findAt(level, e)
		switch {
		case len(matches) > maxMatches && e.All:
			return nil, "", fmt.Errorf("old matches more than the limit of %d places. Use a command for this change", maxMatches)
		case len(matches) > 1 && !e.All:
			return nil, "", ambiguous(v.text(), matches)
		case len(matches) > 0:
			return matches, [...]string{anyTrailingSpace: "trailing space", anyIndent: "indentation"}[level], nil
		case uneven != nil:
			return nil, "", unevenIndent(v.text(), *uneven, e.Old)
		}
	}
	return nil, "", miss(v.text(), toLF(e.Old), toLF(e.New))
}

// findAt also returns the first place that differs only in indentation, but not uniformly.
func (v *view) findAt(level tolerance, e Edit) (matches []match, uneven *span) {
	text, needle := strip(v.text(), level), strip(e.Old, level).text
	old := toLF(e.Old)
	toLineEnd := level >= anyTrailingSpace && strings.TrimRight(old, blanks) != old
	for from := 0; len(matches) <= maxMatches; {
		i := strings.Index(text.text[from:], needle)
		if i < 0 {
			break
		}
		at := span{from + i, from + i + len(needle)}
		from = at.start + 1 // overlapping places are ambiguous too
		found := match{span: text.spanSource(at)}
		switch {
		case v.masked.splits(found.start) || v.masked.splits(found.end):
			continue
		case toLineEnd && at.end < len(text.text) && text.text[at.end] != '\n':
			continue
		case level == anyIndent:
			if at.start > 0 && text.text[at.start-1] != '\n' && needle[0] != '\n' {
				continue
			}
			var uniform bool
			if found.shift, uniform = shiftBetween(old, v.text()[found.start:found.end]); !uniform {
				if uneven == nil {
					uneven = &found.span
				}
				continue
			}
		case level == exactly && needle[0] == '\n' && strings.HasSuffix(v.text()[:found.start], "\r"):
			found.start--
		}
		if toLineEnd {
			rest := v.text()[found.end:]
			found.end += len(rest) - len(strings.TrimLeft(rest, blanks))
		}
		if last := len(matches) - 1; e.All && last >= 0 && found.start < matches[last].end {
			continue
		}
		if matches = append(matches, found); e.All {
			from = at.end
		}
	}
	return matches, uneven
}

// strip drops from each line what level overlooks.
func strip(text string, level tolerance) layer {
	if level == exactly || level == anyLineEnds && !strings.Contains(text, "\r\n") {
		return layer{text: text}
	}
	drops := make([]splice, 0, strings.Count(text, "\n")+1)
	start := 0
	for line := range strings.Lines(text) {
		kept := TrimLineEnd(line)
		if level >= anyTrailingSpace {
			kept = strings.TrimRight(kept, blanks)
		}
		if indent := len(indentOf(kept)); level == anyIndent && indent > 0 {
			drops = append(drops, splice{span: span{start, start + indent}})
		}
		if end := len(strings.TrimSuffix(line, "\n")); len(kept) < end {
			drops = append(drops, splice{span: span{start + len(kept), start + end}})
		}
		start += len(line)
	}
	return newLayer(text, drops)
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, blanks))] }

// indentShift is what the file has more, or less, at the start of every line.
type indentShift struct{ add, remove string }

func shiftBetween(old, actual string) (shift indentShift, uniform bool) {
	actualLines, known := strings.Split(actual, "\n"), false
	for i, line := range strings.Split(old, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		given, found := indentOf(line), indentOf(actualLines[i])
		var this indentShift
		if extra, ok := strings.CutSuffix(found, given); ok {
			this.add = extra
		} else if this.remove, ok = strings.CutSuffix(given, found); !ok {
			return shift, false
		}
		if known && this != shift {
			return shift, false
		}
		shift, known = this, true
	}
	return shift, true
}
