package document

import (
	"strings"

	"ambit/internal/document/extract"
	"ambit/internal/redact"
)

// headingLines is how many lines of a table may name its columns: the heading, its rule and a sheet's first row.
const headingLines = 3

// mask masks the texts and outputs of all pages in place, as one text. It reports for each page whether it hid anything.
func mask(found extract.Content, masker *redact.Masker) (hides []bool) {
	type part struct {
		text        *string
		page, start int
	}
	var parts []part
	var pageStarts []int
	var whole strings.Builder
	add := func(page int, text *string) {
		parts = append(parts, part{text, page, whole.Len()})
		whole.WriteString(*text + "\n")
	}
	for i := range found.Pages {
		page := &found.Pages[i]
		if found.Wrapped {
			pageStarts = append(pageStarts, whole.Len())
		}
		add(i, &page.Text)
		for j := range page.Outputs {
			add(i, &page.Outputs[j].Text)
		}
	}
	text := whole.String()
	spans := masker.FindInDocument(strings.ReplaceAll(text, extract.CellBreak, "\n"), pageStarts, labelledCells(text))
	hides = make([]bool, len(found.Pages))
	for _, part := range parts {
		var own []redact.Span
		for ; len(spans) > 0 && spans[0].Start < part.start+len(*part.text); spans = spans[1:] {
			own = append(own, redact.Span{Start: spans[0].Start - part.start, End: spans[0].End - part.start, Placeholder: spans[0].Placeholder})
		}
		hides[part.page] = hides[part.page] || len(own) > 0
		*part.text = strings.ReplaceAll(redact.Replace(*part.text, own), extract.CellBreak, " ")
	}
	return hides
}

// labelledCells finds the secrets in tables that are named by the cell to their left or by their column's heading.
func labelledCells(text string) (spans []redact.Span) {
	// find looks at each line of the cell that starts at an offset.
	find := func(label, cell string, at int) (found bool) {
		for line := range strings.SplitSeq(cell, extract.CellBreak) {
			if span, is := redact.FindLabelled(label, line); is {
				spans, found = append(spans, redact.Span{Start: at + span.Start, End: at + span.End}), true
			}
			at += len(line) + len(extract.CellBreak)
		}
		return found
	}
	headings, row, next := map[int]string{}, 0, 0
	for line := range strings.Lines(text) {
		at := next + len(extract.RowStart)
		next += len(line)
		row++
		cells, isRow := strings.CutPrefix(line, extract.RowStart)
		if !isRow {
			if !strings.HasPrefix(line, "|") {
				row = 0
				clear(headings)
			}
			continue
		}
		left, leftColumn := "", 0
		for column, cell := range strings.Split(strings.TrimSuffix(cells, extract.RowEnd), extract.BetweenCells) {
			if cell != "" {
				if find(left, cell, at) && row <= headingLines {
					delete(headings, leftColumn) // it names its row
				}
				if !find(headings[column], cell, at) && row <= headingLines && len(headings[column]) <= len("XFD") {
					headings[column] = cell // in place of a sheet's column letters
				}
				left, leftColumn = cell, column
			}
			at += len(cell) + len(extract.BetweenCells)
		}
	}
	return spans
}
