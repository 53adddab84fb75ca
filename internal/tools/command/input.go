package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/proc/sandbox"
	"ambit/internal/redact"
	"ambit/internal/tool"
	"ambit/internal/tools/command/screen"
	"ambit/internal/truncate"
)

const (
	// maxTyped bounds one input, with the unfinished line before it, and maxKeys its keys.
	maxTyped = 64 << 10
	maxKeys  = 200
	// Each line or key waits up to pieceLimit for the program to take the one before, until pacingLimit is used up.
	pieceLimit  = 500 * time.Millisecond
	pacingLimit = 3 * time.Second
	// escapePause keeps the key after Escape from being read as one with Alt.
	escapePause = 150 * time.Millisecond
)

// typing is checked input.
type typing struct {
	tool.Input
	// pieces are its lines and keys.
	pieces []screen.Key
	// wait is zero unless the call says how long to wait for a prompt.
	wait time.Duration
}

// prepareInput declares input as the command that receives it, so that the same modes and rules apply.
func (r *Runner) prepareInput(ctx context.Context, in runInput) (*tool.Action, error) {
	j, err := r.background.find(in.TerminalID)
	switch {
	case err != nil:
		return nil, err
	case j.terminal == nil:
		return nil, fmt.Errorf("background command %d has no terminal, so it takes no input. Start it with terminal: true", j.id)
	case !j.running():
		return nil, fmt.Errorf("terminal %d has ended: %s. command_output has the rest of its output", j.id, j.ending.summary.Text)
	}
	typed, err := in.typing(j.terminal)
	if err != nil {
		return nil, err
	}
	declared := j.declared
	declared.Input, declared.TimeoutSeconds = &typed.Input, 0
	effects := tool.Effects{Command: &declared}
	warnings, err := r.declareLevel(ctx, &declared)
	if err != nil {
		return nil, err
	}
	effects.Warn(slices.Concat(warnings, r.restrictionWarnings(&declared))...)
	if err := r.declareOutdated(ctx, j.execution, &effects); err != nil {
		return nil, err
	}
	now := j.plan
	if err := r.declareCoverage(ctx, &now, &effects); err != nil {
		return nil, err
	}
	title := msg.New("title.input", "Type {input} into {command}", truncate.End(typed.Brief(), 80), j.label)
	return &tool.Action{Title: title.Text, TitleMsg: title, Effects: effects, Run: func(ctx context.Context, invocation tool.Invocation) (tool.Result, error) {
		return r.runInput(ctx, invocation, j, typed, now.accepted)
	}}, nil
}

func (in runInput) typing(t *terminal) (typing, error) {
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(in.Stdin)
	typed := typing{Input: tool.Input{Terminal: in.TerminalID, Text: text, Keys: strings.Fields(in.Keys)}, wait: time.Duration(in.TimeoutS) * time.Second}
	t.mu.Lock()
	typed.Earlier = t.unfinished
	t.mu.Unlock()
	switch {
	case len(in.Argv)+len(in.Env)+len(in.Grants) > 0 || in.Script+in.Cwd != "" || in.Network || in.Unsandboxed:
		return typed, errors.New("with terminal_id, give only stdin, keys and timeout_s. To start a command, leave terminal_id out")
	case text == "" && len(typed.Keys) == 0:
		return typed, errors.New(`give stdin, where \n is Enter, or keys, such as "Down Enter". To read the screen, use command_output`)
	case len(text) > maxTyped || len(typed.Keys) > maxKeys:
		return typed, fmt.Errorf("type at most %d KB and %d keys at once. Write more to a file, and have the program load that", maxTyped>>10, maxKeys)
	case text != "" && len(typed.Earlier)+len(text) > maxTyped:
		return typed, fmt.Errorf("the line would be over %d KB. End it with the key Enter or Ctrl-C first", maxTyped>>10)
	case in.TimeoutS < 0 || typed.wait > maxWait:
		return typed, fmt.Errorf("for input, timeout_s must be from 1 to %d", int(maxWait.Seconds()))
	case redact.HasPlaceholder(text):
		return typed, errors.New("the input holds the placeholder of a masked secret, which is never filled in. Have the program read the secret from its file or variable")
	}
	for line := range strings.Lines(text) {
		typed.pieces = append(typed.pieces, screen.Key(strings.ReplaceAll(line, "\n", "\r")))
	}
	for _, name := range typed.Keys {
		key, err := screen.ParseKey(name)
		if err != nil {
			return typed, err
		}
		typed.pieces = append(typed.pieces, key)
	}
	for _, piece := range typed.pieces {
		typed.Sent += strings.ReplaceAll(string(piece), "\r", "\n")
	}
	return typed, nil
}

// unfinishedLine returns what follows the last line that was entered or, with Ctrl-C, abandoned.
func unfinishedLine(typed string) string {
	start := 0
	for i, c := range []byte(typed) {
		endsLine := c == '\n' && !strings.HasSuffix(typed[:i], `\`)
		aloneOnLine := i == start && (c == 'D'&0x1f || c == 'Z'&0x1f)
		if endsLine || aloneOnLine || c == 'C'&0x1f {
			start = i + 1
		}
	}
	return typed[start:]
}

func (r *Runner) runInput(ctx context.Context, in tool.Invocation, j *job, typed typing, accepted *change.Coverage) (tool.Result, error) {
	warnings, err := r.resume(ctx, in, j.execution, accepted)
	if errors.Is(err, change.ErrFinished) {
		<-j.done
		return r.read(j, in, false), errors.New("the command had ended, so nothing was typed")
	} else if err != nil {
		return tool.Result{}, fmt.Errorf("nothing was typed: %w", err)
	}
	last, unsent := j.send(ctx, typed.pieces)
	settled := j.settle(ctx, last, cmp.Or(typed.wait, idleQuiet), cmp.Or(typed.wait, settleLimit))

	var outcome change.Outcome
	if j.exited() {
		j.pause(ctx, maxWait, nil)
	} else if outcome, err = j.checkpoint.SoFar(ctx, r.config.Masker.Mask); err != nil {
		warnings = append(warnings, msg.New("undo.failed", "Undo: {cause}", err))
	}
	outcome.Warnings = append(warnings, outcome.Warnings...)
	result := r.show(j, in, settled)
	if notes := ReportChanges(outcome, in, r.config.Masker); len(notes) > 0 {
		result.Text = paragraphs(result.Text, r.config.Masker.Mask("["+strings.Join(notes, "]\n[")+"]"))
	}
	result.Changes = append(outcome.Changes, result.Changes...)
	result.AddUnlisted(outcome.Unlisted)
	return result, cmp.Or(ctx.Err(), unsent)
}

// resume does for input what start does for a command: its changes join the call's run, and the secrets that it could print are masked.
func (r *Runner) resume(ctx context.Context, in tool.Invocation, e *execution, accepted *change.Coverage) ([]*msg.Message, error) {
	if e.unsandboxed {
		if err := r.background.unreportedWarnings(); err != nil {
			return nil, err
		}
	}
	tree, err := r.config.Journal.Folders().Tree(ctx)
	if err != nil {
		return nil, err
	}
	hidden, readable := r.sortSensitive(ctx, tree, e.profile.Values(sandbox.GrantFile))
	r.secrets.maskFiles(slices.Concat(hidden, readable), true)
	command := e.recorded
	command.Progress, command.Accepted = in.Notice, accepted
	var since change.Position
	if !in.LastMessage.IsZero() {
		since = change.PositionAt(in.LastMessage)
	}
	return e.checkpoint.Resume(ctx, originOf(in), since, command, e.process.OpenForWriting)
}

// send types each piece once the program has taken the one before, since many programs drop or misread what is typed ahead.
// It returns when it typed the last.
func (j *job) send(ctx context.Context, pieces []screen.Key) (last time.Time, _ error) {
	t, began := j.terminal, time.Now()
	t.mu.Lock()
	t.typed = began
	t.mu.Unlock()
	for i, piece := range pieces {
		if i > 0 && pieces[i-1] == "\x1b" {
			j.pause(ctx, escapePause, nil)
		} else if i > 0 && time.Since(began) < pacingLimit {
			j.settle(ctx, last, promptQuiet, pieceLimit)
		}
		t.mu.Lock()
		if t.screen == nil || ctx.Err() != nil {
			t.mu.Unlock()
			return last, ctx.Err()
		}
		encoded := t.screen.Encode(piece)
		t.mu.Unlock()

		last = time.Now()
		n, err := t.device.Type([]byte(encoded), typingPatience)
		t.mu.Lock()
		t.unfinished = unfinishedLine(t.unfinished + strings.ReplaceAll(encoded[:max(n, 0)], "\r", "\n"))
		t.mu.Unlock()
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return last, errors.New("the program has stopped reading its input, so the rest was not typed")
		}
	}
	return last, nil
}

// show is read for a call that started a terminal or typed into one. The user is shown the same.
func (r *Runner) show(j *job, in tool.Invocation, settled bool) tool.Result {
	result := r.read(j, in, false)
	if result.Waiting && !settled {
		result.Text = paragraphs(result.Text, "[It is still working. command_output with wait_s reads on]")
	}
	if in.Output != nil {
		in.Output(withoutNotes(result.Text))
	}
	result.Waiting = false
	return result
}

// withoutNotes returns a result's text up to the notes for the model at its end.
func withoutNotes(text string) string {
	lines := strings.SplitAfter(text+"\n", "\n")
	for len(lines) > 0 {
		last := lines[len(lines)-1]
		if last != "" && (!strings.HasPrefix(last, "[") || !strings.HasSuffix(last, "]\n")) {
			break
		}
		lines = lines[:len(lines)-1]
	}
	return strings.Join(lines, "")
}

var errNoTerminals = errors.New("commands cannot have a terminal on Windows. Pass the answers as stdin, or use the program's flags for running without questions")

// checkTerminal checks the arguments about a terminal in a call that starts a command.
func (in runInput) checkTerminal() error {
	switch {
	case in.Terminal && !proc.HasTerminals:
		return errNoTerminals
	case in.Keys != "" || in.Terminal && in.Stdin != "":
		return errors.New("start the command with terminal: true and no input. Then type with terminal_id and stdin or keys")
	}
	return nil
}
