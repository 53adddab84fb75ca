package tui

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"ambit/internal/terminal"
	"ambit/internal/truncate"
)

const listRows = 8

// item is an option with its place among all.
type item struct {
	terminal.Option
	index int
}

// list is some items, of which one is highlighted unless at is -1.
type list struct {
	items []item
	at    int
}

// move reports false for a key that does not move in a list.
func (l *list) move(key string) bool {
	step, moves := map[string]int{"up": -1, "ctrl+p": -1, "down": 1, "ctrl+n": 1, "ctrl+r": 1, "pgup": -listRows, "pgdown": listRows}[key]
	switch count := len(l.items); {
	case count == 0 || !moves:
	case l.at < 0:
		l.at = 0
	case step == 1 || step == -1:
		l.at = (l.at + step + count) % count
	default:
		l.at = max(min(l.at+step, count-1), 0)
	}
	return moves
}

func (l *list) view(width, height int) (rows []string) {
	count := min(listRows, len(l.items), max(height-1, 1))
	first := max(min(l.at-count/2, len(l.items)-count), 0)
	shown := l.items[first : first+count]
	labels, column := make([]string, count), 0
	for i, each := range shown {
		room := width - 3
		if each.Detail != "" {
			room = max(room-ansi.StringWidth(each.Detail)-2, room/2)
		}
		labels[i] = ansi.Truncate(terminal.Name(truncate.End(each.Label, width)), room, "…")
		column = max(column, ansi.StringWidth(labels[i]))
	}
	for i, each := range shown {
		row := "  " + labels[i]
		if first+i == l.at {
			row = accent("▸ " + bold(labels[i]))
		}
		if each.Detail != "" {
			row += strings.Repeat(" ", column-ansi.StringWidth(labels[i])+2) + faint(terminal.Name(truncate.End(each.Detail, width)))
		}
		rows = append(rows, row)
	}
	if count < len(l.items) {
		rows = append(rows, faint(fmt.Sprintf("  %d/%d", l.at+1, len(l.items))))
	}
	return rows
}
