package tui

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"ambit/internal/msg"
	"ambit/internal/terminal"
)

const (
	// readyDelay is how long a question shows before a key can answer it, so that a key meant for something else does not.
	readyDelay = 300 * time.Millisecond
	// holdDelay is how long that key must stay the only one. If another follows, the user is writing a word.
	holdDelay = 350 * time.Millisecond
)

type dialogKind int

const (
	keyDialog dialogKind = iota
	textDialog
	secretDialog
	pickDialog
	selectDialog
)

type answer struct {
	text  string
	index int
	err   error
}

// dialog is a question on the screen. It never takes the keyboard from a message that is being written.
type dialog struct {
	kind             dialogKind
	prompt, fallback string
	words            []string
	options          []terminal.Option
	answered         chan answer

	focused, ready bool
	// held is the key that will answer, and turn changes whenever a timer that is running must do nothing.
	held  string
	turn  int
	field textinput.Model
	list  list
}

func (m *model) open(d *dialog) tea.Cmd {
	flushed := m.endBurst()
	d.field = textinput.New()
	d.field.Prompt = ""
	d.field.SetVirtualCursor(false)
	d.field.SetStyles(textinput.Styles{})
	d.field.KeyMap.Paste.Unbind()
	if d.field.Focus(); d.kind == secretDialog {
		d.field.EchoMode = textinput.EchoNone
	}
	d.filter()
	var focus, ring tea.Cmd
	if m.dialog = d; m.composer.empty() {
		focus = m.focus(d)
	}
	if m.working() && !m.inFront && (m.behind || time.Since(m.began) > time.Second) {
		ring = bell()
	}
	return tea.Batch(flushed, focus, ring)
}

// later does something after a wait, unless the dialog has moved on.
func (d *dialog) later(wait time.Duration, do func(*model)) tea.Cmd {
	d.turn++
	turn := d.turn
	return after(wait, func(m *model) tea.Cmd {
		if m.dialog == d && d.turn == turn && m.burst.text.Len() == 0 {
			do(m)
		} else if m.dialog == d && d.turn == turn {
			return d.later(lineGap, do) // the keys that have just come count first
		}
		return nil
	})
}

func (m *model) focus(d *dialog) tea.Cmd {
	m.composer.menu.close()
	if d.focused, d.ready = true, d.kind != keyDialog; d.ready {
		return nil
	}
	return d.later(readyDelay, func(*model) { d.ready = true })
}

// leave gives the keyboard to the composer, with any key that was held.
func (m *model) leave(d *dialog) {
	m.composer.insert(d.held)
	d.focused, d.ready, d.held = false, false, ""
	d.turn++
}

// withdraw closes a question that needs no answer any more. What was typed for it is kept.
func (m *model) withdraw(d *dialog) {
	if m.dialog != d {
		return
	}
	if m.dialog = nil; d.kind != secretDialog && d.field.Value() != "" {
		m.composer.giveBack(terminal.Input{Text: d.field.Value()})
	}
}

func (m *model) answer(got answer) {
	d := m.dialog
	if m.dialog = nil; got.err == nil && got.text != "" && d.kind != secretDialog {
		m.printer.do(func(t *terminal.Transcript) { t.Answered(d.prompt, got.text) })
	}
	d.answered <- got
}

func (m *model) dialogKey(key tea.KeyPressMsg) (_ tea.Cmd, handled bool) {
	d, name := m.dialog, key.Keystroke()
	switch {
	case !d.focused && (len(m.composer.menu.items) > 0 || name != "tab" && name != "esc"):
		return nil, false
	case !d.focused && name == "tab":
		return m.focus(d), true
	case name == "esc" || name == "ctrl+c":
		m.answer(answer{err: context.Canceled})
	case name == "tab":
		m.leave(d)
	case d.kind == keyDialog:
		return m.chooseByKey(key)
	case name == "enter":
		m.accept()
	case !d.list.move(name):
		d.press(key)
	}
	return nil, true
}

func (m *model) chooseByKey(key tea.KeyPressMsg) (_ tea.Cmd, handled bool) {
	d, name := m.dialog, key.Keystroke()
	switch {
	case name == "enter" && d.held != "":
		m.answer(answer{text: d.word(d.held)})
	case name == "enter" && d.ready && d.fallback != "":
		m.answer(answer{text: d.fallback})
	case name == "backspace" && d.held != "":
		d.held = ""
		d.turn++
	case key.Text == "":
	case d.ready && d.held == "" && d.word(key.Text) != "":
		d.held = key.Text
		return d.later(holdDelay, func(m *model) { m.answer(answer{text: d.word(d.held)}) }), true
	default:
		m.leave(d)
		return nil, false
	}
	return nil, true
}

// word returns the one that a key stands for.
func (d *dialog) word(key string) string {
	if at := slices.IndexFunc(d.words, func(word string) bool { return strings.EqualFold(key, word[:1]) }); at >= 0 {
		return d.words[at]
	}
	return ""
}

func (d *dialog) press(key tea.KeyPressMsg) {
	if key.Text != "" {
		d.paste(key.Text)
		return
	}
	d.field, _ = d.field.Update(key) // with the real cursor and no clipboard it has no commands
	d.filter()
}

func (d *dialog) paste(text string) {
	d.field, _ = d.field.Update(tea.PasteMsg{Content: strings.TrimSuffix(text, "\n")})
	d.filter()
}

// filter lists the options that hold each word typed. In a pickDialog none is highlighted until the user names one or moves to it.
func (d *dialog) filter() {
	typed := strings.TrimSpace(d.field.Value())
	number, _ := strconv.Atoi(typed) // zero if it is none
	isNumber := d.kind == pickDialog && number >= 1 && number <= len(d.options)
	d.list = list{at: -1}
	for index, option := range d.options {
		text := strings.ToLower(option.Label + " " + option.Detail)
		if !isNumber && slices.ContainsFunc(strings.Fields(strings.ToLower(typed)), func(word string) bool { return !strings.Contains(text, word) }) {
			continue
		}
		if isNumber && index == number-1 || !isNumber && strings.EqualFold(option.Label, typed) {
			d.list.at = len(d.list.items)
		}
		if d.kind == pickDialog {
			option.Label = fmt.Sprintf("%d  %s", index+1, option.Label)
		}
		d.list.items = append(d.list.items, item{option, index})
	}
	if d.kind == selectDialog {
		d.list.at = max(d.list.at, 0)
	}
}

func (m *model) accept() {
	switch d := m.dialog; {
	case d.kind == secretDialog:
		m.answer(answer{text: d.field.Value()})
	case len(d.list.items) > 0 && d.list.at >= 0:
		index := d.list.items[d.list.at].index
		m.answer(answer{text: d.options[index].Label, index: index})
	case d.kind != selectDialog:
		m.answer(answer{text: strings.TrimSpace(d.field.Value())})
	}
}

// dialogView returns its rows, and the cursor among them if it has one.
func (m *model) dialogView() (rows []string, cursor *tea.Cursor) {
	d := m.dialog
	for row := range strings.SplitSeq(ansi.Wrap(terminal.Name(d.prompt), m.width-3, ""), "\n") {
		if d.ready {
			rows = append(rows, attention("▌ ")+bold(row))
		} else {
			rows = append(rows, faint("▌ "+row))
		}
	}
	hint := msg.New("tui.keys_choose", "press its key · tab to write a message · esc to cancel")
	switch {
	case !d.focused:
		hint = msg.New("tui.keys_unfocused", "Ambit is waiting: press tab to answer")
	case !d.ready:
		hint = msg.Plain("…")
	case d.held != "":
		return append(rows, attention("▌ ")+accent(bold(d.word(d.held)))), nil
	case d.kind != keyDialog:
		d.field.SetWidth(m.width - 5)
		cursor = tea.NewCursor(2+d.cursorColumn(m.width-5), len(rows))
		rows = append(rows, attention("▌ ")+d.field.View())
		rows = append(rows, d.list.view(m.width, m.height/2)...)
		if hint = msg.New("tui.keys_text", "enter to confirm · esc to cancel"); len(d.options) > 0 {
			hint = msg.New("tui.keys_list", "type to search · ↑↓ to move · enter to choose · esc to cancel")
		}
	}
	if !d.focused {
		return append(rows, attention("▌ "+m.text(hint))), nil
	}
	return append(rows, faint("  "+m.text(hint))), cursor
}

// cursorColumn counts cells, where the field's own cursor counts characters.
func (d *dialog) cursorColumn(width int) int {
	if d.kind == secretDialog {
		return 0
	}
	return min(ansi.StringWidth(string([]rune(d.field.Value())[:d.field.Position()])), width)
}
