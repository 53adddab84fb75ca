package tui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ambit/internal/terminal"
)

type menuKind int

const (
	noMenu menuKind = iota
	commandMenu
	fileMenu
	historyMenu
)

// menu completes what is being typed.
type menu struct {
	kind menuKind
	list
	// word is what an item replaces.
	word string
	// more are the commands that are not Ambit's own, and loading says that they have been asked for.
	more    []Command
	loading bool
	// searching says that files are being looked for.
	searching bool
}

func (m *menu) close() { m.kind, m.items, m.word, m.loading = noMenu, nil, "", false }

// commands lists all. One of the user's takes the place of Ambit's own of that name.
func (c *composer) commands() []Command {
	own := slices.DeleteFunc(slices.Clone(c.conversation.Commands), func(command Command) bool {
		return slices.ContainsFunc(c.menu.more, func(other Command) bool { return other.Name == command.Name })
	})
	return append(own, c.menu.more...)
}

// complete brings the menu up to date with what is typed.
func (c *composer) complete() tea.Cmd {
	before := c.before()
	word := before[strings.LastIndexByte(before, ' ')+1:]
	switch {
	case c.menu.kind == historyMenu:
		c.searchHistory()
	case strings.HasPrefix(word, "/") && word == c.area.Value():
		c.menu.kind, c.menu.word = commandMenu, word
		c.listCommands()
		return c.loadCommands()
	case strings.HasPrefix(word, "@") && c.conversation.Files != nil:
		if c.menu.kind != fileMenu {
			c.menu.list = list{}
		}
		c.menu.kind, c.menu.word = fileMenu, word
		return c.findFiles()
	default:
		c.menu.close()
	}
	return nil
}

func (c *composer) listCommands() {
	typed, all := strings.ToLower(c.menu.word[1:]), c.commands()
	c.menu.list = list{}
	isWhole := func(name, typed string) bool { return name == typed }
	for _, matches := range []func(name, typed string) bool{isWhole, strings.HasPrefix, strings.Contains} {
		for index, command := range all {
			if matches(strings.ToLower(command.Name), typed) && !slices.ContainsFunc(c.menu.items, func(other item) bool { return other.index == index }) {
				label := strings.TrimSpace("/" + command.Name + " " + command.Hint)
				c.menu.items = append(c.menu.items, item{terminal.Option{Label: label, Detail: command.Description}, index})
			}
		}
	}
}

func (c *composer) loadCommands() tea.Cmd {
	load := c.conversation.MoreCommands
	if c.menu.loading || load == nil {
		return nil
	}
	c.menu.loading = true
	return func() tea.Msg {
		more := load()
		return change(func(*model) tea.Cmd {
			if slices.Equal(c.menu.more, more) {
				return nil
			}
			if c.menu.more = more; c.menu.kind == commandMenu {
				before := c.menu.list
				if c.listCommands(); before.at > 0 { // the user has moved to it
					c.menu.at = max(slices.IndexFunc(c.menu.items, func(each item) bool { return each.Label == before.items[before.at].Label }), 0)
				}
			}
			return nil
		})
	}
}

// findFiles makes one search at a time, and then one for what has been typed meanwhile.
func (c *composer) findFiles() tea.Cmd {
	if c.menu.searching {
		return nil
	}
	c.menu.searching = true
	word, find := c.menu.word, c.conversation.Files
	return func() tea.Msg {
		paths := find(word[1:])
		return change(func(*model) tea.Cmd {
			if c.menu.searching = false; c.menu.kind != fileMenu {
				return nil
			}
			if c.menu.word != word {
				return c.findFiles()
			}
			c.menu.list = list{}
			for _, path := range paths {
				c.menu.items = append(c.menu.items, item{Option: terminal.Option{Label: path}})
			}
			return nil
		})
	}
}

// menuKey reports false for a key that the composer should take, also for an Enter that sends what the menu has completed.
func (c *composer) menuKey(key tea.KeyPressMsg) bool {
	name, m := key.Keystroke(), &c.menu
	switch {
	case m.kind != historyMenu && len(m.items) == 0:
		return false
	case name == "esc":
		m.close()
		return true
	case m.move(name):
		return true
	case name != "tab" && name != "enter":
		return false
	case len(m.items) == 0:
		m.close()
		return true
	case m.kind == fileMenu && m.searching: // the list is of what was typed before
		return name == "tab"
	}
	chosen, sends := m.items[m.at], false
	switch m.kind {
	case historyMenu:
		c.replace(c.entry(chosen.index))
	case commandMenu:
		command := c.commands()[chosen.index]
		sends = name == "enter" && (command.Hint == "" || strings.HasPrefix(command.Hint, "[") || m.word == "/"+command.Name)
		c.replace("/" + command.Name + " ")
	default:
		mention := terminal.Mention(chosen.Label)
		sends = name == "enter" && mention == m.word
		c.erase(m.word)
		c.insert(mention + " ")
	}
	m.close()
	return !sends
}

// hint describes the command whose arguments are being typed.
func (c *composer) hint() string {
	name, _, typed := strings.Cut(c.area.Value(), " ")
	for _, command := range c.commands() {
		if typed && name == "/"+command.Name {
			return terminal.Name(strings.TrimSpace(name+" "+command.Hint) + "  " + command.Description)
		}
	}
	return ""
}
