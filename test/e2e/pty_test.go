//go:build unix

package e2e

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

// patience only keeps a broken test from hanging.
const patience = time.Minute

// screen is Ambit running in a real terminal.
type screen struct {
	*testing.T
	cmd    *exec.Cmd
	tty    *os.File
	chunks chan string
	// shown is all that was printed, and seen how much of it expect has passed.
	shown string
	seen  int
}

func (u *user) terminal(arguments ...string) *screen {
	u.Helper()
	return u.terminalReading(nil, arguments...)
}

// terminalReading is terminal with standard input from elsewhere, if stdin is set.
func (u *user) terminalReading(stdin io.Reader, arguments ...string) *screen {
	u.Helper()
	s := &screen{T: u.T, cmd: u.command(arguments...), chunks: make(chan string, 1024)}
	s.cmd.Stdin = stdin
	var err error
	s.tty, err = pty.StartWithAttrs(s.cmd, &pty.Winsize{Rows: 40, Cols: 120}, &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 2})
	if err != nil {
		u.Fatal(err)
	}
	u.Cleanup(func() { s.tty.Close() })
	go func() {
		defer close(s.chunks)
		for buffer := make([]byte, 4096); ; {
			n, err := s.tty.Read(buffer)
			if s.chunks <- string(buffer[:n]); err != nil {
				return
			}
		}
	}()
	return s
}

// more waits for output, and reports false once there will be none.
func (s *screen) more(waitingFor string) bool {
	s.Helper()
	select {
	case chunk, open := <-s.chunks:
		s.shown += chunk
		return open
	case <-time.After(patience):
		s.Fatalf("still waiting for %q after:\n%s", waitingFor, s.shown)
		return false
	}
}

// expect waits for the texts to be printed, in order.
func (s *screen) expect(texts ...string) *screen {
	s.Helper()
	for _, text := range texts {
		for !strings.Contains(s.shown[s.seen:], text) {
			if !s.more(text) {
				s.Fatalf("Ambit ended without printing %q after:\n%s", text, s.shown)
			}
		}
		s.seen += strings.Index(s.shown[s.seen:], text) + len(text)
	}
	return s
}

func (s *screen) keys(text string) *screen {
	s.Helper()
	if _, err := s.tty.WriteString(text); err != nil {
		s.Fatal(err)
	}
	return s
}

// answer waits for the next approval and answers it.
func (s *screen) answer(line string) *screen {
	s.Helper()
	return s.expect("Allow?").keys(line + "\r")
}

// end waits for the exit status, and checks how many approvals were asked for in all.
func (s *screen) end(status, approvals int) {
	s.Helper()
	for open := true; open; {
		open = s.more("the end")
	}
	_ = s.cmd.Wait() // the status is checked below
	if got, asked := s.cmd.ProcessState.ExitCode(), strings.Count(s.shown, "Allow?"); got != status || asked != approvals {
		s.Fatalf("exit status %d after %d approvals, want %d after %d:\n%s", got, asked, status, approvals, s.shown)
	}
}
