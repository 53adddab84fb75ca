package tui

import (
	"io"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"ambit/internal/proc"
)

// rewraps reports whether the terminal is one that is known to wrap its rows anew when it gets narrower. Others cut them off.
func rewraps(environ []string) bool {
	isSet := func(name string) bool { return proc.Getenv(environ, name) != "" }
	isTerm := func(name string) bool { return strings.HasPrefix(proc.Getenv(environ, "TERM"), name) }
	if isSet("XTERM_VERSION") && !isSet("TMUX") {
		return false
	}
	return slices.ContainsFunc([]string{"TMUX", "TERM_PROGRAM", "VTE_VERSION", "KONSOLE_VERSION", "WT_SESSION"}, isSet) ||
		slices.ContainsFunc([]string{"tmux", "xterm-kitty", "xterm-ghostty", "alacritty", "foot", "wezterm"}, isTerm)
}

// allowForRewrapping moves the cursor up by the rows that a narrower terminal has added above
// it. Bubble Tea erases from where its first row would be without those, and would leave them.
func (m *model) allowForRewrapping(width int) {
	cursor := m.view.Cursor
	if width <= 0 || width >= m.width || cursor == nil || !rewraps(m.config.Environ) {
		return
	}
	added := max(cursor.X-1, 0) / width
	for _, row := range strings.Split(m.view.Content, "\n")[:min(cursor.Y, m.rows)] {
		added += max(ansi.StringWidthWc(strings.TrimRight(ansi.Strip(row), " "))-1, 0) / width
	}
	if added > 0 {
		_, _ = io.WriteString(m.config.Out, ansi.CursorUp(added)) // Bubble Tea reports a terminal that has gone
	}
}
