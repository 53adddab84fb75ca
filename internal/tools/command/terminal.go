package command

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync"
	"time"

	"ambit/internal/proc"
	"ambit/internal/tools/command/screen"
)

const (
	// settleLimit bounds the wait for a program to settle, unless the call sets its own.
	settleLimit = 10 * time.Second
	// settlePoll is the time between two looks at a program.
	settlePoll = 10 * time.Millisecond
	// A program that is not working has settled once it has been silent for promptQuiet at what looks like a prompt, or for idleQuiet.
	// blindQuiet stands for promptQuiet where it cannot be seen whether it is working.
	promptQuiet = 30 * time.Millisecond
	blindQuiet  = 250 * time.Millisecond
	idleQuiet   = time.Second
	// typingPatience is how long a program may leave its terminal's buffer full.
	typingPatience = 2 * time.Second
)

// terminal is the way from an interactive command to its transcript. Lines get there as they scroll off its screen, or are read on it.
type terminal struct {
	device *proc.Terminal
	output *output
	closed chan struct{}

	mu     sync.Mutex
	screen *screen.Screen
	// history has all that has scrolled off, for the user.
	history transcript
	// printed is when output last came, and typed when input did.
	printed, typed time.Time
	// unfinished is what has been typed since the last whole line.
	unfinished string
	// explained says that the model has been told how to type.
	explained bool
}

func (r *Runner) openTerminal(out *output) (*terminal, error) {
	device, err := proc.OpenTerminal(screen.Columns, screen.Rows)
	if err != nil {
		return nil, err
	}
	t := &terminal{device: device, output: out, closed: make(chan struct{})}
	t.screen = screen.New(r.config.Masker, func(line string, seen bool) {
		_, _ = io.WriteString(visibleWriter{&t.history}, line) // a transcript never fails
		if !seen {
			_, _ = io.WriteString(visibleWriter{&out.transcript}, line)
		}
	})
	go t.answerQueries(t.screen.Replies())
	return t, nil
}

// terminalEnv returns the variables that a command needs to use its terminal. Without a UTF-8 locale, a line editor garbles Hangul.
func terminalEnv(environ []string) []string {
	env := []string{"TERM=xterm-256color"}
	if proc.Getenv(environ, "LC_ALL")+proc.Getenv(environ, "LC_CTYPE")+proc.Getenv(environ, "LANG") != "" {
		return env
	}
	if runtime.GOOS == "darwin" {
		return append(env, "LC_CTYPE=UTF-8")
	}
	return append(env, "LC_CTYPE=C.UTF-8")
}

func (t *terminal) answerQueries(replies <-chan []byte) {
	for {
		select {
		case reply := <-replies:
			_, _ = t.device.Type(reply, typingPatience) // a program need not read it
		case <-t.closed:
			return
		}
	}
}

func (t *terminal) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	n, err := t.screen.Write(p)
	t.printed = time.Now()
	t.output.signal()
	return n, err
}

// close moves the rest of the screen to the transcript, once the command has ended. t may be nil.
func (t *terminal) close() {
	if t == nil {
		return
	}
	close(t.closed)
	_ = t.device.Close() // it is closed already, unless the command never started
	t.mu.Lock()
	defer t.mu.Unlock()
	t.screen.Close()
	t.screen = nil
}

// latest returns the end of all the output, with the screen.
func (t *terminal) latest() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.screen == nil {
		return t.history.latest()
	}
	return t.history.latest() + proc.EscapeInvisible(strings.Join(t.screen.Lines(), ""))
}

// take returns the lines that scrolled off unseen, followed by the screen, and a note on that.
// Unless whole is set, it leaves out the first lines if the model has seen them, but never the last.
func (t *terminal) take(whole bool) (_ unread, note string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.screen == nil {
		return t.output.take(), ""
	}
	view := t.screen.View(time.Since(t.printed) < promptQuiet)
	lines := view.Lines
	switch {
	case view.Row > 0:
		note = fmt.Sprintf(" The cursor is at row %d, column %d.", view.Row, view.Column)
	case len(lines) == 0:
		note = " It shows nothing yet."
	case whole:
	case view.Unchanged == len(lines):
		lines, note = lines[len(lines)-1:], " No line is new."
	default:
		lines = lines[view.Unchanged:]
	}
	_, _ = io.WriteString(visibleWriter{&t.output.transcript}, strings.Join(lines, "")) // a transcript never fails
	return t.output.take(), note
}

// typedAfter reports whether input came after a time. t may be nil.
func (t *terminal) typedAfter(when time.Time) bool {
	if t == nil {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.typed.After(when)
}

// state returns when output last came, and whether the terminal looks like that of a program which waits for input.
func (t *terminal) state() (printed time.Time, prompts bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.printed, t.screen != nil && (t.screen.ShowsPrompt() || t.device.ReadsKeys())
}

// settle waits until the program has answered what happened at a time, and reports whether it has within the limit.
// One that shows no prompt has settled once it has done nothing for idle.
func (j *job) settle(ctx context.Context, since time.Time, idle, limit time.Duration) bool {
	active := time.Now()
	for deadline := time.Now().Add(limit); time.Now().Before(deadline); {
		if j.pause(ctx, settlePoll, nil); !j.running() || ctx.Err() != nil {
			return !j.running()
		}
		busy, known := j.process.Busy()
		printed, prompts := j.terminal.state()
		if busy {
			active = time.Now()
		} else if printed.After(active) {
			active = printed
		}
		needed := idle
		if prompts && printed.After(since) && known {
			needed = min(idle, promptQuiet)
		} else if prompts && printed.After(since) {
			needed = min(idle, blindQuiet)
		}
		if time.Since(active) >= needed && !j.exited() {
			return true
		}
	}
	return false
}

// exited says that the process has ended, though what it changed may not be recorded yet.
func (j *job) exited() bool { return j.execution.running.Err() != nil }

// readTerminal returns what is new on a running command's terminal, and the note that says how to go on.
func (j *job) readTerminal(whole bool) (_ unread, status string) {
	output, note := j.terminal.take(whole)
	j.terminal.mu.Lock()
	defer j.terminal.mu.Unlock()
	if !j.terminal.explained {
		j.terminal.explained = true
		note += fmt.Sprintf(` To type, call run_command with terminal_id: %d and stdin, where \n is Enter, or keys, such as "Down Enter", "Tab" or "Ctrl-C".`+
			" That returns the changed lines at the next prompt; timeout_s waits longer for one. command_output shows the whole screen, and stop_command ends it.", j.id)
	}
	return output, "[" + strings.TrimSuffix(fmt.Sprintf("Terminal %d is running.%s", j.id, note), ".") + "]"
}
