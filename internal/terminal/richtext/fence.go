package richtext

import (
	"strings"

	"ambit/internal/proc"
)

// fence is an open block of code.
type fence struct {
	marker string // empty for an indented line, which is open only until it ends
	indent int
	lexer  lexer
	long   []byte // the pieces so far of a long line
}

func (f *fence) open() bool { return f.marker != "" || f.long != nil }

func (d *document) startFence(line string, indent int) {
	marker := fenceMarker(line)
	info := strings.TrimSpace(line[len(marker):])
	d.fence = fence{marker: marker, indent: indent, lexer: lexer{language: languageFor(info)}}
	for _, row := range wrap([]span{faint("╭─ " + visible(info))}, d.room()) {
		d.emit(row...)
	}
}

func (d *document) fenceLine(line string) {
	indent, content := indentation(line)
	content = strings.TrimRight(content, " \t")
	closes := strings.HasPrefix(content, d.fence.marker) && run(content) == len(content)
	if closes && indent < d.fence.indent+codeIndent && !d.midLine {
		d.endFence()
		return
	}
	d.code(unindent(line, d.fence.indent))
}

func (d *document) endFence() {
	if d.fence.marker != "" {
		d.emit(faint("╰─"))
	}
	d.fence = fence{}
}

func (d *document) indentedCode(line string) {
	d.showMarkers()
	d.code(line)
}

// code puts out a line of code, with nothing but spaces before it. A long line is put together first, and is not highlighted.
func (d *document) code(text string) {
	f := &d.fence
	if d.midLine {
		f.long = append(f.long, text...)
		return
	}
	line := []span{spaces(margin(d.containers))}
	switch {
	case f.long == nil:
		line = f.lexer.highlight(line, d.theme, expandTabs(proc.EscapeInvisible(text)))
	case d.preview:
		start := wholeCharacters(f.long[:min(len(f.long), maxPiece)])
		line = append(line, span{text: visible(string(start))}, faint("…"))
	default:
		line = append(line, span{text: expandTabs(proc.EscapeInvisible(string(f.long) + text))})
	}
	f.long = nil
	d.emitGap()
	d.out = append(d.out, paint(line))
}
