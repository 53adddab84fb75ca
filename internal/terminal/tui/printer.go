package tui

import (
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"ambit/internal/event"
	"ambit/internal/proc"
	"ambit/internal/terminal"
	"ambit/internal/terminal/richtext"
	"ambit/internal/workspace"
)

// printInterval gathers a fast stream into few frames.
const printInterval = 12 * time.Millisecond

// change is a message that changes the model.
type change func(*model) tea.Cmd

// work is one of: an event to show, something to do with the transcript, or a change to the model.
type work struct {
	event      event.Event
	transcript func(*terminal.Transcript)
	model      change
}

// printer takes work in order, and prints the transcript's final lines above the model's rows.
type printer struct {
	transcript *terminal.Transcript
	// theme and width are the transcript's, for other goroutines.
	theme   atomic.Pointer[richtext.Theme]
	width   atomic.Int64
	environ []string
	ended   <-chan struct{}

	mutex   sync.Mutex
	waiting []work
	wake    chan struct{}
}

func newPrinter(config Config, ended <-chan struct{}) *printer {
	p := &printer{transcript: terminal.NewTranscript(config.Language), environ: config.Environ, ended: ended, wake: make(chan struct{}, 1)}
	p.theme.Store(new(richtext.Theme))
	return p
}

// post never waits, so that a slow terminal cannot hold up a run.
func (p *printer) post(w work) {
	p.mutex.Lock()
	p.waiting = append(p.waiting, w)
	p.mutex.Unlock()
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (p *printer) do(do func(*terminal.Transcript)) { p.post(work{transcript: do}) }

func (p *printer) changeTheme(change func(*richtext.Theme)) {
	p.do(func(t *terminal.Transcript) {
		change(&t.Theme)
		p.theme.Store(new(t.Theme))
	})
}

func (p *printer) resize(width int) {
	p.width.Store(int64(width))
	p.do(func(t *terminal.Transcript) { t.Width = width })
}

// linkTo makes links of the paths of a folder's files. In VS Code's terminal they lead to the line.
func (p *printer) linkTo(dir string) {
	inVSCode := proc.Getenv(p.environ, "TERM_PROGRAM") == "vscode"
	link := func(name string, line int) string {
		path := workspace.Absolute(dir, name)
		if _, inside := workspace.Within(dir, path); !inside {
			return ""
		}
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return ""
		}
		target := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
		if inVSCode {
			target.Scheme, target.Host, target.Path = "vscode", "file", target.Path+":"+strconv.Itoa(max(line, 1))
		} else if line > 0 {
			target.Fragment = strconv.Itoa(line)
		}
		return target.String()
	}
	p.changeTheme(func(theme *richtext.Theme) { theme.Link = link })
}

func (p *printer) run(program *tea.Program) {
	for {
		select {
		case <-p.wake:
		case <-p.ended:
			return
		}
		p.mutex.Lock()
		batch := p.waiting
		p.waiting = nil
		p.mutex.Unlock()
		unprinted := false
		for _, w := range batch {
			switch {
			case w.model == nil && w.transcript == nil:
				p.transcript.Show(w.event)
			case w.model == nil:
				w.transcript(p.transcript)
			case unprinted:
				p.print(program)
				fallthrough
			default:
				program.Send(w.model)
			}
			unprinted = w.model == nil
		}
		if unprinted {
			p.print(program)
			time.Sleep(printInterval)
		}
	}
}

// lines is a message that asks for some of them to be printed.
type lines struct {
	all []string
	// left is given the others.
	left chan []string
}

func (p *printer) print(program *tea.Program) {
	final, live := p.transcript.Take()
	program.Send(change(func(m *model) tea.Cmd {
		m.live = live
		return nil
	}))
	for left := make(chan []string, 1); len(final) > 0; {
		program.Send(lines{final, left})
		select {
		case final = <-left:
		case <-p.ended:
			return
		}
	}
}

// printChunk prints as many lines as fit above the model's rows: Bubble Tea garbles the screen if it is given more at once.
func (m *model) printChunk(request lines) tea.Msg {
	room, left := max(m.height-m.rows, 1), request.all
	var chunk []string
	for len(left) > 0 {
		rows := (max(ansi.StringWidthWc(left[0]), 1) + m.width - 1) / m.width
		// The terminal wraps a line, so that it can be copied whole, unless its rows cannot be told for sure.
		if rows > 1 && (rows > room && len(chunk) == 0 || hasWide(left[0])) {
			left = append(strings.Split(ansi.HardwrapWc(left[0], m.width, true), "\n"), left[1:]...)
			rows = 1
		}
		if rows > room {
			break
		}
		chunk, left, room = append(chunk, left[0]), left[1:], room-rows
	}
	request.left <- left
	return tea.Println(legible(*m.printer.theme.Load(), strings.Join(chunk, "\n")) + ansi.ResetStyle)()
}

func hasWide(line string) bool {
	return strings.ContainsFunc(line, func(r rune) bool { return r >= 0x1100 && ansi.StringWidth(string(r)) > 1 })
}
