package tui

import (
	"fmt"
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

// Longer text is folded into a label.
const longestInline, mostInlineLines = 1000, 10

// fold is a label that stands in the composer for a long text or an image.
type fold struct {
	label, text string
	image       []byte
}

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
	case name == "backspace":
		before := c.before()
		if at := slices.IndexFunc(c.folds, func(f fold) bool { return strings.HasSuffix(before, f.label) }); at >= 0 {
			c.erase(c.folds[at].label)
		} else {
			c.press(key)
		}
	case name == "ctrl+k" || name == "ctrl+u" || name == "ctrl+w" || name == "alt+d" || name == "alt+backspace":
		was := c.area.Value()
		c.press(key)
		c.history.noteCut(was, c.area.Value())
	case name == "ctrl+y":
		c.insert(c.history.cut)
	case key.Text != "": // else the area would take the word "home" for that key
		c.insert(key.Text)
	default:
		c.press(key)
	}
	return c.complete()
}

func (c *composer) paste(text string) tea.Cmd {
	if c.menu.kind == historyMenu {
		c.menu = menu{}
	}
	if path := imagePath(text); path != "" {
		text = terminal.Mention(path) + " "
	}
	c.insert(c.fold(text))
	c.menu.close()
	return nil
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

// fold returns text itself if the area can show it and keep it as it is, and else a label for it.
func (c *composer) fold(text string) string {
	lines := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
	if len(text) <= longestInline && lines <= mostInlineLines && keepsAsItIs(text) {
		return text
	}
	if at := slices.IndexFunc(c.folds, func(f fold) bool { return f.text == text }); at >= 0 {
		return c.folds[at].label
	}
	number := len(c.folds) + 1
	label := msg.Plural(lines, msg.New("tui.one_line_text", "text #{number}, 1 line", number), msg.New("tui.text", "text #{number}, {count} lines", number, lines))
	c.folds = append(c.folds, fold{label: "[" + c.language.Text(label) + "]", text: text})
	return c.folds[number-1].label
}

func (c *composer) addImage(image []byte) {
	label := fmt.Sprintf("[image #%d]", len(c.folds)+1) // the model sees it too
	c.folds = append(c.folds, fold{label: label, text: label, image: image})
	c.insert(label + " ")
}

// unfolded returns the text that the composer holds.
func (c *composer) unfolded() string {
	var pairs []string
	for _, f := range c.folds {
		pairs = append(pairs, f.label, f.text)
	}
	return strings.NewReplacer(pairs...).Replace(c.area.Value())
}

func (c *composer) input() terminal.Input {
	in := terminal.NewInput(c.unfolded(), c.area.Value())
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
		text = c.fold(text)
	}
	c.replace(text)
}

// keepsAsItIs reports whether the area can show text, and changes none of its characters.
func keepsAsItIs(text string) bool {
	return !strings.ContainsAny(text, "\t\ufffd") && proc.EscapeInvisible(text) == text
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
		text = c.fold(in.Text)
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
