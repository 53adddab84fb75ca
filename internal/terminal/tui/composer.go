package tui

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/terminal"
)

// composer is where the user writes.
type composer struct {
	area         textarea.Model
	language     msg.Language
	conversation Conversation
	folds        []fold
	history      history
	menu         menu
	// drawn is the area's view, or empty if that has changed.
	drawn string
}

func newComposer(language msg.Language) *composer {
	area := textarea.New()
	area.ShowLineNumbers, area.DynamicHeight, area.MinHeight, area.MaxWidth = false, true, 1, 0
	area.MaxContentHeight = 1 << 20 // else MaxHeight would limit the text too
	area.SetVirtualCursor(false)    // an input method draws at the terminal's own
	area.SetPromptFunc(2, func(line textarea.PromptInfo) string {
		if line.LineNumber == 0 {
			return "› "
		}
		return "  "
	})
	look := textarea.StyleState{
		Prompt: lipgloss.NewStyle().Foreground(lipgloss.Cyan), Placeholder: lipgloss.NewStyle().Faint(true), Selection: lipgloss.NewStyle().Reverse(true),
	}
	area.SetStyles(textarea.Styles{Focused: look, Blurred: look})
	area.KeyMap.InsertNewline = key.NewBinding(key.WithKeys("enter", "shift+enter", "alt+enter", "ctrl+j"))
	area.KeyMap.CopySelection.Unbind()
	area.Focus()
	return &composer{area: area, language: language}
}

func (c *composer) resize(width, height int) {
	c.area.MaxHeight = max(height/3, 1)
	c.area.SetWidth(width - 1)
	c.drawn = ""
}

func (c *composer) setConversation(conversation Conversation) {
	c.conversation, c.menu = conversation, menu{}
	if c.history.entries == nil {
		c.history.entries = slices.Compact(slices.Clone(conversation.History))
		c.history.folded = len(c.history.entries)
	}
}

func (c *composer) empty() bool { return c.area.Length() == 0 && c.area.LineCount() == 1 }

// press gives the area a key.
func (c *composer) press(key tea.Msg) {
	c.area, _ = c.area.Update(key) // with the real cursor and no clipboard it has no commands
	c.drawn = ""
}

func (c *composer) insert(text string) { c.press(tea.PasteMsg{Content: text}) }

func (c *composer) replace(text string) {
	c.area.Reset()
	c.insert(text)
}

// before returns the cursor's line up to the cursor.
func (c *composer) before() string {
	line := []rune(strings.Split(c.area.Value(), "\n")[c.area.Line()])
	return string(line[:min(c.area.Column(), len(line))])
}

// erase deletes text that ends at the cursor.
func (c *composer) erase(text string) {
	for end := len(c.before()) - len(text); len(c.before()) > max(end, 0); {
		c.press(tea.KeyPressMsg{Code: tea.KeyBackspace})
	}
}

// continuesLine removes a backslash before the cursor, and reports whether there was one.
func (c *composer) continuesLine() bool {
	found := strings.HasSuffix(c.before(), `\`)
	if found {
		c.erase(`\`)
	}
	return found
}

func (c *composer) key(key tea.KeyPressMsg) tea.Cmd {
	row := c.area.LineInfo()
	switch name := key.Keystroke(); {
	case (name == "up" || name == "ctrl+p") && c.area.Line() == 0 && row.RowOffset == 0:
		c.recall(1)
		return nil
	case (name == "down" || name == "ctrl+n") && c.area.Line() == c.area.LineCount()-1 && row.RowOffset >= row.Height-1:
		c.recall(-1)
		return nil
	case name == "ctrl+r":
		c.searchHistory()
		return nil
	case name == "ctrl+k" || name == "ctrl+u" || name == "ctrl+w" || name == "alt+d" || name == "alt+backspace":
		was := c.area.Value()
		c.edit(key)
		c.history.noteCut(was, c.area.Value())
	case name == "ctrl+y":
		c.insert(c.history.cut)
	case key.Text != "": // else the area would take the word "home" for that key
		c.insert(key.Text)
	default:
		c.edit(key)
	}
	return c.complete()
}

func (c *composer) paste(text string) tea.Cmd {
	if c.menu.kind == historyMenu {
		c.menu = menu{}
	}
	switch path := imagePath(text); {
	case path != "":
		c.insert(terminal.Mention(path) + " ")
	case c.wouldAct(text):
		c.insert(c.fold(text))
	default:
		c.insert(c.inline(text))
	}
	c.menu.close()
	return nil
}

// wouldAct reports whether text, put at the cursor, would attach a file or begin a command. Pasted text must not.
func (c *composer) wouldAct(text string) bool {
	return acts(text, strings.TrimSpace(c.area.Value()[:c.offset()]) == "")
}

// recalled is inline for a message that was sent, which must not turn into a command.
func (c *composer) recalled(text string) string {
	if strings.HasPrefix(text, "!") {
		return c.fold(text)
	}
	return c.inline(text)
}

// imagePath returns the image that text names, as when a file is dropped on the terminal.
func imagePath(text string) string {
	path := strings.TrimSpace(text)
	if len(path) > longestInline {
		return ""
	}
	if words, err := proc.Split(path); err == nil && len(words) == 1 && filepath.Separator == '/' {
		path = words[0]
	}
	isImage := slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(filepath.Ext(path)))
	if _, err := os.Stat(path); err != nil || !isImage || !filepath.IsAbs(path) {
		return ""
	}
	return path
}

func (c *composer) input() terminal.Input {
	in := terminal.NewInput(c.unfold(c.area.Value()), c.area.Value())
	for _, f := range c.folds {
		if f.image != nil && strings.Contains(in.Text, f.label) {
			in.Images = append(in.Images, f.image)
		}
	}
	return in
}

// setEdited takes text from the user's editor, which is folded only if it must be.
func (c *composer) setEdited(text string) {
	if len(text) > 10*longestInline || !keepsAsItIs(text) {
		text = c.fold(c.unfold(text))
	}
	c.replace(text)
}

// clear empties the composer. Up brings back what it held.
func (c *composer) clear() {
	c.history.add(c.area.Value())
	c.replace("")
	c.menu.close()
}

func (c *composer) giveBack(in terminal.Input) {
	text := in.Typed
	if text == "" {
		text = c.recalled(in.Text)
	}
	if !c.empty() {
		text += "\n" + c.area.Value()
	}
	c.replace(text)
}

func (c *composer) view(placeholder string) string {
	if c.drawn == "" || c.area.Placeholder != placeholder {
		c.area.Placeholder = placeholder
		c.drawn = c.area.View()
	}
	return c.drawn
}
