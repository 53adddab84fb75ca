package tui

import (
	"strings"
	"time"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
)

const (
	// keyGap is the longest pause within a paste's first line, and lineGap after a line break, where a wrong guess would send half of it.
	keyGap, lineGap = 3 * time.Millisecond, 21 * time.Millisecond
	// longPasteGap allows for a slow connection, once it is surely a paste.
	longPasteGap = 150 * time.Millisecond
	looks        = 3
)

// burst gathers keys that come faster than anyone types. That is how a terminal without bracketed paste delivers one.
type burst struct {
	text   strings.Builder
	breaks int
	// timing says that a timer runs.
	timing bool
	// quiet counts the timers that have ended since the latest key.
	quiet int
}

// textOf returns what a key would be as part of a paste, if it can be.
func textOf(key tea.KeyPressMsg) string {
	switch {
	case key.Text != "":
		return key.Text
	case key.Code == tea.KeyEnter && key.Mod == 0:
		return "\r"
	case key.Code == tea.KeyTab && key.Mod == 0:
		return "\t"
	case key.Code == 'j' && key.Mod == tea.ModCtrl:
		return "\n"
	}
	return ""
}

func (b *burst) gap() time.Duration {
	switch b.breaks {
	case 0:
		return keyGap
	case 1:
		return lineGap
	}
	return longPasteGap
}

func (m *model) gather(text string) tea.Cmd {
	b := &m.burst
	b.text.WriteString(text)
	if b.quiet = 0; text == "\r" || text == "\n" {
		b.breaks++
	}
	if b.timing {
		return nil
	}
	b.timing = true
	return after(b.gap()/looks, (*model).awaitPause)
}

// awaitPause looks several times, since on a busy machine one timer can end before keys that have long arrived are read.
func (m *model) awaitPause() tea.Cmd {
	b := &m.burst
	if b.quiet++; b.quiet <= looks && b.text.Len() > 0 && (b.breaks > 0 || b.quiet == 1 && b.text.Len() > utf8.UTFMax) {
		return after(b.gap()/looks, (*model).awaitPause)
	}
	b.timing = false
	return m.endBurst()
}

// endBurst takes text with a line break or a tab inside for a paste, and anything else for keys.
func (m *model) endBurst() tea.Cmd {
	text := m.burst.text.String()
	m.burst.text.Reset()
	m.burst.breaks = 0
	typed := strings.TrimRight(text, "\r\n\t")
	if strings.ContainsAny(typed, "\r\n\t") || len(typed) > longestInline {
		return m.paste(text)
	}
	if isAnswer := m.dialog != nil && m.dialog.focused; !isAnswer && typed != text && m.composer.wouldAct(typed) {
		text = typed // it may be one pasted line, so it needs an Enter of the user's
	}
	var cmds []tea.Cmd
	if typed != "" {
		cmds = append(cmds, m.key(tea.KeyPressMsg{Code: tea.KeyExtended, Text: typed}))
	}
	keys := map[rune]tea.KeyPressMsg{'\r': {Code: tea.KeyEnter}, '\t': {Code: tea.KeyTab}, '\n': {Code: 'j', Mod: tea.ModCtrl}}
	for _, control := range text[len(typed):] {
		cmds = append(cmds, m.key(keys[control]))
	}
	return tea.Batch(cmds...)
}
