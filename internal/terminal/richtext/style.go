package richtext

import (
	"strconv"
	"strings"
)

// Background is what is known of the terminal's background.
type Background int

// The backgrounds.
const (
	Unknown Background = iota
	Dark
	Light
)

// Theme describes the terminal. The zero value has an unknown background and 16 colours.
type Theme struct {
	Background Background
	// Colours256 allows the tinted backgrounds of a diff, if Background is known.
	Colours256 bool
	// Link returns the URL for a path (and line, or 0) that text names, or "" if there is no such file. It may be nil.
	Link func(path string, line int) string
}

// attributes is a set in which bit n stands for the SGR parameter n.
type attributes uint16

const (
	bold      attributes = 1 << 1
	dim       attributes = 1 << 2
	italic    attributes = 1 << 3
	underline attributes = 1 << 4
	reverse   attributes = 1 << 7
	struck    attributes = 1 << 9
)

// colour is the SGR parameter for a colour of the terminal's own palette, or 0.
type colour uint8

const (
	red        colour = 31
	green      colour = 32
	yellow     colour = 33
	blue       colour = 34
	magenta    colour = 35
	cyan       colour = 36
	brightBlue colour = 94
)

// blue avoids the plain blue where it may be unreadable: on black.
func (t Theme) blue() colour {
	switch t.Background {
	case Dark:
		return brightBlue
	case Light:
		return blue
	}
	return cyan
}

// warm avoids yellow where it may be unreadable: on white.
func (t Theme) warm() colour {
	if t.Background == Dark {
		return yellow
	}
	return red
}

type style struct {
	attributes attributes
	colour     colour
	tint       uint8 // a background among the 256 colours, or 0
	url        string
}

func (s style) with(more attributes) style {
	s.attributes |= more
	return s
}

// span is text in one style. Its text has been through proc.EscapeInvisible, and its URL through linkTarget.
type span struct {
	text string
	style
}

func faint(text string) span { return span{text, style{attributes: dim}} }

func spaces(n int) span { return span{text: strings.Repeat(" ", max(n, 0))} }

// paint returns one line, with every style and link closed at its end. No other function writes escape sequences.
func paint(spans []span) string {
	out := make([]byte, 0, 128)
	var now style
	for _, s := range spans {
		if s.text != "" {
			out = append(restyle(out, now, s.style), s.text...)
			now = s.style
		}
	}
	return string(restyle(out, now, style{}))
}

func restyle(out []byte, from, to style) []byte {
	if from.url != to.url {
		out = append(out, "\x1b]8;;"+to.url+"\x1b\\"...)
	}
	from.url, to.url = "", ""
	if from == to {
		return out
	}
	if from != (style{}) {
		out = append(out, "\x1b[0m"...)
	}
	if to == (style{}) {
		return out
	}
	out = append(out, "\x1b["...)
	for n := range byte(10) {
		if to.attributes&(1<<n) != 0 {
			out = append(out, '0'+n, ';')
		}
	}
	if to.colour != 0 {
		out = append(strconv.AppendInt(out, int64(to.colour), 10), ';')
	}
	if to.tint != 0 {
		out = append(strconv.AppendInt(append(out, "48;5;"...), int64(to.tint), 10), ';')
	}
	out[len(out)-1] = 'm'
	return out
}
