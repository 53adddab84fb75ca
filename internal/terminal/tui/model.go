package tui

import (
	"os"
	"strings"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"golang.org/x/term"

	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/terminal"
	"ambit/internal/terminal/richtext"
)

const (
	spinInterval = 120 * time.Millisecond
	// longWork is how long work must have taken for its end to ring the bell, in a terminal that does not say whether it is in front.
	longWork = 20 * time.Second
)

// model is all below the transcript.
type model struct {
	config  Config
	inputs  chan<- terminal.Input
	printer *printer

	width, height int
	// inFront and behind are both false until the terminal has said which it is.
	inFront, behind bool

	live     terminal.Live
	status   Status
	queue    []event.Queued
	composer *composer
	dialog   *dialog
	burst    burst
	// began is zero unless something is under way. stopping says that the user has asked for it to stop.
	began    time.Time
	stopping bool
	spinning bool
	// controlX says that the last key was ctrl+x.
	controlX bool
	closed   bool
	// editing says that the user's editor has the terminal.
	editing *atomic.Bool

	// view is drawn again only if it is stale. rows is its height.
	view  tea.View
	rows  int
	stale bool
}

func sizeOf(file *os.File) (width, height int) {
	width, height, err := term.GetSize(int(file.Fd()))
	if err != nil || width == 0 || height == 0 {
		return 80, 24
	}
	return width, height
}

func newModel(config Config, inputs chan<- terminal.Input, p *printer) *model {
	m := &model{config: config, inputs: inputs, printer: p, composer: newComposer(config.Language), stale: true, editing: new(atomic.Bool)}
	m.composer.setConversation(config.Conversation)
	m.resize(sizeOf(config.Out))
	return m
}

func (m *model) text(message *msg.Message) string { return m.config.Language.Text(message) }

func (m *model) resize(width, height int) {
	m.width, m.height = max(width, 2), max(height, 2)
	m.composer.resize(m.width, m.height)
	m.printer.resize(m.width)
}

// after makes a change when some time has passed.
func after(wait time.Duration, do change) tea.Cmd {
	return tea.Tick(wait, func(time.Time) tea.Msg { return do })
}

// Init implements tea.Model.
func (m *model) Init() tea.Cmd { return tea.RequestBackgroundColor }

// beforeRenderer sees each message before Bubble Tea acts on it.
func beforeRenderer(current tea.Model, message tea.Msg) tea.Msg {
	switch message := message.(type) {
	case lines:
		return current.(*model).printChunk(message)
	case tea.WindowSizeMsg:
		current.(*model).allowForRewrapping(message.Width)
	}
	return message
}

// Update implements tea.Model.
func (m *model) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch message := message.(type) {
	case tea.KeyPressMsg:
		if text := textOf(message); text != "" {
			return m, m.gather(text)
		}
		cmd = tea.Batch(m.endBurst(), m.key(message))
	case tea.PasteMsg:
		cmd = tea.Batch(m.endBurst(), m.paste(message.Content))
	case change:
		cmd = message(m)
	case tea.WindowSizeMsg:
		if message.Width > 0 && message.Height > 0 {
			m.resize(message.Width, message.Height)
		}
	case tea.FocusMsg:
		m.inFront, m.behind = true, false
	case tea.BlurMsg:
		m.inFront, m.behind = false, true
	case tea.ColorProfileMsg:
		m.printer.changeTheme(func(theme *richtext.Theme) { theme.Colours256 = message.Profile >= colorprofile.ANSI256 })
	case tea.BackgroundColorMsg:
		m.printer.changeTheme(func(theme *richtext.Theme) {
			if theme.Background = richtext.Light; message.IsDark() {
				theme.Background = richtext.Dark
			}
		})
	default:
		return m, nil
	}
	m.stale = true
	return m, tea.Batch(cmd, m.spin())
}

func (m *model) working() bool { return !m.began.IsZero() }

func (m *model) setWorking(working bool) tea.Cmd {
	began := m.began
	if m.began, m.stopping = (time.Time{}), false; working {
		m.began = time.Now()
	} else if !began.IsZero() && (m.behind || !m.inFront && time.Since(began) > longWork) {
		return bell()
	}
	return nil
}

func bell() tea.Cmd { return tea.Raw("\a") }

// spin keeps a timer going only while something is under way and waits for nobody.
func (m *model) spin() tea.Cmd {
	if m.spinning || !m.working() || m.dialog != nil {
		return nil
	}
	m.spinning = true
	return after(spinInterval, func(m *model) tea.Cmd {
		m.spinning = false
		return nil
	})
}

// send reports false if too many inputs wait.
func (m *model) send(in terminal.Input) bool {
	select {
	case m.inputs <- in:
		return true
	default:
		return false
	}
}

// key handles one key, or some text that was typed.
func (m *model) key(key tea.KeyPressMsg) tea.Cmd {
	name := key.Keystroke()
	afterControlX := m.controlX
	m.controlX = name == "ctrl+x"
	switch name {
	case "ctrl+z":
		return tea.Suspend
	case "ctrl+l":
		return tea.ClearScreen
	case "ctrl+o":
		m.printer.do((*terminal.Transcript).ShowOutput)
		return nil
	}
	if m.dialog != nil {
		if cmd, handled := m.dialogKey(key); handled {
			return cmd
		}
	}
	if m.composer.menuKey(key) {
		return nil
	}
	c := m.composer
	switch {
	case name == "enter" && !c.continuesLine():
		return m.submit(false)
	case name == "tab" && m.working():
		return m.submit(true)
	case name == "esc" && m.working():
		m.stop()
	case name == "ctrl+c" && !c.empty():
		c.clear()
	case name == "ctrl+c" && m.working() && !m.stopping:
		m.stop()
	case name == "ctrl+c", name == "ctrl+d" && c.empty() && !m.working():
		m.send(terminal.Input{Kind: terminal.Exit})
	case name == "up" && c.empty() && len(m.queue) > 0:
		m.send(terminal.Input{Kind: terminal.Withdraw})
	case name == "ctrl+g", name == "ctrl+e" && afterControlX:
		return m.edit()
	case name == "ctrl+v", name == "alt+v":
		return m.pasteImage()
	default:
		return c.key(key)
	}
	return nil
}

func (m *model) stop() {
	m.stopping = true
	m.send(terminal.Input{Kind: terminal.Stop})
}

func (m *model) submit(later bool) tea.Cmd {
	in := m.composer.input()
	if in.Later = later; in.Text == "" || !m.send(in) {
		return nil
	}
	m.composer.clear()
	if m.dialog != nil {
		return m.focus(m.dialog)
	}
	return nil
}

func (m *model) paste(text string) tea.Cmd {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	if d := m.dialog; d != nil && d.focused {
		if d.kind != keyDialog {
			d.paste(m.composer, text)
			return nil
		}
		m.leave(d)
	}
	return m.composer.paste(text)
}

// notice prints a sentence of the interface's own.
func (m *model) notice(message *msg.Message) {
	m.printer.post(work{event: event.Event{Data: event.NewNotice(message)}})
}
