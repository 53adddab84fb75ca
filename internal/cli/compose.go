package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"ambit/internal/event"
	"ambit/internal/terminal"
	"ambit/internal/workspace/attachment"
)

// patience is how long piped input may take before the user is told of the wait.
const patience = 300 * time.Millisecond

// compose makes a message of a prompt, the named files and whatever is piped
// in. Without a prompt, piped text is the prompt.
func (a *app) compose(ctx context.Context, text string, paths []string) (event.UserMessage, error) {
	message := event.UserMessage{Text: text}
	for _, path := range paths {
		attached, err := attachFile(path)
		if err != nil {
			return message, exitError{exitUsage, err}
		}
		message.Attachments = append(message.Attachments, attached)
	}
	piped, err := a.piped(ctx)
	if err != nil || len(bytes.TrimSpace(piped)) == 0 {
		return message, err
	}
	attached, err := attachment.New("standard input", piped)
	if err != nil {
		return message, exitError{exitUsage, err}
	}
	if text == "" && attached.Image == nil {
		message.Text = strings.TrimSpace(attached.Text)
	} else {
		message.Attachments = append(message.Attachments, attached)
	}
	return message, nil
}

// piped returns standard input unless that is a terminal, up to just past the largest attachment.
func (a *app) piped(ctx context.Context) ([]byte, error) {
	if terminal.IsTerminal(os.Stdin) {
		return nil, nil
	}
	var (
		content []byte
		err     error
	)
	done := make(chan struct{})
	go func() {
		defer close(done)
		content, err = io.ReadAll(io.LimitReader(os.Stdin, attachment.MaxImage+1))
	}()
	for slow := time.After(patience); ; {
		select {
		case <-done:
			return content, err
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-slow:
			a.err.Line("Waiting for piped input to end. If none is meant, run Ambit with </dev/null.")
		}
	}
}

func attachFile(path string) (event.Attachment, error) {
	file, err := os.Open(path)
	if err != nil {
		return event.Attachment{}, fmt.Errorf("cannot attach: %w", err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, attachment.MaxImage+1))
	if err != nil {
		return event.Attachment{}, fmt.Errorf("cannot attach: %w", err)
	}
	return attachment.New(path, content)
}
