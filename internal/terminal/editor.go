package terminal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/chzyer/readline"
	"golang.org/x/term"
)

const (
	pasteOn, pasteOff    = "\x1b[?2004h", "\x1b[?2004l"
	pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"
	// A longer paste is folded, like one of several lines.
	longestInline = 500
)

// Editor reads messages with line editing and history. Pasted text of several
// lines stands in the line as one label, so that Enter alone sends a message.
type Editor struct {
	console *Console
	history []string
	// folded holds each label followed by its text.
	folded []string
}

// NewEditor returns an editor that recalls the given messages, oldest first.
func NewEditor(console *Console, history []string) *Editor {
	editor := &Editor{console: console}
	for _, message := range history {
		editor.history = append(editor.history, editor.fold(message))
	}
	return editor
}

// Read returns the next message. A line that ends in a backslash continues on
// the next. Ctrl-C drops what was typed; Ctrl-D, or Ctrl-C with nothing typed, gives io.EOF.
func (e *Editor) Read(ctx context.Context) (string, error) {
	e.console.Screen.endLine()
	e.console.Screen.Flush()
	fmt.Fprint(e.console.out, pasteOn)
	defer fmt.Fprint(e.console.out, pasteOff)
	var earlier string
	for {
		prompt := "> "
		if earlier != "" {
			prompt = "  "
		}
		line, err := e.readLine(ctx, prompt)
		switch interrupted := errors.Is(err, readline.ErrInterrupt); {
		case interrupted && earlier+line != "":
			earlier = ""
		case interrupted:
			return "", io.EOF
		case err != nil:
			return "", err
		case strings.HasSuffix(line, `\`):
			earlier += strings.TrimSuffix(line, `\`) + "\n"
		case strings.TrimSpace(earlier+line) != "":
			message := strings.NewReplacer(e.folded...).Replace(earlier + line)
			if earlier != "" {
				line = e.fold(message)
			}
			e.history = append(e.history, line)
			return strings.TrimSpace(message), nil
		}
	}
}

func (e *Editor) readLine(ctx context.Context, prompt string) (string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	in, out := int(e.console.keys.file.Fd()), int(e.console.out.Fd())
	cooked, err := term.GetState(in)
	if err != nil {
		return "", err
	}
	editor, err := readline.NewEx(&readline.Config{
		Prompt:                 prompt,
		Stdin:                  io.NopCloser(e.unpasted(ctx)),
		Stdout:                 e.console.out,
		Stderr:                 e.console.out,
		DisableAutoSaveHistory: true,
		FuncIsTerminal:         func() bool { return true },
		FuncMakeRaw:            func() error { return readlineRaw(in) },
		FuncExitRaw:            func() error { return term.Restore(in, cooked) },
		FuncGetWidth: func() int {
			if width, _, err := term.GetSize(out); err == nil && width > 0 {
				return width
			}
			return 80
		},
	})
	if err != nil {
		return "", err
	}
	for _, entry := range e.history {
		err = errors.Join(err, editor.SaveHistory(entry))
	}
	line, readErr := editor.Readline()
	cancel() // Close waits for a read under way
	if readErr != nil {
		err = readErr
	}
	return line, errors.Join(err, editor.Close())
}

// readlineRaw leaves the terminal's output processing on, which the editor counts on.
func readlineRaw(fd int) error {
	_, err := readline.MakeRaw(fd)
	return err
}

// unpasted reads the keyboard, with each bracketed paste folded.
func (e *Editor) unpasted(ctx context.Context) io.Reader {
	var ready []byte
	return byteReader(func() (byte, error) {
		for len(ready) == 0 {
			var err error
			if ready, err = e.nextInput(ctx); err != nil {
				return 0, err
			}
		}
		key := ready[0]
		ready = ready[1:]
		return key, nil
	})
}

// nextInput returns the next key, the start of an escape sequence, or a whole paste.
func (e *Editor) nextInput(ctx context.Context) ([]byte, error) {
	var input []byte
	for {
		key, err := e.console.keys.next(ctx)
		if err != nil {
			return nil, err
		}
		input = append(input, key)
		pasted, pasting := bytes.CutPrefix(input, []byte(pasteStart))
		if !pasting && !strings.HasPrefix(pasteStart, string(input)) {
			return input, nil
		}
		if text, ended := bytes.CutSuffix(pasted, []byte(pasteEnd)); pasting && ended {
			return []byte(e.fold(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)))), nil
		}
	}
}

// fold returns text itself if it can be edited as one line, and else a label for it.
func (e *Editor) fold(text string) string {
	if len(text) <= longestInline && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		return text
	}
	label := fmt.Sprintf("[text #%d, %s]", len(e.folded)/2+1, Count(strings.Count(strings.TrimSuffix(text, "\n"), "\n")+1, "line"))
	e.folded = append(e.folded, label, text)
	return label
}
