package edit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"ambit/internal/redact"
)

// ApplyHunks returns the text after a patch's hunks, under the rules of Apply.
//
// A hunk matches whole lines, and is looked for after the hunk before it. Below
// an anchor the first place counts. Without one, there must be no other place
// before the next hunk.
func (t *Text) ApplyHunks(masker *redact.Masker, hunks []Hunk) (*Text, Outcome, error) {
	shown := t.view(masker)
	file := newLineTable(shown.text())
	numbered := func(i int, err error) error {
		if len(hunks) == 1 {
			return err
		}
		return fmt.Errorf("hunk %d of %d: %w", i+1, len(hunks), err)
	}
	places, from := make([]place, len(hunks)), 0
	for i, hunk := range hunks {
		var err error
		if places[i], err = file.place(hunk, from); err != nil {
			return nil, Outcome{}, numbered(i, err)
		}
		from = places[i].end
	}
	var (
		outcome Outcome
		changes []splice
	)
	for i, at := range places {
		err := file.checkUnique(at, places[i+1:])
		if err == nil {
			changes, err = file.appendChanges(changes, hunks[i], at, &outcome)
		}
		if err != nil {
			return nil, Outcome{}, numbered(i, err)
		}
	}
	splices, err := shown.ordered(changes)
	if err != nil {
		return nil, Outcome{}, err
	}
	after, err := t.splice(shown, splices)
	return after, outcome, err
}

// ordered turns changes in any order into splices that go around secrets.
func (v *view) ordered(changes []splice) (splices []splice, err error) {
	if len(changes) == 0 {
		return nil, errors.New("the patch changes nothing in it. Mark removed lines with - and added lines with +")
	}
	slices.SortStableFunc(changes, func(a, b splice) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	for i, change := range changes {
		if i > 0 && change.start < changes[i-1].end {
			return nil, fmt.Errorf("two hunks change line %d. Join them into one", lineAt(v.text(), change.start))
		}
		if splices, err = v.appendSplices(splices, change.span, change.text); err != nil {
			return nil, err
		}
	}
	return splices, nil
}

// lineTable is a shown text by lines. starts has one more entry than lines: the text's end.
type lineTable struct {
	text   string
	lines  []string
	starts []int
}

func newLineTable(text string) lineTable {
	table := lineTable{text: text, starts: []int{0}}
	for line := range strings.Lines(text) {
		table.starts = append(table.starts, table.starts[len(table.lines)]+len(line))
		table.lines = append(table.lines, TrimLineEnd(line))
	}
	return table
}

// place is the lines that a hunk matches.
type place struct {
	start, end int
	level      tolerance
	// otherStarts are the starts of further matches, unless an anchor or the file's end has settled it.
	otherStarts []int
}

func (f lineTable) place(hunk Hunk, from int) (place, error) {
	old := hunk.Old()
	anchor, anchored := f.anchor(hunk.Anchors, from)
	if len(old) == 0 {
		switch {
		case hunk.AtEnd || len(hunk.Anchors) == 0:
			return place{start: len(f.lines), end: len(f.lines)}, nil
		case anchored:
			return place{start: anchor + 1, end: anchor + 1}, nil
		}
		return place{}, errors.New("the line after @@ is not in the file. Give the lines around the new ones, each after a space")
	}
	// A hunk may also be out of order, or share its first lines with the one before.
	firsts := []int{from, 0}
	if anchored {
		// The hunk may quote its anchor, and lines above it.
		quoted := slices.IndexFunc(old, func(line string) bool { return alike(line, f.lines[anchor], anyIndent) })
		top := max(anchor-max(quoted, 0), 0)
		firsts = []int{max(from, top), top}
	}
	if last := len(f.lines) - len(old); hunk.AtEnd && last >= 0 {
		firsts = slices.Insert(firsts, 0, last)
	}
	for _, first := range firsts {
		for level := anyLineEnds; level <= anyIndent; level++ {
			found := f.find(old, first, level)
			if len(found) == 0 {
				continue
			}
			at := place{start: found[0], end: found[0] + len(old), level: level}
			if !anchored {
				at.otherStarts = found[1:]
			}
			return at, nil
		}
	}
	if anchored && len(f.find(old, 0, anyIndent)) > 0 {
		return place{}, fmt.Errorf("these lines are above line %d, which the @@ names. Name a line above them, or none", anchor+1)
	}
	return place{}, miss(f.text, strings.Join(old, "\n"), strings.Join(hunk.New(), "\n"))
}

// anchor returns the line of the last of the anchors, each of which is below
// the one before. The first may be above from, as when two hunks are in one function.
func (f lineTable) anchor(anchors []string, from int) (line int, found bool) {
	for _, first := range []int{from, 0} {
		for _, anchor := range anchors {
			if line = f.findAnchor(anchor, first); line < 0 {
				break
			}
			first = line + 1
		}
		if line >= 0 {
			return line, len(anchors) > 0
		}
	}
	return 0, false
}

// findAnchor takes a whole line, or failing that the start of one, as in `@@ class Cart`.
func (f lineTable) findAnchor(anchor string, first int) int {
	bare := strings.TrimSpace(anchor)
	for _, matches := range []func(string) bool{
		func(line string) bool { return alike(line, anchor, anyIndent) },
		func(line string) bool {
			rest, starts := strings.CutPrefix(strings.TrimSpace(line), bare)
			return starts && strings.IndexFunc(rest, func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }) != 0
		},
	} {
		if i := slices.IndexFunc(f.lines[first:], matches); i >= 0 {
			return first + i
		}
	}
	return -1
}

func (f lineTable) find(old []string, first int, level tolerance) (starts []int) {
	same := func(a, b string) bool { return alike(a, b, level) }
	for i := first; i+len(old) <= len(f.lines) && len(starts) < maxMatches; i++ {
		if slices.EqualFunc(f.lines[i:i+len(old)], old, same) {
			starts = append(starts, i)
		}
	}
	return starts
}

func alike(a, b string, level tolerance) bool {
	switch level {
	case anyIndent:
		return strings.Trim(a, blanks) == strings.Trim(b, blanks)
	case anyTrailingSpace:
		return strings.TrimRight(a, blanks) == strings.TrimRight(b, blanks)
	}
	return a == b
}

func (f lineTable) checkUnique(at place, later []place) error {
	if len(at.otherStarts) == 0 || len(later) > 0 && later[0].start >= at.start && later[0].start <= at.otherStarts[0] {
		return nil
	}
	return fmt.Errorf("these lines are at line %d and also at line %d. Give more lines around the change, or name the function after @@", at.start+1, at.otherStarts[0]+1)
}

// appendChanges adds a change for each run of removed and added lines. Kept lines stay as the file has them.
func (f lineTable) appendChanges(changes []splice, hunk Hunk, at place, outcome *Outcome) ([]splice, error) {
	old := strings.Join(hunk.Old(), "\n")
	shift, uniform := shiftBetween(old, strings.Join(f.lines[at.start:at.end], "\n"))
	if !uniform {
		return nil, unevenIndent(f.text, span{f.starts[at.start], f.starts[at.end]}, old)
	}
	outcome.Places++
	outcome.Tolerated = cmp.Or([...]string{anyTrailingSpace: "trailing space", anyIndent: "indentation"}[at.level], outcome.Tolerated)
	var added []string
	start, end := at.start, at.start
	flush := func() {
		if start < end || len(added) > 0 {
			changes = append(changes, f.change(start, end, added))
		}
	}
	for _, line := range hunk.Lines {
		if line[0] == '+' {
			shifted, err := shift.apply(line[1:])
			if err != nil {
				return nil, err
			}
			added = append(added, shifted)
			continue
		}
		if f.lines[end] != line[1:] {
			outcome.Unquoted = append(outcome.Unquoted, Line{end + 1, f.lines[end]})
		}
		if line[0] == ' ' {
			flush()
			start, added = end+1, nil
		}
		end++
	}
	flush()
	return changes, nil
}

// change replaces lines. A file whose last line has no end stays that way.
func (f lineTable) change(start, end int, added []string) splice {
	place := span{f.starts[start], f.starts[end]}
	lineEnd := (&lineEnds{text: f.text}).at(place.start)
	text := strings.Join(added, lineEnd)
	switch unended := end == len(f.lines) && f.text != "" && !strings.HasSuffix(f.text, "\n"); {
	case len(added) == 0:
	case !unended:
		text += lineEnd
	case start == end:
		text = lineEnd + text
	}
	return splice{place, text}
}
