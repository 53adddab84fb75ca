package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/proc/sandbox"
	"ambit/internal/redact"
)

// maxStderr is how much of the end of a process's errors is shown.
const maxStderr = 4 << 10

// process is a running stdio server.
type process struct {
	running   *sandbox.Process
	transport *sdk.IOTransport
	confined  bool
	masker    *redact.Masker
	// ended is closed once the process has ended, and exit is set.
	ended chan struct{}
	exit  proc.Exit

	mu     sync.Mutex
	stderr []byte
}

func (in *instance) spawn() (*process, error) {
	box, command, err := in.confine()
	if err != nil {
		return nil, err
	}
	if command.Path, err = proc.LookPath(command.Argv[0], command.Dir, proc.SetEnv(in.config.Environ, command.Env...)); err != nil {
		if errors.Is(err, proc.ErrNotFound) && strings.Contains(filepath.Base(command.Argv[0]), " ") {
			err = msg.New("mcp.command_with_arguments", "{cause}. The command is the program alone; its arguments go in args", err)
		}
		return nil, errors.Join(err, box.Close())
	}
	stdin, requests := io.Pipe()
	printed, stdout := io.Pipe()
	replies, messages := io.Pipe()
	p := &process{
		transport: &sdk.IOTransport{Reader: replies, Writer: requests, MaxLineLength: maxMessage},
		confined:  !command.Unsandboxed, masker: in.masker, ended: make(chan struct{}),
	}
	command.Stdin, command.Stdout, command.Stderr = stdin, stdout, p
	if in.coverage == byInterception {
		command.BeforeChange = in.recorder.beforeChange
	}
	// It is ended by stop, which first lets it finish by itself.
	if p.running, err = box.Start(context.WithoutCancel(in.lifetime), command); err != nil {
		return nil, errors.Join(err, stdin.Close(), box.Close())
	}
	unwatch := func() {}
	if in.coverage == byInterception {
		unwatch = in.recorder.watch(p.running)
	}
	go p.forwardMessages(printed, messages)
	go func() {
		p.exit, _ = p.running.Wait() // its context does not end
		unwatch()
		box.Close()
		close(p.ended)
		stdin.Close()
		stdout.Close()
	}()
	return p, nil
}

// forwardMessages passes messages on. Other lines, such as a banner, count as errors printed.
func (p *process) forwardMessages(printed *io.PipeReader, messages *io.PipeWriter) {
	defer printed.Close()
	lines := bufio.NewScanner(printed)
	lines.Buffer(nil, maxMessage)
	for lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		to := io.Writer(p)
		if isMessage(line) {
			to = messages
		}
		if _, err := fmt.Fprintf(to, "%s\n", line); err != nil {
			return
		}
	}
	if lines.Err() != nil {
		messages.CloseWithError(errTooLarge)
	}
	messages.Close()
}

// isMessage tells a message, or a batch of them, from a line of a log that quotes one.
func isMessage(line []byte) bool {
	var batch []struct{ JSONRPC string }
	if !bytes.HasPrefix(line, []byte("[")) {
		line = slices.Concat([]byte("["), line, []byte("]"))
	}
	return json.Unmarshal(line, &batch) == nil && len(batch) > 0 && batch[0].JSONRPC != ""
}

var errTooLarge = msg.New("mcp.message_too_large", "it sent a message over the limit of {limit} MB", maxMessage>>20)

// Write keeps more than is shown, so that a secret at the edge is still whole when it is masked.
func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stderr = append(p.stderr, data...)
	p.stderr = p.stderr[max(0, len(p.stderr)-4*maxStderr):]
	return len(data), nil
}

func (p *process) printed() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	text := p.masker.Mask(string(p.stderr))
	return strings.TrimSpace(strings.ToValidUTF8(text[max(0, len(text)-maxStderr):], ""))
}

// stop closes the process's input and, unless it then ends by itself, ends it.
func (p *process) stop() {
	p.transport.Writer.Close()
	p.transport.Reader.Close()
	select {
	case <-p.ended:
	case <-time.After(closeTimeout):
		p.running.Stop()
		<-p.ended
	}
}

// explain stops the process, whose connection broke with err, and says what went wrong.
func (p *process) explain(err error) error {
	byItself := closed(p.ended)
	p.stop()
	if errors.Is(err, errTooLarge) {
		return errTooLarge
	} else if !byItself && err != nil {
		return err
	}
	how := msg.New("mcp.exited", "it ended with status {status}", p.exit.Code)
	if p.exit.Signal != "" {
		how = msg.New("mcp.signalled", "it was ended by the signal {signal}", p.exit.Signal)
	}
	if p.confined {
		how = msg.Join(". ", how, msg.New("mcp.maybe_sandbox", "If the sandbox kept something from it, give it a grant, or run it unsandboxed"))
	}
	return how
}
