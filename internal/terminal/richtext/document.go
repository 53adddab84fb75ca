package richtext

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	defaultWidth = 80
	maxDepth     = 16
)

// container is an open quote or list item.
type container struct {
	quote bool
	// An item goes on while lines are indented by at least minIndent. Its content starts at indent.
	minIndent, indent int
	marker            span
	shown             bool // whether a line of it is out
}

// document is the state between two lines of Markdown. At most one of paragraph, fence and table is open.
type document struct {
	inline
	width      int
	containers []container
	paragraph  paragraph
	fence      fence
	table      table

	midLine bool // the last piece did not end its line
	started bool // a line is out
	gap     bool // an empty line is due before the next
	preview bool // this is a copy, for the pending lines
	out     []string
}

func (d *document) resize(theme Theme, width int) {
	d.theme, d.width = theme, width
	if width <= 0 {
		d.width = defaultWidth
	}
	if d.parser == nil {
		d.parser, d.files = newInlineParser(), map[place]string{}
	}
}

// finish reads the last line, closes all that is open, and returns the lines.
func (d *document) finish(rest string) []string {
	if rest != "" || d.midLine {
		d.read(rest, true)
	}
	d.closeTo(0)
	return d.out
}

// read takes a line, or a piece of a long one.
func (d *document) read(text string, endsLine bool) {
	if endsLine {
		text = strings.TrimSuffix(text, "\r")
	}
	continued := d.midLine
	d.midLine = !endsLine
	switch {
	case !continued:
		d.line(text)
	case d.fence.open():
		d.code(text)
	default:
		d.paragraph.text += text
	}
	if d.midLine || d.paragraph.heading > 0 {
		d.flushParagraph()
	}
}

// line finds the containers that a line continues and opens, and passes on the rest of it.
func (d *document) line(text string) {
	text, depth := d.continueContainers(text)
	if d.fence.open() && depth == len(d.containers) {
		d.fenceLine(text)
		return
	}
	for depth < maxDepth {
		opened, rest, ok := d.openContainer(text, depth)
		if !ok {
			break
		}
		d.closeTo(depth)
		d.containers = append(d.containers, opened)
		text = rest
		depth++
	}
	d.leaf(text, depth)
}

func (d *document) continueContainers(text string) (rest string, depth int) {
	for _, c := range d.containers {
		indent, content := indentation(text)
		switch {
		case c.quote && strings.HasPrefix(content, ">"):
			text = unindent(content[1:], 1)
		case !c.quote && (indent >= c.minIndent || content == "" || d.fence.open()):
			text = unindent(text, c.indent)
		default:
			return text, depth
		}
		depth++
	}
	return text, depth
}

// openContainer reads a quote's or item's marker. One that would leave too little room for text is not a marker.
func (d *document) openContainer(text string, depth int) (c container, rest string, ok bool) {
	indent, content := indentation(text)
	if indent >= codeIndent && depth == 0 || isRule(content) {
		return c, "", false
	}
	if marker := listMarker(content); marker != "" {
		padding, item := indentation(content[len(marker):])
		if item == "" || padding > codeIndent {
			padding = 1
		}
		c = container{minIndent: indent + 2, indent: indent + len(marker) + padding}
		c.marker, rest = d.itemMarker(marker, unindent(content[len(marker):], padding), depth)
	} else if quoted, found := strings.CutPrefix(content, ">"); found {
		c, rest = container{quote: true, marker: faint("│ ")}, unindent(quoted, 1)
	} else {
		return c, "", false
	}
	return c, rest, margin(d.containers[:depth])+ansi.StringWidth(c.marker.text) <= d.width*2/3
}

func (d *document) itemMarker(written, item string, depth int) (marker span, rest string) {
	level := 0
	for _, c := range d.containers[:depth] {
		if !c.quote {
			level++
		}
	}
	marker = span{[...]string{"• ", "◦ ", "▪ "}[level%3], style{colour: d.theme.blue()}}
	numbered := ""
	if len(written) > 1 {
		numbered = written + " "
		marker.text = numbered
	}
	switch item[:min(len(item), 4)] {
	case "[ ] ":
		return span{numbered + "[ ] ", marker.style}, item[4:]
	case "[x] ", "[X] ":
		return span{numbered + "[✓] ", style{colour: green}}, item[4:]
	}
	return marker, item
}

// leaf reads what is left of a line that is inside the first depth containers.
func (d *document) leaf(text string, depth int) {
	indent, content := indentation(text)
	inside := depth == len(d.containers)
	level, title := heading(content)
	switch {
	case content == "" && !d.midLine:
		d.closeTo(depth)
		if !d.showMarkers() {
			d.gap = true
		}
	case inside && d.table.open() && !d.midLine && level == 0 && strings.Contains(content, "|"):
		d.tableRow(content)
	case inside && !d.midLine && (d.startTable(content) || d.underlineHeading(content)):
	case fenceMarker(content) != "" && !d.midLine && (indent < codeIndent || depth > 0):
		d.closeTo(depth)
		d.startFence(content, indent)
	case indent >= codeIndent && !d.paragraph.open():
		d.closeTo(depth)
		d.indentedCode(text)
	case level > 0:
		d.closeTo(depth)
		d.gap = true
		d.paragraph = paragraph{text: title, lines: 1, heading: level}
	case isRule(content) && !d.midLine:
		d.closeTo(depth)
		d.gap = true
		d.emit(faint(strings.Repeat("─", d.room())))
		d.gap = true
	default:
		if !d.paragraph.open() {
			d.closeTo(depth)
		}
		d.paragraphLine(content)
	}
}

// closeTo ends the open paragraph, fence or table, and all containers but the first depth.
func (d *document) closeTo(depth int) {
	d.endParagraph()
	d.endFence()
	d.endTable()
	if depth < len(d.containers) {
		d.showMarkers()
		d.containers = d.containers[:depth]
	}
}

// showMarkers gives an empty item or quote its line, and reports whether there was one.
func (d *document) showMarkers() bool {
	due := slices.ContainsFunc(d.containers, func(c container) bool { return !c.shown })
	if due {
		d.emit()
	}
	return due
}

func margin(containers []container) (cells int) {
	for _, c := range containers {
		cells += ansi.StringWidth(c.marker.text)
	}
	return cells
}

// room is the width that the containers leave.
func (d *document) room() int { return max(d.width-margin(d.containers), 1) }

// emit puts out a line behind the markers and indents of its containers.
func (d *document) emit(content ...span) {
	d.emitGap()
	line := make([]span, 0, len(d.containers)+len(content))
	for i, c := range d.containers {
		line = append(line, c.prefix())
		d.containers[i].shown = true
	}
	d.out = append(d.out, paint(trimEnd(append(line, content...))))
}

func (d *document) emitGap() {
	if d.gap && d.started {
		var line []span
		for _, c := range d.containers {
			if c.shown {
				line = append(line, c.prefix())
			}
		}
		d.out = append(d.out, paint(trimEnd(line)))
	}
	d.gap, d.started = false, true
}

func (c container) prefix() span {
	if c.shown && !c.quote {
		return spaces(ansi.StringWidth(c.marker.text))
	}
	return c.marker
}
