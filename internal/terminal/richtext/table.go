package richtext

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Rows are held so that the columns can fit them all. A longer table goes out in batches of this size,
// and repeats its header where a batch needs other widths.
const (
	heldRows       = 40
	heldTableBytes = 8 << 10
)

// A column is never narrower than its longest word, counted up to longWord cells, nor than narrowColumn if its text wraps.
const (
	longWord     = 20
	narrowColumn = 10
)

type alignment int

const (
	left alignment = iota
	centre
	right
)

type column struct {
	alignment alignment
	// The cells that the column needs at least, and with no wrapping.
	least, most int
}

type tableRow [][]span

// table is an open table. Its slices are replaced or appended to, never changed in place.
type table struct {
	columns []column
	header  tableRow
	rows    []tableRow
	bytes   int
	drawn   []int // the widths of the grid that is out, if one is
	stacked bool  // whether a record is out
}

func (t *table) open() bool { return t.columns != nil }

func splitCells(line string) (cells []string) {
	line = strings.TrimPrefix(strings.TrimSpace(line), "|")
	start := 0
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '\\':
			i++
		case '`': // Models do not escape a pipe in code.
			if code, _, closed := strings.Cut(line[i+1:], "`"); closed && !strings.Contains(code, " | ") {
				i += len(code) + 1
			}
		case '|':
			cells = append(cells, line[start:i])
			start = i + 1
		}
	}
	if start < len(line) {
		cells = append(cells, line[start:])
	}
	return cells
}

// startTable reads the line of dashes under a header, and reports whether it was that.
func (d *document) startTable(line string) bool {
	p := d.paragraph
	if !p.open() || p.carry != nil || !strings.Contains(line, "|") || strings.Trim(line, "|:- \t") != "" {
		return false
	}
	var columns []column
	for _, cell := range splitCells(line) {
		var c column
		switch cell = strings.TrimSpace(cell); {
		case !strings.Contains(cell, "-"):
			return false
		case strings.HasPrefix(cell, ":") && strings.HasSuffix(cell, ":"):
			c.alignment = centre
		case strings.HasSuffix(cell, ":"):
			c.alignment = right
		}
		columns = append(columns, c)
	}
	start := strings.LastIndexByte(p.text, '\n') + 1
	header := p.text[start:]
	if columns == nil || len(splitCells(header)) != len(columns) {
		return false
	}
	d.paragraph.text = p.text[:start]
	d.endParagraph()
	d.table = table{columns: columns}
	d.table.header = d.parseRow(header, style{attributes: bold})
	return true
}

// parseRow reads the cells of a line, and widens the columns for them. Cells beyond the last column join it.
func (d *document) parseRow(line string, base style) tableRow {
	columns, cells := slices.Clone(d.table.columns), splitCells(line)
	if last := len(columns) - 1; len(cells) > len(columns) {
		cells = append(cells[:last], strings.Join(cells[last:], "|"))
	}
	row := make(tableRow, len(columns))
	for i, cell := range cells {
		cell = strings.ReplaceAll(cell, `\|`, "|")
		if !strings.Contains(cell, "`<br") {
			for _, lineBreak := range [...]string{"<br>", "<br/>", "<br />"} {
				cell = strings.ReplaceAll(cell, lineBreak, "&#10;")
			}
		}
		row[i] = d.spans(cell, base)
		columns[i].fit(plain(row[i]))
	}
	d.table.columns = columns
	return row
}

func (c *column) fit(text string) {
	for line := range strings.SplitSeq(text, "\n") {
		c.most = max(c.most, ansi.StringWidth(line))
	}
	for word := range strings.FieldsSeq(text) {
		c.least = max(c.least, min(ansi.StringWidth(word), longWord))
	}
	c.least = max(c.least, min(c.most, narrowColumn))
}

func (d *document) tableRow(line string) {
	t := &d.table
	if len(t.rows) >= heldRows || t.bytes >= heldTableBytes {
		d.flushTable()
	}
	t.rows = append(t.rows, d.parseRow(line, style{}))
	t.bytes += len(line)
}

func (d *document) endTable() {
	if d.table.open() {
		d.flushTable()
		d.closeGrid()
		d.table = table{}
	}
}

// columnWidths shares out the room, narrowest column first. It returns nil if the table does not fit.
func columnWidths(columns []column, room int) []int {
	widths := make([]int, len(columns))
	room -= 3*len(columns) + 1
	for i, c := range columns {
		widths[i] = max(c.least, 1)
		room -= widths[i]
	}
	if room < 0 {
		return nil
	}
	for ; room > 0; room-- {
		narrowest := -1
		for i, c := range columns {
			if widths[i] < c.most && (narrowest < 0 || widths[i] < widths[narrowest]) {
				narrowest = i
			}
		}
		if narrowest < 0 {
			break
		}
		widths[narrowest]++
	}
	return widths
}

func (d *document) flushTable() {
	t := &d.table
	widths := columnWidths(t.columns, d.room())
	if !slices.Equal(widths, t.drawn) {
		d.closeGrid()
	}
	if widths == nil {
		d.records()
	} else {
		d.grid(widths)
	}
	t.rows, t.bytes = nil, 0
}

// grid puts out the held rows. If any column wraps, lines part them.
func (d *document) grid(widths []int) {
	t := &d.table
	wraps := !slices.EqualFunc(t.columns, widths, func(c column, width int) bool { return c.most <= width })
	first := t.drawn == nil
	if first {
		t.drawn = widths
		d.border("┌", "┬", "┐")
		d.gridRow(t.header)
	}
	for _, row := range t.rows {
		if first || wraps {
			d.border("├", "┼", "┤")
		}
		first = false
		d.gridRow(row)
	}
}

func (d *document) closeGrid() {
	if d.table.drawn != nil {
		d.border("└", "┴", "┘")
		d.table.drawn = nil
	}
}

func (d *document) border(start, between, end string) {
	parts := make([]string, len(d.table.drawn))
	for i, width := range d.table.drawn {
		parts[i] = strings.Repeat("─", width+2)
	}
	d.emit(faint(start + strings.Join(parts, between) + end))
}

func (d *document) gridRow(row tableRow) {
	cells, height := make([][][]span, len(row)), 0
	for i, cell := range row {
		cells[i] = wrap(cell, d.table.drawn[i])
		height = max(height, len(cells[i]))
	}
	for y := range height {
		line := append(make([]span, 0, 5*len(row)+1), faint("│"))
		for i, cell := range cells {
			var content []span
			if y < len(cell) {
				content = cell[y]
			}
			spare := d.table.drawn[i] - ansi.StringWidth(plain(content))
			before := spare * int(d.table.columns[i].alignment) / int(right)
			line = append(line, spaces(1+before))
			line = append(line, content...)
			line = append(line, spaces(1+spare-before), faint("│"))
		}
		d.emit(line...)
	}
}

// records puts out each held row as lines of "header: value", for a table that is too wide.
func (d *document) records() {
	const hanging = 2
	t := &d.table
	rows := t.rows
	if len(rows) == 0 {
		rows = []tableRow{make(tableRow, len(t.columns))}
	}
	indent := min(hanging, d.room()/8)
	for _, row := range rows {
		if t.stacked {
			d.emit(faint(strings.Repeat("─", d.room())))
		}
		t.stacked = true
		for i, cell := range row {
			if len(t.header[i]) > 0 {
				cell = slices.Concat(t.header[i], []span{faint(": ")}, cell)
			}
			for y, line := range wrap(cell, d.room()-indent) {
				d.emit(append([]span{spaces(min(y, 1) * indent)}, line...)...)
			}
		}
	}
}
