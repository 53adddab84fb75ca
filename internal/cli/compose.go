package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/terminal"
)

const (
	maxAttachedText  = 1 << 20
	maxAttachedImage = 5 << 20
	// patience is how long piped input may take before the user is told of the wait.
	patience = 300 * time.Millisecond
)

// compose makes a message of a prompt, the named files and whatever is piped
// in. Without a prompt, piped text is the prompt.
func (a *app) compose(ctx context.Context, text string, paths []string) (event.UserMessage, error) {
	message := event.UserMessage{Text: text}
	for _, path := range paths {
		attachment, err := attachFile(path)
		if err != nil {
			return message, exitError{exitUsage, err}
		}
		message.Attachments = append(message.Attachments, attachment)
	}
	piped, err := a.piped(ctx)
	if err != nil || len(bytes.TrimSpace(piped)) == 0 {
		return message, err
	}
	attachment, err := attach("standard input", piped)
	if err != nil {
		return message, exitError{exitUsage, err}
	}
	if text == "" && attachment.Image == nil {
		message.Text = strings.TrimSpace(attachment.Text)
	} else {
		message.Attachments = append(message.Attachments, attachment)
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
		content, err = io.ReadAll(io.LimitReader(os.Stdin, maxAttachedImage+1))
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
	content, err := io.ReadAll(io.LimitReader(file, maxAttachedImage+1))
	if err != nil {
		return event.Attachment{}, fmt.Errorf("cannot attach: %w", err)
	}
	return attach(path, content)
}

func attach(name string, content []byte) (event.Attachment, error) {
	attachment := event.Attachment{Name: name}
	mediaType := http.DetectContentType(content)
	image := slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType)
	switch {
	case image && len(content) > maxAttachedImage:
		return attachment, fmt.Errorf("%s is over the limit of %d MB for an attached image", name, maxAttachedImage>>20)
	case image:
		attachment.Image = &llm.Image{MediaType: mediaType, Data: content}
		return attachment, nil
	case len(content) > maxAttachedText:
		return attachment, fmt.Errorf("%s is over the limit of %d MB for attached text. Put it in the workspace, where the model can search it and read it in pages", name, maxAttachedText>>20)
	}
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(content))
	if err != nil || strings.ContainsRune(text, 0) {
		return attachment, fmt.Errorf("%s is neither text nor a PNG, JPEG, GIF or WebP image", name)
	}
	attachment.Text = text
	return attachment, nil
}
