// Package terminal is the terminal interface: it shows a conversation's
// events, asks questions and reads messages.
//
// Whatever comes from a model, a file or a command is shown with control and
// bidirectional characters made visible, so it can neither drive the terminal
// nor pass itself off as part of a question.
package terminal

import (
	"bufio"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"ambit/internal/msg"
	"ambit/internal/proc"
)

// flushDelay gathers a fast stream into few writes, while a slow one still looks live.
const flushDelay = 15 * time.Millisecond

type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// Screen writes styled text to one stream. It is safe for concurrent use.
type Screen struct {
	colour   bool
	language msg.Language
	// terminal is the stream, if it is a terminal whose cursor can be moved.
	terminal *os.File

	mutex   sync.Mutex
	buffer  *bufio.Writer
	due     bool
	midLine bool
	// draft, if not nil, holds what has been written since setDraft.
	draft *strings.Builder
}

// NewScreen returns a screen on out, which is coloured if it is a terminal that wants colour.
func NewScreen(out io.Writer, environ []string) *Screen {
	file, _ := out.(*os.File)
	s := &Screen{buffer: bufio.NewWriterSize(out, 32<<10)}
	if IsTerminal(file) { // what a script reads is always in English
		s.language = msg.LanguageOf(func(name string) string { return proc.Getenv(environ, name) })
	}
	if IsTerminal(file) && proc.Getenv(environ, "TERM") != "dumb" && enableEscapes(file) {
		s.terminal, s.colour = file, proc.Getenv(environ, "NO_COLOR") == ""
	}
	return s
}

// IsTerminal reports whether file, which may be nil, is a terminal.
func IsTerminal(file *os.File) bool { return file != nil && term.IsTerminal(int(file.Fd())) }

// Flush writes out what is waiting.
func (s *Screen) Flush() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.due = false
	s.buffer.Flush()
}

// Line writes text on lines of its own.
func (s *Screen) Line(text string) { s.line(plain, text) }

// Say is Line for a message, in the user's language.
func (s *Screen) Say(m *msg.Message) { s.say(plain, m) }

// Text returns a message in the user's language.
func (s *Screen) Text(m *msg.Message) string { return s.language.Text(m) }

func (s *Screen) say(look style, m *msg.Message) { s.line(look, s.Text(m)) }

func (s *Screen) line(look style, text string) {
	s.endLine()
	s.write(look, text)
	s.put("\n", false)
}

// endLine moves to the start of a line unless it is there.
func (s *Screen) endLine() {
	s.mutex.Lock()
	midLine := s.midLine
	s.mutex.Unlock()
	if midLine {
		s.put("\n", false)
	}
}

func (s *Screen) write(look style, text string) {
	if text == "" {
		return
	}
	text, midLine := proc.EscapeInvisible(text), !strings.HasSuffix(text, "\n")
	if s.colour && look != plain {
		text = "\x1b[" + string(look) + "m" + text + "\x1b[0m"
	}
	s.put(text, midLine)
}

// quote writes text, which may end in the middle of a line, with margin before each of its lines.
func (s *Screen) quote(look style, margin, text string) {
	for line := range strings.Lines(text) {
		s.mutex.Lock()
		if !s.midLine {
			line = margin + line
		}
		s.mutex.Unlock()
		s.write(look, line)
	}
}

// block is quote for whole lines.
func (s *Screen) block(look style, margin, text string) {
	s.endLine()
	s.quote(look, margin, text)
	s.endLine()
}

func (s *Screen) put(text string, midLine bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.buffer.WriteString(text) //nolint:errcheck // a closed screen must not stop the work
	s.midLine = midLine
	if s.draft != nil {
		s.draft.WriteString(text)
	}
	if !s.due {
		s.due = true
		time.AfterFunc(flushDelay, s.Flush)
	}
}
