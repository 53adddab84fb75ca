package tui

import (
	"slices"
	"strings"
	"unicode/utf8"

	"ambit/internal/terminal"
)

// history is what the user has sent, oldest first.
type history struct {
	entries []string
	// folded counts the first entries, which are from earlier conversations and have yet to be folded.
	folded int
	// back is how far the user has gone, and draft what they had typed before that.
	back  int
	draft string
	// cut is the text that was last deleted by word or by line.
	cut string
}

func (h *history) add(text string) {
	if h.back = 0; strings.TrimSpace(text) != "" && (len(h.entries) == 0 || h.entries[len(h.entries)-1] != text) {
		h.entries = append(h.entries, text)
	}
}

// noteCut finds what one deletion has removed.
func (h *history) noteCut(was, is string) {
	if len(is) >= len(was) {
		return
	}
	start := 0
	for start < len(is) && was[start] == is[start] {
		start++
	}
	for !utf8.RuneStart(was[start]) {
		start--
	}
	h.cut = was[start : start+len(was)-len(is)]
}

func (c *composer) entry(index int) string {
	if index < c.history.folded {
		return c.recalled(c.history.entries[index])
	}
	return c.history.entries[index]
}

// recall goes back by a number of messages, or forward.
func (c *composer) recall(steps int) {
	h := &c.history
	back := h.back + steps
	if back < 0 || back > len(h.entries) {
		return
	}
	if h.back == 0 {
		h.draft = c.area.Value()
	}
	if h.back = back; back == 0 {
		c.replace(h.draft)
	} else {
		c.replace(c.entry(len(h.entries) - back))
	}
	c.menu.close()
}

// searchHistory lists the messages that hold what is typed, the latest first.
func (c *composer) searchHistory() {
	query := strings.ToLower(c.area.Value())
	c.menu.kind, c.menu.list = historyMenu, list{}
	for index, entry := range slices.Backward(c.history.entries) {
		isRepeat := func(other item) bool { return c.history.entries[other.index] == entry }
		if strings.Contains(strings.ToLower(entry), query) && !slices.ContainsFunc(c.menu.items, isRepeat) {
			c.menu.items = append(c.menu.items, item{Option: terminal.Option{Label: entry}, index: index})
		}
	}
}
