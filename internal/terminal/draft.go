package terminal

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
	"golang.org/x/text/width"

	"ambit/internal/event"
	"ambit/internal/msg"
)

// RetryNotice says why a reply is asked for again, and when.
func RetryNotice(retry *event.Retry) string { return RetryMessage(retry).Text }

// RetryMessage is RetryNotice as a message.
func RetryMessage(retry *event.Retry) *msg.Message {
	reason := msg.Beside(retry.Reason, retry.ReasonMsg)
	if retry.Agent != "" {
		reason = msg.Join(": ", msg.Plain(Name(retry.Agent)), reason)
	} else if reason != nil {
		first, size := utf8.DecodeRuneInString(reason.Text)
		reason = &msg.Message{Code: reason.Code, Params: reason.Params, Text: string(unicode.ToUpper(first)) + reason.Text[size:]}
	}
	if retry.WaitMS == 0 {
		return msg.New("retry.now", "{reason}. Retrying, attempt {attempt}.", reason, retry.Attempt)
	}
	wait := time.Duration(retry.WaitMS) * time.Millisecond
	if wait > time.Second {
		wait = wait.Round(100 * time.Millisecond)
	}
	return msg.New("retry.later", "{reason}. Retrying in {wait}, attempt {attempt}.", reason, wait, retry.Attempt)
}

// draftOn is on for a piece of the reply in progress, which may have to be taken back.
func (d *Display) draftOn(screen *Screen) *Screen {
	d.on(screen)
	if !slices.Contains(d.drafted, screen) {
		d.drafted = append(d.drafted, screen)
		screen.setDraft(screen.terminal != nil)
	}
	return screen
}

// keepDraft leaves what is shown of the reply in progress on the screen for good.
func (d *Display) keepDraft() {
	for _, screen := range d.drafted {
		screen.setDraft(false)
	}
}

// eraseDraft erases all that is shown of the reply in progress, or else nothing, and
// reports which. The screens may be one terminal, so their rows add up.
func (d *Display) eraseDraft() bool {
	rows, total := make([]int, len(d.drafted)), 0
	for i, screen := range d.drafted {
		count, height := screen.draftRows()
		rows[i] = count
		total += count
		if total >= height { // its start has scrolled out of reach
			return false
		}
	}
	for i, screen := range d.drafted {
		d.on(screen).put(fmt.Sprintf("\x1b[%dA\x1b[J", rows[i]), false)
	}
	return true
}

// setDraft starts or stops keeping a copy of what is written.
func (s *Screen) setDraft(keep bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.draft = nil
	if keep {
		s.draft = new(strings.Builder)
	}
}

// draftRows returns the rows that the draft fills, and those that the terminal has: none if it cannot be erased.
func (s *Screen) draftRows() (rows, height int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.draft == nil {
		return 0, 0
	}
	columns, height, err := term.GetSize(int(s.terminal.Fd()))
	if err != nil || columns == 0 {
		return 0, 0
	}
	return countRows(s.draft.String(), columns), height
}

// countRows returns how far the cursor moves down over text whose only escapes are styles.
func countRows(text string, columns int) (rows int) {
	const tabStop = 8
	column, inStyle := 0, false
	for _, r := range text {
		switch {
		case r == '\x1b' || inStyle:
			inStyle = r != 'm'
		case r == '\n':
			rows, column = rows+1, 0
		case r == '\t':
			column = max(column, min(column+tabStop-column%tabStop, columns-1))
		case column+cells(r) > columns:
			rows, column = rows+1, cells(r)
		default:
			column += cells(r)
		}
	}
	return rows
}

func cells(r rune) int {
	switch kind := width.LookupRune(r).Kind(); {
	case unicode.In(r, unicode.Mn, unicode.Me):
		return 0
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 2
	default:
		return 1
	}
}
