// Package tui is the full terminal interface: a composer, menus, questions and a status line below a
// transcript. It draws inline, so the terminal's own scrollback, search and selection keep working.
//
// Two goroutines share the work, so that a key never waits for a reply to be rendered. The printer
// owns the terminal.Transcript and prints its final lines. Bubble Tea's loop owns the rest, and
// draws only the rows below those. It knows nothing of runs: it shows events, and passes on inputs.
package tui

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"

	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/terminal"
	"ambit/internal/terminal/richtext"
)

// Config describes a terminal.
type Config struct {
	In, Out  *os.File
	Environ  []string
	Language msg.Language
	// Conversation, if set, holds from the first key.
	Conversation Conversation
}

// Conversation is what the composer draws on. Its functions are called in goroutines of their own.
type Conversation struct {
	Dir string
	// History has the user's earlier messages, oldest first.
	History []string
	// Commands are Ambit's own, and MoreCommands returns those of the user's files and servers.
	Commands     []Command
	MoreCommands func() []Command
	// Files returns the paths that best match a few letters.
	Files func(query string) []string
}

// Command is an entry in the menu of slash commands.
type Command struct{ Name, Hint, Description string }

// Status is what the status line shows, beside what events tell.
type Status struct {
	Model, Mode, Approval, Sandbox, Folder string
	Untrusted                              bool
	// Cost is that of the runs which have ended.
	Cost float64
	// Used and Window hold until a run tells others.
	Used, Window int
}

// UI has the terminal until it is closed. Its methods are safe for concurrent use, and only those that ask wait for the terminal.
type UI struct {
	program *tea.Program
	inputs  chan terminal.Input
	printer *printer
	// asking is held by whoever has a question on the screen.
	asking chan struct{}
	// ended is closed, and err set, once the terminal is as it was.
	ended   chan struct{}
	err     error
	closing sync.Once
	// draft is what the composer held at the end.
	draft terminal.Input
}

// maxInputs is how many inputs can wait. The composer keeps a further one.
const maxInputs = 64

// Start takes the terminal.
func Start(config Config) *UI {
	u := &UI{inputs: make(chan terminal.Input, maxInputs), asking: make(chan struct{}, 1), ended: make(chan struct{})}
	u.printer = newPrinter(config, u.ended)
	m := newModel(config, u.inputs, u.printer)
	u.program = tea.NewProgram(m,
		tea.WithInput(config.In), tea.WithOutput(config.Out), tea.WithEnvironment(config.Environ),
		tea.WithFPS(120), tea.WithoutSignalHandler(), tea.WithFilter(beforeRenderer))
	go func() {
		_, u.err = u.program.Run()
		close(u.ended)
		close(u.inputs)
	}()
	go u.printer.run(u.program)
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	go u.passOn(interrupts, m.editing)
	return u
}

// passOn makes a signal the key that sends it, unless it is meant for the user's editor.
func (u *UI) passOn(interrupts chan os.Signal, editing *atomic.Bool) {
	defer signal.Stop(interrupts)
	for {
		select {
		case <-interrupts:
			if !editing.Load() {
				u.program.Send(tea.KeyPressMsg{Code: 'c', Mod: tea.ModCtrl})
			}
		case <-u.ended:
			return
		}
	}
}

// Close prints what is left, and gives the terminal back.
func (u *UI) Close() error {
	u.closing.Do(func() {
		u.update(func(m *model) tea.Cmd {
			m.endBurst()
			m.closed, u.draft = true, m.composer.input()
			return tea.Quit
		})
		select {
		case <-u.ended:
		case <-time.After(5 * time.Second): // the terminal takes no more output
			u.program.Kill()
			<-u.ended
		}
	})
	if u.err != nil && !errors.Is(u.err, tea.ErrProgramKilled) {
		return fmt.Errorf("the terminal failed: %w", u.err)
	}
	return nil
}

// Unsent returns, after Close, what the user typed and nobody has taken.
func (u *UI) Unsent() (all []terminal.Input) {
	for in := range u.inputs {
		all = append(all, in)
	}
	return slices.DeleteFunc(append(all, u.draft), func(in terminal.Input) bool { return in.Text == "" })
}

// Inputs gives what the user sends. It is closed if the terminal goes.
func (u *UI) Inputs() <-chan terminal.Input { return u.inputs }

// update changes the model once all that came before is printed.
func (u *UI) update(change change) { u.printer.post(work{model: change}) }

func (u *UI) set(do func(*model)) {
	u.update(func(m *model) tea.Cmd {
		do(m)
		return nil
	})
}

// Show shows a conversation's event.
func (u *UI) Show(e event.Event) {
	u.printer.post(work{event: e})
	if message, is := e.Data.(*event.UserMessage); is {
		u.Unqueued(message.ID)
	}
}

// Replay starts another conversation, and shows its last events.
func (u *UI) Replay(events []event.Event) {
	u.printer.do(func(t *terminal.Transcript) {
		t.Reset()
		for _, e := range events {
			t.Replay(e)
		}
	})
}

// Write prints what a redirected terminal.Screen writes.
func (u *UI) Write(text []byte) (int, error) {
	kept := slices.Clone(text)
	u.printer.do(func(t *terminal.Transcript) { t.Print(kept) })
	return len(text), nil
}

// Look implements terminal.Surface.
func (u *UI) Look() (richtext.Theme, int) {
	return *u.printer.theme.Load(), int(u.printer.width.Load())
}

// SetConversation says what the composer is for.
func (u *UI) SetConversation(c Conversation) {
	u.printer.linkTo(c.Dir)
	u.set(func(m *model) { m.composer.setConversation(c) })
}

// SetStatus replaces the status line.
func (u *UI) SetStatus(status Status) { u.set(func(m *model) { m.status = status }) }

// SetWorking says that something is under way which Esc stops, or has ended.
func (u *UI) SetWorking(working bool) {
	u.update(func(m *model) tea.Cmd { return m.setWorking(working) })
}

// Queued lists a message that waits, until it is shown or Unqueued.
func (u *UI) Queued(waiting event.Queued) {
	u.set(func(m *model) { m.queue = append(m.queue, waiting) })
}

// Unqueued takes a message off that list, or all for the id "".
func (u *UI) Unqueued(id string) {
	u.set(func(m *model) {
		m.queue = slices.DeleteFunc(m.queue, func(waiting event.Queued) bool { return id == "" || waiting.ID == id })
	})
}

// GiveBack puts an input that was not sent into the composer, before whatever is there.
func (u *UI) GiveBack(in terminal.Input) { u.set(func(m *model) { m.composer.giveBack(in) }) }

// Ask implements terminal.Prompter, as do the methods below.
func (u *UI) Ask(ctx context.Context, prompt string) (string, error) {
	got, err := u.ask(ctx, &dialog{kind: textDialog, prompt: prompt})
	return got.text, err
}

// Secret shows neither the text nor its length.
func (u *UI) Secret(ctx context.Context, prompt string) (string, error) {
	got, err := u.ask(ctx, &dialog{kind: secretDialog, prompt: prompt})
	return got.text, err
}

// Choose takes one key.
func (u *UI) Choose(ctx context.Context, prompt, fallback string, words ...string) (word, rest string, _ error) {
	got, err := u.ask(ctx, &dialog{kind: keyDialog, prompt: prompt, fallback: fallback, words: words})
	return got.text, "", err
}

// Pick returns what is typed, unless the user moves to an option or types its number.
func (u *UI) Pick(ctx context.Context, prompt string, labels []string) (string, error) {
	var options []terminal.Option
	for _, label := range labels {
		options = append(options, terminal.Option{Label: label})
	}
	got, err := u.ask(ctx, &dialog{kind: pickDialog, prompt: prompt, options: options})
	return got.text, err
}

// Select narrows the options to those that hold what is typed.
func (u *UI) Select(ctx context.Context, prompt string, options []terminal.Option) (int, error) {
	got, err := u.ask(ctx, &dialog{kind: selectDialog, prompt: prompt, options: options})
	return got.index, err
}

// AwaitAnswer returns once no question is on the screen, so that what is printed next does not seem to belong to it.
func (u *UI) AwaitAnswer(ctx context.Context) {
	select {
	case u.asking <- struct{}{}:
		<-u.asking
	case <-ctx.Done():
	}
}

func (u *UI) ask(ctx context.Context, d *dialog) (none answer, _ error) {
	select {
	case u.asking <- struct{}{}:
		defer func() { <-u.asking }()
	case <-ctx.Done():
		return none, ctx.Err()
	}
	d.answered = make(chan answer, 1)
	u.update(func(m *model) tea.Cmd { return m.open(d) })
	select {
	case got := <-d.answered:
		return got, got.err
	case <-u.ended:
		return none, context.Canceled
	case <-ctx.Done():
		u.set(func(m *model) { m.withdraw(d) })
		return none, ctx.Err()
	}
}
