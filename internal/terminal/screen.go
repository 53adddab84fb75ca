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

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/terminal/richtext"
)

// flushDelay gathers a fast stream into few writes, while a slow one still looks live.
const flushDelay = 15 * time.Millisecond

type style string

const (
	plain       style = ""
	bold        style = "1"
	dim         style = "2"
	faintItalic style = "2;3"
	red         style = "31"
	green       style = "32"
	yellow      style = "33"
	cyan        style = "36"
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
	// redirected, if set, takes what is written in place of the stream.
	redirected Surface
	// rows counts the lines that have been written.
	rows int
	// mark is written before the next text.
	mark string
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

// Coloured reports whether the stream is a terminal that wants colour.
func (s *Screen) Coloured() bool { return s.colour }

// MovesCursor reports whether the stream is a terminal that is not dumb.
func (s *Screen) MovesCursor() bool { return s.terminal != nil }

// Language is the user's.
func (s *Screen) Language() msg.Language { return s.language }

// Surface is where the full interface shows text.
type Surface interface {
	io.Writer
	// Look says how text is styled there, and how many cells wide it is.
	Look() (richtext.Theme, int)
}

// Redirect sends what is written to the full interface, or with nil to the stream again.
func (s *Screen) Redirect(to Surface) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.redirected = to
}

// IsTerminal reports whether file, which may be nil, is a terminal.
func IsTerminal(file *os.File) bool { return file != nil && term.IsTerminal(int(file.Fd())) }

// Flush writes out what is waiting.
func (s *Screen) Flush() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.due = false; s.redirected == nil {
		s.buffer.Flush()
	}
}

// Line writes text on lines of its own.
func (s *Screen) Line(text string) { s.line(plain, text) }

// Say is Line for a message, in the user's language.
func (s *Screen) Say(m *msg.Message) { s.say(plain, m) }

// Text returns a message in the user's language.
func (s *Screen) Text(m *msg.Message) string { return s.language.Text(m) }

// Warn is Say for what has gone wrong.
func (s *Screen) Warn(m *msg.Message) { s.say(yellow, m) }

// Hint is Say for what can be overlooked.
func (s *Screen) Hint(m *msg.Message) { s.say(dim, m) }

// Title writes a heading, with a few words beside it.
func (s *Screen) Title(title, beside string) {
	s.line(plain, "")
	s.write(bold, Name(title))
	s.write(dim, " "+Name(beside))
	s.endLine()
}

// Pairs writes names and their values in two columns.
func (s *Screen) Pairs(rows [][2]string) {
	const widest = 28
	column := 0
	for _, row := range rows {
		if width := ansi.StringWidth(Name(row[0])); width <= widest {
			column = max(column, width)
		}
	}
	indent := strings.Repeat(" ", len(margin)+column+2)
	for _, row := range rows {
		s.endLine()
		if name, value := Name(row[0]), Name(row[1]); name != "" {
			gap := "\n" + indent
			if width := ansi.StringWidth(name); width <= column {
				gap = indent[len(margin)+width:]
			}
			if room := s.width() - len(indent) - 1; room >= widest {
				value = strings.ReplaceAll(wrapAtSpaces(value, room), "\n", "\n"+indent)
			}
			s.write(cyan, margin+name)
			s.write(plain, gap+value)
		}
		s.put("\n", false)
	}
}

func (s *Screen) say(look style, m *msg.Message) { s.line(look, s.Text(m)) }

func (s *Screen) line(look style, text string) {
	if s.endLine(); look == bold { // a heading may be a command, whose spaces count
		text = wrapExactly(text, s.width(), "    ")
	} else if s.redirected != nil {
		text = wrapAtSpaces(text, s.width()-1)
	}
	s.write(look, text)
	s.put("\n", false)
}

// width is zero for a stream that is no terminal.
func (s *Screen) width() int {
	if s.redirected != nil {
		_, width := s.redirected.Look()
		return width
	} else if s.terminal == nil {
		return 0
	}
	width, _, _ := term.GetSize(int(s.terminal.Fd())) // then it is zero
	return width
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
	if s.colour {
		text = styled(look, text)
	}
	s.put(text, midLine)
}

// styled closes its style at the end of each line, so that lines can be printed apart.
func styled(look style, text string) string {
	if look == plain {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if line != "" {
			lines[i] = "\x1b[" + string(look) + "m" + line + "\x1b[0m"
		}
	}
	return strings.Join(lines, "\n")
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

// block is quote for whole lines. At a terminal each row has the margin, so that no padding can make quoted text look like Ambit's own.
func (s *Screen) block(look style, margin, text string) {
	room := s.width() - ansi.StringWidth(margin)
	if s.endLine(); s.redirected != nil && (look == yellow || look == red) { // sentences
		text = wrapAtSpaces(text, room-1)
	}
	if margin != "" {
		text = wrapExactly(text, room, "")
	}
	s.quote(look, margin, text)
	s.endLine()
}

func (s *Screen) rowCount() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.rows
}

func (s *Screen) put(text string, midLine bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.rows += strings.Count(text, "\n")
	if s.midLine = midLine; s.redirected != nil {
		_, _ = io.WriteString(s.redirected, s.mark+strings.ReplaceAll(text, "\t", tab)) // it cannot fail
		s.mark = ""
		return
	}
	s.buffer.WriteString(text) //nolint:errcheck // a closed screen must not stop the work
	if s.draft != nil {
		s.draft.WriteString(text)
	}
	if !s.due {
		s.due = true
		time.AfterFunc(flushDelay, s.Flush)
	}
}
