package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"ambit/internal/msg"
	"ambit/internal/terminal"
	"ambit/internal/truncate"
)

// dialogView returns its rows, and the cursor among them.
func (m *model) dialogView() (rows []string, cursor *tea.Cursor) {
	d := m.dialog
	for row := range strings.SplitSeq(ansi.Wrap(terminal.Name(d.prompt), m.width-3, ""), "\n") {
		if d.ready {
			rows = append(rows, attention("▌ ")+bold(row))
		} else {
			rows = append(rows, faint("▌ "+row))
		}
	}
	cursor = tea.NewCursor(0, len(rows))
	hint := msg.New("tui.keys_choose", "press its key · tab to write a message · esc to cancel")
	switch {
	case !d.focused:
		hint = msg.New("tui.keys_unfocused", "Ambit is waiting: press tab to answer")
	case !d.ready:
		hint = msg.Plain("…")
	case d.held != "":
		return append(rows, attention("▌ ")+accent(bold(d.word(d.held)))+faint(" · "+m.text(msg.New("tui.keys_confirm", "enter to confirm")))), cursor
	case d.kind != keyDialog:
		d.field.SetWidth(m.width - 5)
		cursor = tea.NewCursor(2+d.cursorColumn(m.width-5), len(rows))
		rows = append(rows, attention("▌ ")+d.field.View())
		rows = append(rows, d.list.view(m.width, m.height/2)...)
		if at := d.list.at; d.kind == pickDialog && at >= 0 && ansi.StringWidth(d.list.items[at].Label) > m.width-3 {
			for row := range strings.SplitSeq(ansi.Wrap(terminal.Name(truncate.End(d.list.items[at].Label, 4*m.width)), m.width-5, ""), "\n") {
				rows = append(rows, "    "+accent(row))
			}
		}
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
