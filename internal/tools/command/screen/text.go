package screen

import (
	"slices"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/vt"

	"ambit/internal/redact"
	"ambit/internal/truncate"
)

const (
	// maxHeld is how much of an unfinished line is held after it has scrolled off, and keptBack
	// what is still held once the rest is passed on, in case a secret has begun there.
	maxHeld  = 32 << 10
	keptBack = 8 << 10
	// highlightMark follows a line that has reversed text, which is how many menus show the choice.
	highlightMark = "  [highlighted]"
)

// row is the text of one row of cells.
type row struct {
	text string
	// wraps says that the next row continues it. full says only that it reaches the last column.
	wraps, full bool
	highlighted bool
}

func rowOf(cells uv.Line) (r row) {
	var text strings.Builder
	for _, cell := range cells {
		r.wraps = r.wraps || cell.Link.Params != ""
		if cell.Link.Params == padding {
			continue
		}
		text.WriteString(cell.Content)
		r.highlighted = r.highlighted || cell.Style.Attrs&uv.AttrReverse != 0 && cell.Content != " "
	}
	if r.text = text.String(); !r.wraps {
		r.full = len(cells) == Columns && cells[Columns-1].Content != " "
		r.text = strings.TrimRight(r.text, " ")
	}
	return r
}

// rowsOf leaves out the empty rows at the bottom.
func rowsOf(emulator *vt.Emulator) []row {
	rows, cells := make([]row, Rows), make(uv.Line, Columns)
	for y := range rows {
		for x := range cells {
			cells[x] = *emulator.CellAt(x, y)
		}
		rows[y] = rowOf(cells)
	}
	for len(rows) > 0 && rows[len(rows)-1].text == "" {
		rows = rows[:len(rows)-1]
	}
	return rows
}

// passage is rows that have been joined into lines.
type passage struct {
	text []byte
	// breaks has the offsets of the line breaks after full rows, and highlights an offset in each highlighted line.
	breaks, highlights []int
}

func (p *passage) add(r row) {
	if r.highlighted {
		p.highlights = append(p.highlights, len(p.text))
	}
	p.text = append(p.text, r.text...)
	if r.full {
		p.breaks = append(p.breaks, len(p.text))
	}
	if !r.wraps {
		p.text = append(p.text, '\n')
	}
}

// with returns a copy that goes on with some rows, and ends with a line break.
func (p passage) with(rows []row) passage {
	p = passage{slices.Clone(p.text), slices.Clone(p.breaks), slices.Clone(p.highlights)}
	for _, r := range rows {
		p.add(r)
	}
	if len(p.text) > 0 && p.text[len(p.text)-1] != '\n' {
		p.add(row{})
	}
	return p
}

// lines masks the passage as the next part of a stream.
func (p passage) lines(stream *redact.Stream) []string {
	text := string(p.text)
	spans := stream.FindInRows(text, p.breaks)
	for _, at := range p.highlights {
		end := at + strings.IndexByte(text[at:], '\n')
		mark := redact.Span{Start: end, End: end, Placeholder: highlightMark}
		i := slices.IndexFunc(spans, func(span redact.Span) bool { return span.End > end })
		if i < 0 {
			i = len(spans)
		}
		if !slices.Contains(spans, mark) && (i == len(spans) || spans[i].Start >= end) {
			spans = slices.Insert(spans, i, mark)
		}
	}
	return slices.Collect(strings.Lines(redact.Replace(text, spans)))
}

// history passes on the rows that have left the main screen.
type history struct {
	masker   *redact.Masker
	stream   *redact.Stream
	scrolled func(line string, seen bool)
	// held is the start of a line whose end is still on the screen. A secret can be found only in the whole of it.
	held passage
	// seen has the lines that View last returned of the main screen, less those that have scrolled off since.
	seen []string
}

func (h *history) add(r row) {
	h.held.add(r)
	if !r.wraps && !r.full {
		h.end(nil)
	} else if len(h.held.text) > maxHeld {
		h.passOnPart()
	}
}

// end passes on what is held, followed by some rows.
func (h *history) end(rows []row) {
	for _, line := range h.held.with(rows).lines(h.stream) {
		seen := len(h.seen) > 0 && h.seen[0] == line
		if seen {
			h.seen = h.seen[1:]
		} else {
			h.seen = nil
		}
		h.scrolled(line, seen)
	}
	h.held = passage{}
}

// passOnPart cuts what is held after a secret, never in one or between it and its name.
func (h *history) passOnPart() {
	const longestName = 256
	text, stream := string(h.held.text), *h.stream
	cut := truncate.Boundary(text, len(text)-keptBack)
	spans := slices.DeleteFunc(stream.FindInRows(text, h.held.breaks), func(span redact.Span) bool {
		later := span.Start >= cut+longestName
		if !later {
			cut = max(cut, span.End)
		}
		return later
	})
	h.stream.Skip(text[:cut])
	h.scrolled(redact.Replace(text[:cut], spans), false)
	rest := passage{text: []byte(text[cut:])}
	for _, at := range h.held.breaks {
		if at >= cut {
			rest.breaks = append(rest.breaks, at-cut)
		}
	}
	h.held, h.seen = rest, nil
}

// View is what a screen shows.
type View struct {
	// Lines are masked, and each ends with a line break.
	Lines []string
	// Unchanged counts the first lines that the last View had too. It is 0 on the alternate screen.
	Unchanged int
	// Row and Column say where the cursor is on the alternate screen, from 1. They are 0 elsewhere, or if it is hidden.
	Row, Column int
}

// Lines returns those of a View, which do not count as seen.
func (s *Screen) Lines() []string {
	if s.FullScreen() {
		return passage{}.with(rowsOf(s.alternate)).lines(s.history.masker.Stream())
	}
	stream := *s.history.stream
	return s.history.held.with(rowsOf(s.main)).lines(&stream)
}

// View returns what the screen shows now. While the program is printing, it leaves out an unfinished last line, which may end in half a secret.
func (s *Screen) View(printing bool) View {
	view := View{Lines: s.Lines()}
	if s.FullScreen() {
		if at := s.alternate.CursorPosition(); !s.cursorHidden {
			view.Row, view.Column = at.Y+1, at.X+1
		}
		return view
	}
	if printing && s.ShowsPrompt() && len(view.Lines) > 0 {
		view.Lines = view.Lines[:len(view.Lines)-1]
	}
	for view.Unchanged < min(len(view.Lines), len(s.history.seen)) && view.Lines[view.Unchanged] == s.history.seen[view.Unchanged] {
		view.Unchanged++
	}
	s.history.seen = view.Lines
	return view
}
