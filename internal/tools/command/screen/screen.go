// Package screen is the terminal that an interactive command prints to, read as masked text.
//
// It answers the program's queries, joins the rows that it has wrapped into lines, and passes on each line that
// scrolls off, so that its own memory is bounded. Package vt keeps the cells. Wrapping and the alternate screen are
// done here, since vt loses a wide character at the end of a row, marks no wrapped row, and keeps thousands of rows
// that have scrolled off the alternate screen.
package screen

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/parser"
	"github.com/charmbracelet/x/vt"

	"ambit/internal/redact"
)

// The size of a Screen.
const (
	Columns = 120
	Rows    = 30
)

const (
	// maxCell bounds a character with its combining marks, in bytes.
	maxCell = 64
	// maxParameter is larger than any that means something, and bounds the work for one sequence.
	maxParameter = 9999
	// maxReplies is how many answers to queries wait for a program that does not read them.
	maxReplies = 64
)

// The last cell of a wrapped row has one of these in place of a link. So the mark scrolls and is erased with the cell.
const (
	wrapped = "wrapped"
	// padding is the cell that was too narrow for a wide character.
	padding = "padding"
)

// Screen is not safe for concurrent use.
type Screen struct {
	parser *ansi.Parser
	// active is main or alternate, which is nil until a program asks for it.
	active, main, alternate *vt.Emulator
	replies                 chan []byte
	// full says that the last character filled its row, so that the next one wraps.
	full bool
	// last is the latest character, and lastAt its cell.
	last   rune
	lastAt uv.Position
	// noWrap, applicationKeys and cursorHidden are modes that the program has set.
	noWrap, applicationKeys, cursorHidden bool

	history history
}

// New returns a Screen that gives scrolled each masked line that leaves it. seen says that View has returned the line before.
func New(masker *redact.Masker, scrolled func(line string, seen bool)) *Screen {
	s := &Screen{parser: ansi.NewParser(), replies: make(chan []byte, maxReplies), history: history{masker: masker, stream: masker.Stream(), scrolled: scrolled}}
	s.parser.SetHandler(ansi.Handler{Print: s.print, Execute: s.control, HandleCsi: s.sequence, HandleEsc: s.escape, HandleOsc: s.osc})
	s.main = s.newEmulator()
	s.active = s.main
	return s
}

func (s *Screen) newEmulator() *vt.Emulator {
	emulator := vt.NewEmulator(Columns, Rows)
	go func() {
		buffer := make([]byte, 256)
		for {
			n, err := emulator.Read(buffer)
			if err != nil {
				return
			}
			select {
			case s.replies <- append([]byte(nil), buffer[:n]...):
			default:
			}
		}
	}()
	return emulator
}

// Replies gives the answers to the program's queries, to be typed into its terminal. It is never closed.
func (s *Screen) Replies() <-chan []byte { return s.replies }

// Close passes on what is left on the screen, as if it scrolled off.
func (s *Screen) Close() {
	for _, emulator := range []*vt.Emulator{s.main, s.alternate} {
		if emulator != nil {
			emulator.InputPipe().(io.Closer).Close() // the emulator's own Close races with its Read
		}
	}
	s.history.end(rowsOf(s.main))
	if s.FullScreen() {
		s.history.end(rowsOf(s.alternate))
	}
}

// Write takes the program's output. It never fails.
func (s *Screen) Write(output []byte) (int, error) {
	for _, b := range output {
		if b < utf8.RuneSelf || !s.inString() {
			s.parser.Advance(b)
		}
	}
	return len(output), nil
}

// inString reports whether a title or the like is under way. The parser would take a byte of its Hangul for its end.
func (s *Screen) inString() bool {
	switch s.parser.State() {
	case parser.OscStringState, parser.DcsStringState, parser.ApcStringState, parser.PmStringState, parser.SosStringState:
		return true
	}
	return false
}

// FullScreen reports whether the program is on the alternate screen, as an editor or a pager is.
func (s *Screen) FullScreen() bool { return s.active != s.main }

// ShowsPrompt reports whether the cursor stands after something on its row.
func (s *Screen) ShowsPrompt() bool { return s.active.CursorPosition().X > 0 }

// emulate passes on a character or a whole sequence.
func (s *Screen) emulate(text string) {
	defer func() {
		if recover() != nil { // the output is anybody's, and must not end Ambit
			_, _ = s.active.WriteString("\x18" + ansi.ResetInitialState)
		}
	}()
	_, _ = s.active.WriteString(text) // it is never closed
	if s.active.ScrollbackLen() == 0 {
		return
	}
	if !s.FullScreen() {
		for _, cells := range s.main.Scrollback().Lines() {
			s.history.add(rowOf(cells))
		}
	}
	s.active.ClearScrollback()
}

// widthOf counts columns as the C library does, which is what programs go by.
func widthOf(r rune) int {
	switch {
	case r < utf8.RuneSelf:
		return 1
	case r >= 0x1160 && r <= 0x11ff, r >= 0xd7b0 && r <= 0xd7ff: // the vowels and finals of decomposed Hangul
		return 0
	}
	return ansi.StringWidthWc(string(r))
}

func (s *Screen) print(r rune) {
	text, width := string(r), widthOf(r)
	if width == 0 {
		if cell := s.active.CellAt(s.lastAt.X, s.lastAt.Y); cell != nil && r > 0x9f && len(cell.Content) < maxCell {
			cell.Content += text
		}
		return
	}
	at := s.active.CursorPosition()
	if !s.noWrap && (s.full || at.X+width > Columns) {
		if s.full {
			s.active.CellAt(Columns-1, at.Y).Link.Params = wrapped
		} else {
			s.active.SetCell(at.X, at.Y, &uv.Cell{Content: " ", Width: 1, Link: uv.Link{Params: padding}})
		}
		s.emulate("\r\n")
		at = s.active.CursorPosition()
	}
	s.emulate(text)
	s.full, s.last, s.lastAt = at.X+width >= Columns, r, at
}

func (s *Screen) control(b byte) {
	if b >= ansi.BS && b <= ansi.SI {
		s.full = false
		s.emulate(string(rune(b)))
	}
}

func (s *Screen) escape(command ansi.Cmd) {
	if command.Intermediate() != 0 {
		s.emulate(string([]byte{ansi.ESC, command.Intermediate(), command.Final()}))
		return
	}
	if command.Final() == 'c' {
		s.active, s.noWrap, s.applicationKeys, s.cursorHidden = s.main, false, false, false
		s.emulate(ansi.EraseEntireScreen) // which passes the rows on
	}
	s.full = false
	s.emulate(string([]byte{ansi.ESC, command.Final()}))
}

// osc passes on only the queries for colours.
func (s *Screen) osc(command int, data []byte) {
	if command >= 10 && command <= 12 && strings.HasSuffix(string(data), ";?") {
		s.emulate(fmt.Sprintf("\x1b]%d;?\a", command))
	}
}

func (s *Screen) sequence(command ansi.Cmd, parameters ansi.Params) {
	first, _, _ := parameters.Param(0, 0)
	switch {
	case command == ansi.Cmd(ansi.Command('?', 0, 'h')), command == ansi.Cmd(ansi.Command('?', 0, 'l')):
		parameters.ForEach(0, func(_, mode int, _ bool) { s.setMode(mode, command.Final() == 'h') })
	case command == 'n' && first == 5:
		s.active.SendText("\x1b[0n")
	case command == 't' && first == 18:
		s.active.SendText(fmt.Sprintf("\x1b[8;%d;%dt", Rows, Columns))
	case command == 'J' && first == 3: // it erases only what has scrolled off
	case command == 'b' && s.last != 0:
		for range min(max(first, 1), Rows*Columns) {
			s.print(s.last)
		}
	case command == 'r':
		bottom, _, _ := parameters.Param(1, 0)
		if bottom <= 0 || bottom > Rows {
			bottom = Rows
		}
		s.full = false
		s.emulate(fmt.Sprintf("\x1b[%d;%dr", min(max(first, 1), Rows), bottom))
	default:
		s.full = s.full && strings.IndexByte("mnc", command.Final()) >= 0
		s.emulate(encode(command, parameters))
	}
}

func (s *Screen) setMode(mode int, on bool) {
	switch ansi.DECMode(mode) {
	case ansi.ModeCursorKeys:
		s.applicationKeys = on
	case ansi.ModeTextCursorEnable:
		s.cursorHidden = !on
	case 47, ansi.ModeAltScreen, ansi.ModeAltScreenSaveCursor:
		s.switchScreens(on)
	case ansi.ModeAutoWrap:
		s.noWrap = !on
		fallthrough
	case ansi.ModeOrigin, ansi.ModeSaveCursor:
		if on {
			s.emulate(ansi.SetMode(ansi.DECMode(mode)))
		} else {
			s.emulate(ansi.ResetMode(ansi.DECMode(mode)))
		}
	}
}

func (s *Screen) switchScreens(toAlternate bool) {
	if toAlternate == s.FullScreen() {
		return
	}
	s.active, s.full = s.main, false
	if !toAlternate {
		return
	}
	if s.alternate == nil {
		s.alternate = s.newEmulator()
	}
	s.active = s.alternate
	s.emulate(ansi.ResetInitialState)
}

// encode is the inverse of parsing a control sequence.
func encode(command ansi.Cmd, parameters ansi.Params) string {
	text := []byte("\x1b[")
	if command.Prefix() != 0 {
		text = append(text, command.Prefix())
	}
	parameters.ForEach(-1, func(i, value int, hasMore bool) {
		if value >= 0 {
			text = strconv.AppendInt(text, int64(min(value, maxParameter)), 10)
		}
		if hasMore {
			text = append(text, ':')
		} else if i < len(parameters)-1 {
			text = append(text, ';')
		}
	})
	if command.Intermediate() != 0 {
		text = append(text, command.Intermediate())
	}
	return string(append(text, command.Final()))
}
