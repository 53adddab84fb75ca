package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"ambit/internal/terminal"
)

const (
	// readyDelay is how long a question shows before a key can answer it, so that a key meant for something else does not.
	readyDelay = 300 * time.Millisecond
	// holdDelay is how long that key must stay the only one. If another follows, the user is writing a word.
	holdDelay = 500 * time.Millisecond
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

// dialog is a question on the screen. Only one for a secret takes the keyboard from a message that is being written.
type dialog struct {
	kind             dialogKind
	prompt, fallback string
	words            []string
	options          []terminal.Option
	answered         chan answer

	focused, ready bool
	// held is what has been typed of a word that answers, and turn changes whenever a timer that is running must do nothing.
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
	if m.dialog = d; m.composer.empty() || d.kind == secretDialog {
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
	if m.dialog = nil; (d.kind == textDialog || d.kind == pickDialog) && d.field.Value() != "" {
		m.composer.giveBack(terminal.Input{Text: m.composer.unfold(d.field.Value())})
	}
}

func (m *model) answer(got answer) {
	d := m.dialog
	if m.dialog = nil; got.text != "" && d.kind != secretDialog {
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
		m.withdraw(d)
		d.answered <- answer{err: context.Canceled}
	case name == "tab" && d.kind != secretDialog:
		m.leave(d)
	case d.kind == keyDialog:
		return m.chooseByKey(key)
	case name == "enter":
		m.accept()
	case !d.list.move(name):
		d.press(m.composer, key)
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
	case !d.ready || d.word(d.held+key.Text) == "":
		m.leave(d)
		return nil, false
	default:
		d.held += key.Text
		if d.turn++; utf8.RuneCountInString(d.held) == 1 && answersAtOnce(d.word(d.held)) {
			return d.later(holdDelay, func(m *model) { m.answer(answer{text: d.word(d.held)}) }), true
		}
	}
	return nil, true
}

// answersAtOnce is false for an answer that lasts, such as "always", which needs Enter too.
func answersAtOnce(word string) bool { return word == "yes" || word == "no" || word == "reason" }

// word returns the first that begins with what is typed. With a Korean keyboard, a key stands for its Latin letter.
func (d *dialog) word(typed string) string {
	typed = cmp.Or(map[string]string{"ㅛ": "y", "ㅜ": "n", "ㄱ": "r", "ㅊ": "c", "ㅁ": "a"}[typed], strings.ToLower(typed))
	if at := slices.IndexFunc(d.words, func(word string) bool { return strings.HasPrefix(word, typed) }); at >= 0 {
		return d.words[at]
	}
	return ""
}

func (d *dialog) press(c *composer, key tea.KeyPressMsg) {
	if key.Text != "" {
		d.paste(c, key.Text)
		return
	}
	d.field, _ = d.field.Update(key) // with the real cursor and no clipboard it has no commands
	d.filter()
}

// paste folds what the field, which has one line, would change.
func (d *dialog) paste(c *composer, text string) {
	if text = strings.TrimRight(text, "\n"); d.kind != secretDialog && strings.ContainsAny(text, "\n\t") {
		text = c.fold(text)
	}
	d.field, _ = d.field.Update(tea.PasteMsg{Content: text})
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
		m.answer(answer{text: strings.TrimSpace(m.composer.unfold(d.field.Value()))})
	}
}
