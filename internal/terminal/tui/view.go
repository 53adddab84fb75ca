package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"ambit/internal/msg"
	"ambit/internal/terminal"
	"ambit/internal/truncate"
)

// usersCursor is the shape that Bubble Tea encodes as "whatever the user has set".
const usersCursor tea.CursorShape = -1

// The terminal's own palette is used, so these suit a light background and a dark one.
func accent(text string) string    { return ansi.NewStyle().ForegroundColor(ansi.Cyan).Styled(text) }
func attention(text string) string { return ansi.NewStyle().ForegroundColor(ansi.Magenta).Styled(text) }
func danger(text string) string    { return ansi.NewStyle().ForegroundColor(ansi.Red).Styled(text) }
func bold(text string) string      { return ansi.NewStyle().Bold().Styled(text) }
func faint(text string) string     { return ansi.NewStyle().Faint().Styled(text) }

// View implements tea.Model.
func (m *model) View() tea.View {
	if !m.stale {
		return m.view
	}
	m.stale = false
	if m.closed {
		m.view, m.rows = tea.View{}, 1
		return m.view
	}
	bottom, cursor := m.bottomRows()
	// A third of the screen is left for printing, unless the keyboard needs it.
	room := max(m.height*2/3-len(bottom), min(3, m.height-1-len(bottom)), 0)
	top := m.topRows()
	rows := slices.Concat(top[max(len(top)-room, 0):], bottom)
	for i, row := range rows {
		rows[i] = ansi.Truncate(row, m.width-1, "…")
	}
	cut := max(len(rows)-(m.height-1), 0)
	m.view = tea.View{Content: legible(*m.printer.theme.Load(), strings.Join(rows[cut:], "\n")), ReportFocus: true}
	if m.rows = len(rows) - cut; cursor != nil {
		cursor.Y = max(cursor.Y+m.rows-len(bottom), 0)
		cursor.Shape, cursor.Blink, cursor.Color = usersCursor, false, nil
		m.view.Cursor = cursor
	}
	return m.view
}

// topRows show what is under way.
func (m *model) topRows() []string {
	rows := slices.Clone(m.live.Lines[max(len(m.live.Lines)-m.height, 0):])
	var below []string
	if m.working() && m.dialog == nil {
		const frames = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
		elapsed := time.Since(m.began)
		frame := string([]rune(frames)[int(elapsed/spinInterval)%10])
		doing := msg.New("tui.working", "Working")
		if m.stopping {
			doing = msg.New("tui.stopping", "Stopping")
		}
		below = append(below, accent(frame)+" "+m.text(doing)+faint(" · "+elapsed.Truncate(time.Second).String()+" · "+m.text(msg.New("tui.keys_stop", "esc to stop"))))
	}
	if m.dialog == nil || m.dialog.kind != selectDialog {
		below = append(below, m.live.Plan...)
	}
	for _, waiting := range m.queue {
		when := msg.New("tui.queued", "after this run")
		if waiting.Steers {
			when = msg.New("tui.steers", "next step")
		}
		below = append(below, faint("  ↳ "+m.text(when)+": ")+terminal.Name(truncate.End(waiting.Text, m.width)))
	}
	if len(below) > 0 {
		rows = append(append(rows, ""), below...)
	}
	return rows
}

// bottomRows are those that take the keyboard, and the status line.
func (m *model) bottomRows() (rows []string, cursor *tea.Cursor) {
	rows = []string{""}
	c := m.composer
	if m.dialog != nil {
		shown, at := m.dialogView()
		if cursor = at; at != nil {
			cursor.Y += len(rows)
		}
		if rows = append(rows, shown...); m.dialog.focused && c.empty() {
			return append(rows, m.statusLine()), cursor
		}
	}
	placeholder := msg.New("tui.placeholder", "Ask anything · / commands · @ files · ! shell")
	if m.working() {
		placeholder = msg.New("tui.placeholder_working", "enter steers the next step · tab queues")
	}
	area := c.view(ansi.Truncate(m.text(placeholder), m.width-4, "…"))
	if at := c.area.Cursor(); at != nil && (m.dialog == nil || !m.dialog.focused) {
		cursor = at
		cursor.Y += len(rows)
	}
	rows = append(rows, strings.Split(area, "\n")...)
	switch hint := c.hint(); {
	case c.menu.kind == historyMenu:
		rows = append(rows, c.menu.view(m.width, m.height/2)...)
		return append(rows, faint("  "+m.text(msg.New("tui.keys_history", "searching your earlier messages · enter to take one · esc to cancel")))), cursor
	case len(c.menu.items) > 0:
		return append(rows, c.menu.view(m.width, m.height/2)...), cursor
	case hint != "":
		return append(rows, "", faint("  "+hint)), cursor
	}
	return append(rows, "", m.statusLine()), cursor
}

// statusLine leaves out, where it must, what matters least to safety.
func (m *model) statusLine() string {
	s := m.status
	if s.Model == "" {
		return ""
	}
	type part struct {
		text string
		// need is lowest for the part that goes first.
		need int
	}
	parts := []part{{faint(ansi.Truncate(terminal.Name(s.Model), max(m.width/3, 8), "…")), 3}, {faint(s.Mode), 2}}
	if s.Mode != "act" {
		parts[1] = part{attention(s.Mode), 6}
	}
	parts = append(parts, part{faint(m.text(msg.New("tui.status_approval", "approve {mode}", s.Approval))), 5})
	switch sandbox := m.text(msg.New("tui.status_sandbox", "sandbox {level}", s.Sandbox)); {
	case s.Untrusted:
		parts = append(parts, part{attention(m.text(msg.New("tui.status_untrusted", "folder not trusted"))), 7})
	case s.Sandbox == "full":
		parts = append(parts, part{faint(sandbox), 1})
	case s.Sandbox != "":
		parts = append(parts, part{danger(sandbox), 7})
	}
	used, window := cmp.Or(m.live.Used, s.Used), cmp.Or(m.live.Window, s.Window)
	if used > 0 && window > 0 {
		parts = append(parts, part{faint(m.text(msg.New("tui.status_context", "context {percent}%", min((100*used+window-1)/window, 100)))), 4})
	} else if used > 0 {
		parts = append(parts, part{faint(m.text(msg.New("tui.status_tokens", "{thousands}k tokens", (used+999)/1000))), 4})
	}
	if cost := s.Cost + m.live.Cost; cost > 0 {
		parts = append(parts, part{faint(fmt.Sprintf("$%.2f", max(cost, 0.01))), 4})
	}
	parts = append(parts, part{faint(terminal.Name(s.Folder)), 0})
	for least := 1; ; least++ {
		var texts []string
		for _, each := range parts {
			texts = append(texts, each.text)
		}
		line := "  " + strings.Join(texts, faint(" · "))
		if ansi.StringWidth(line) < m.width || len(parts) <= 1 {
			return line
		}
		parts = slices.DeleteFunc(parts, func(each part) bool { return each.need < least })
	}
}
