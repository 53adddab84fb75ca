package command

import (
	"io"
	"strings"
	"unicode/utf8"

	"ambit/internal/proc"
)

// plainWriter passes on text without terminal escape sequences, with CR LF and
// CR as LF, and with other control characters made visible or dropped. Each
// write must be whole UTF-8; a sequence may be split between writes.
type plainWriter struct {
	out   io.Writer
	state escapeState
	// length counts the characters of the sequence under way.
	length  int
	afterCR bool
}

type escapeState int

const (
	inText escapeState = iota
	// inEscape follows ESC and any intermediate bytes.
	inEscape
	// inControl follows ESC [, and ends with a letter.
	inControl
	// inString follows ESC ] and its kin, and ends with BEL or ESC \.
	inString
)

// maxSequence is where a sequence that never ends is given up, so that it cannot swallow the output.
const maxSequence = 4096

func (w *plainWriter) Write(p []byte) (int, error) {
	var text strings.Builder
	text.Grow(len(p))
	for _, r := range string(p) {
		afterCR := w.afterCR
		w.afterCR = false
		switch {
		case w.consumes(r):
			w.afterCR = afterCR
		case r == '\r' || r == '\n':
			if !afterCR {
				text.WriteByte('\n')
			}
			w.afterCR = r == '\r'
		case r == 0:
			text.WriteByte('\n') // it separates the records of `find -print0` and the like
		case r >= ' ' && r != 0x7f || r == '\t':
			text.WriteRune(r)
		}
	}
	_, err := io.WriteString(w.out, text.String())
	return len(p), err
}

// consumes reports whether r is part of an escape sequence.
func (w *plainWriter) consumes(r rune) bool {
	const esc, bell = 0x1b, 0x07
	if w.length++; w.length > maxSequence || r == '\n' {
		w.state = inText
	}
	switch {
	case r == esc:
		w.state, w.length = inEscape, 0
	case w.state == inText:
		return false
	case w.state == inString:
		if r == bell {
			w.state = inText
		}
	case r < ' ' || r >= utf8.RuneSelf:
		w.state = inText
		return false
	case w.state == inEscape && w.length == 1 && r == '[':
		w.state = inControl
	case w.state == inEscape && w.length == 1 && strings.ContainsRune("]PX^_", r):
		w.state = inString
	case w.state == inEscape && r >= '0', w.state == inControl && r >= '@':
		w.state = inText
	}
	return true
}

// visibleWriter shows the invisible characters that remain. It comes after
// masking, since their escapes would change the text that is looked for.
type visibleWriter struct{ out io.Writer }

func (w visibleWriter) Write(p []byte) (int, error) {
	_, err := io.WriteString(w.out, proc.EscapeInvisible(string(p)))
	return len(p), err
}
