//go:build unix

package e2e

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// emulator is Ambit in a terminal emulator, where a test sees what a person would.
type emulator struct {
	*testing.T
	cmd *exec.Cmd
	tty *os.File
	// drawn gets a value after each piece of output, and is closed after the last.
	drawn chan struct{}

	mutex    sync.Mutex
	terminal *vt.Emulator
	raw      strings.Builder
	bells    int
}

func (u *user) emulate(columns, rows int, arguments ...string) *emulator {
	u.Helper()
	e := &emulator{T: u.T, cmd: u.command(arguments...), drawn: make(chan struct{}, 1), terminal: vt.NewEmulator(columns, rows)}
	e.terminal.SetCallbacks(vt.Callbacks{Bell: func() { e.bells++ }})
	var err error
	if e.tty, err = pty.StartWithAttrs(e.cmd, &pty.Winsize{Rows: uint16(rows), Cols: uint16(columns)}, &syscall.SysProcAttr{Setsid: true, Setctty: true}); err != nil {
		u.Fatal(err)
	}
	u.Cleanup(func() {
		e.tty.Close()
		_, _ = e.cmd.Process.Kill(), e.cmd.Wait() // it has ended, unless the test failed
	})
	go func() { // its answers to Ambit's queries
		_, _ = io.Copy(e.tty, e.terminal)
		_, _ = io.Copy(io.Discard, e.terminal)
	}()
	go func() {
		defer close(e.drawn)
		for buffer := make([]byte, 32<<10); ; {
			n, err := e.tty.Read(buffer)
			e.mutex.Lock()
			e.raw.Write(buffer[:n])
			_, _ = e.terminal.Write(buffer[:n])
			e.mutex.Unlock()
			if err != nil {
				return
			}
			select {
			case e.drawn <- struct{}{}:
			default:
			}
		}
	}()
	return e
}

// text is the scrollback and the screen, without spaces at the ends of lines.
func (e *emulator) text() string {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	var rows []string
	for _, line := range e.terminal.Scrollback().Lines() {
		rows = append(rows, line.String())
	}
	rows = append(rows, strings.Split(e.terminal.String(), "\n")...)
	for i, row := range rows {
		rows[i] = strings.TrimRight(row, " ")
	}
	return strings.TrimRight(strings.Join(rows, "\n"), "\n") + "\n"
}

func (e *emulator) cursor() uv.Position {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.terminal.CursorPosition()
}

// written is all that Ambit has sent the terminal, and how often it rang the bell.
func (e *emulator) written() (raw string, bells int) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.raw.String(), e.bells
}

func (e *emulator) until(what string, holds func() bool) *emulator {
	e.Helper()
	for deadline := time.After(patience); !holds(); {
		select {
		case _, open := <-e.drawn:
			if !open && !holds() {
				e.Fatalf("Ambit ended before %s:\n%s", what, e.text())
			}
		case <-deadline:
			e.Fatalf("still waiting for %s:\n%s", what, e.text())
		}
	}
	return e
}

// sees waits until the texts show, in order.
func (e *emulator) sees(texts ...string) *emulator {
	e.Helper()
	return e.until(strings.Join(texts, " … "), func() bool {
		rest, found := e.text(), true
		for i := 0; found && i < len(texts); i++ {
			_, rest, found = strings.Cut(rest, texts[i])
		}
		return found
	})
}

// idle waits for an empty composer below the texts, with nothing under way.
func (e *emulator) idle(texts ...string) *emulator {
	e.Helper()
	return e.sees(append(texts, "› Ask anything", " · approve ")...)
}

// asked waits until a key can answer the question below the texts.
func (e *emulator) asked(texts ...string) *emulator {
	e.Helper()
	return e.sees(append(texts, "press its key")...)
}

func (e *emulator) keys(text string) *emulator {
	e.Helper()
	if _, err := e.tty.WriteString(text); err != nil {
		e.Fatal(err)
	}
	return e
}

// types waits for its text to be the composer's, so that the next key is not taken for a part of a paste.
func (e *emulator) types(text string) *emulator {
	e.Helper()
	before := strings.Count(e.text(), "› "+text)
	return e.keys(text).until("the echo of "+text, func() bool { return strings.Count(e.text(), "› "+text) > before })
}

func (e *emulator) sends(text string) *emulator {
	e.Helper()
	return e.types(text).keys("\r")
}

func (e *emulator) resize(columns, rows int) *emulator {
	e.Helper()
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.terminal.Resize(columns, rows)
	if err := pty.Setsize(e.tty, &pty.Winsize{Rows: uint16(rows), Cols: uint16(columns)}); err != nil {
		e.Fatal(err)
	}
	return e
}

// leaves presses Ctrl-D, and wants Ambit to end well.
func (e *emulator) leaves() {
	e.Helper()
	e.keys("\x04")
	for deadline, open := time.After(patience), true; open; {
		select {
		case _, open = <-e.drawn:
		case <-deadline:
			e.Fatalf("Ambit does not end:\n%s", e.text())
		}
	}
	if err := e.cmd.Wait(); err != nil {
		e.Fatalf("%v:\n%s", err, e.text())
	}
	lacks(e.T, e.text(), "Ask anything")
}
