package richtext

import (
	"slices"
	"strings"
)

// A paragraph is held whole, since inline marks can pair across its lines. Past these sizes it goes out in parts:
// at the next line that starts outside such a pair, and in any case at twice the size.
const (
	heldBytes = 1024
	heldLines = 12
)

// paragraph is prose or a heading that is not yet out.
type paragraph struct {
	text    string
	lines   int
	heading int
	// carry is the last row of what was wrapped so far of a long line. The next piece continues it.
	carry []span
}

func (p paragraph) open() bool { return p.lines > 0 }

func (p paragraph) full() bool {
	size := max(len(p.text)/heldBytes, p.lines/heldLines)
	if size == 1 {
		_, outside := outsideMarkup(p.text)
		return outside
	}
	return size > 1
}

func (d *document) paragraphLine(text string) {
	if d.paragraph.full() || d.paragraph.carry != nil {
		d.endParagraph()
	}
	if d.paragraph.open() {
		d.paragraph.text += "\n"
	}
	d.paragraph.text += text
	d.paragraph.lines++
}

// underlineHeading reads "===" or "---" under a single line, and reports whether it was that.
func (d *document) underlineHeading(line string) bool {
	line = strings.TrimRight(line, " \t")
	if d.paragraph.lines != 1 || d.paragraph.carry != nil || len(line) < 3 || run(line) < len(line) {
		return false
	}
	d.paragraph.heading = strings.IndexByte("=-", line[0]) + 1
	d.gap = d.gap || d.paragraph.heading > 0
	return d.paragraph.heading > 0
}

// flushParagraph puts out what is held, but for the last row of a line that goes on.
func (d *document) flushParagraph() {
	if !d.midLine {
		d.endParagraph()
		return
	}
	if !d.paragraph.open() {
		return
	}
	rows := d.paragraphRows()
	last := len(rows) - 1
	for _, row := range rows[:last] {
		d.emit(row...)
	}
	d.paragraph.carry = rows[last]
	if strings.HasSuffix(d.paragraph.text, " ") {
		d.paragraph.carry = append(trimEnd(rows[last]), spaces(1))
	}
	d.paragraph.text = ""
}

func (d *document) endParagraph() {
	if !d.paragraph.open() {
		return
	}
	for _, row := range d.paragraphRows() {
		if len(row) > 0 {
			d.emit(row...)
		}
	}
	d.gap = d.gap || d.paragraph.heading > 0
	d.paragraph = paragraph{}
}

func (d *document) paragraphRows() [][]span {
	var base style
	switch d.paragraph.heading {
	case 0:
	case 1:
		base = style{attributes: bold | underline, colour: d.theme.blue()}
	case 2:
		base = style{attributes: bold, colour: d.theme.blue()}
	case 3:
		base = style{attributes: bold}
	default:
		base = style{attributes: bold | italic}
	}
	carry := d.paragraph.carry
	if carry != nil && strings.HasPrefix(d.paragraph.text, " ") {
		carry = append(trimEnd(slices.Clone(carry)), spaces(1))
	}
	return wrap(slices.Concat(carry, d.spans(d.paragraph.text, base)), d.room())
}
