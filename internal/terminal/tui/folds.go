package tui

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/terminal"
)

// Longer text is folded into a label.
const longestInline, mostInlineLines = 1000, 10

// fold is a label that stands in the composer for a text or an image.
type fold struct {
	label, text string
	image       []byte
}

// keepsAsItIs reports whether the area can show text, and changes none of its characters.
func keepsAsItIs(text string) bool {
	return !strings.ContainsAny(text, "\t\ufffd") && proc.EscapeInvisible(text) == text
}

// inline returns text itself if the area can hold it, and else a label for it.
func (c *composer) inline(text string) string {
	if len(text) <= longestInline && strings.Count(text, "\n") < mostInlineLines && keepsAsItIs(text) {
		return text
	}
	return c.fold(text)
}

func (c *composer) fold(text string) string {
	if at := slices.IndexFunc(c.folds, func(f fold) bool { return f.text == text }); at >= 0 {
		return c.folds[at].label
	}
	number, lines := len(c.folds)+1, strings.Count(strings.TrimSuffix(text, "\n"), "\n")+1
	label := msg.Plural(lines, msg.New("tui.one_line_text", "text #{number}, 1 line", number), msg.New("tui.text", "text #{number}, {count} lines", number, lines))
	c.folds = append(c.folds, fold{label: "[" + c.language.Text(label) + "]", text: text})
	return c.folds[number-1].label
}

func (c *composer) addImage(image []byte) {
	label := fmt.Sprintf("[image #%d]", len(c.folds)+1) // the model sees it too
	c.folds = append(c.folds, fold{label: label, text: label, image: image})
	c.insert(label + " ")
}

// unfold replaces each label with its text.
func (c *composer) unfold(text string) string { return unfold(text, c.folds) }

func unfold(text string, folds []fold) string {
	var pairs []string
	for _, f := range folds {
		pairs = append(pairs, f.label, f.text)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// forEditor leaves folded a paste that would attach a file or run a command once it came back as typed text.
func (c *composer) forEditor() string {
	return unfold(c.area.Value(), slices.DeleteFunc(slices.Clone(c.folds), func(f fold) bool { return acts(f.text, true) }))
}

// acts reports whether text would attach a file or, as the first of a message, begin a command.
func acts(text string, isFirst bool) bool {
	return len(terminal.Mentions(text)) > 0 || isFirst && strings.HasPrefix(strings.TrimSpace(text), "!")
}

// offset is the cursor's, in bytes.
func (c *composer) offset() (offset int) {
	for _, line := range strings.Split(c.area.Value(), "\n")[:c.area.Line()] {
		offset += len(line) + 1
	}
	return offset + len(c.before())
}

// labelAround returns the span of the label that an offset is inside of, or else the offset twice.
func (c *composer) labelAround(text string, offset int) (start, end int) {
	for _, f := range c.folds {
		from := max(offset-len(f.label)+1, 0)
		if at := strings.Index(text[from:], f.label); at >= 0 && from+at < offset {
			return from + at, from + at + len(f.label)
		}
	}
	return offset, offset
}

// edit gives the area a key, and treats each label as one character: a part of one would be sent in place of its text.
func (c *composer) edit(key tea.KeyPressMsg) {
	was, from := c.area.Value(), c.offset()
	c.press(key)
	is, to := c.area.Value(), c.offset()
	switch removed := len(was) - len(is); {
	case len(c.folds) == 0:
	case is == was:
		if start, end := c.labelAround(is, to); start < end && to < from {
			c.set(is[:start], is[start:])
		} else if start < end {
			c.set(is[:end], is[end:])
		}
	case removed > 0:
		start, _ := c.labelAround(was, to)
		if _, end := c.labelAround(was, min(to+removed, len(was))); end-start > removed {
			c.set(was[:start], was[end:])
		}
	case removed == 0 && len(c.unfold(is)) != len(c.unfold(was)): // as by a change of case
		c.set(was[:from], was[from:])
	}
}

// set replaces the text, and puts the cursor between its two parts.
func (c *composer) set(before, after string) {
	c.replace(after)
	c.area.MoveToBegin()
	c.insert(before)
}
