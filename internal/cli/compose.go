package cli

import (
	"bytes"
	"context"
	"os"
	"strings"
	"time"

	"ambit/internal/app"
	"ambit/internal/document"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/store"
	"ambit/internal/terminal"
	"ambit/internal/workspace/attachment"
)

const standardInput = "standard input"

// pipeNoticeDelay is how long piped input may take before the user is told of the wait.
const pipeNoticeDelay = 300 * time.Millisecond

// input returns a prompt, and as attachments the named files and whatever is piped
// in. Without a prompt, piped text is the prompt.
func (cl *commandLine) input(ctx context.Context, record store.Conversation, text string, paths []string, rules ...policy.Rule) (string, []event.Attachment, error) {
	attachments, err := cl.Attach(ctx, record, localFiles(paths), rules...)
	if err != nil {
		return "", nil, err
	}
	piped, err := cl.piped(ctx)
	if err != nil || len(bytes.TrimSpace(piped)) == 0 {
		return text, attachments, err
	}
	attached, err := cl.Attach(ctx, record, []app.Source{{Name: standardInput, Content: piped}})
	if err == nil && text == "" && attached[0].Image == nil && !document.Is(standardInput, piped) {
		return strings.TrimSpace(attached[0].Text), attachments, nil
	}
	return text, append(attachments, attached...), err
}

func localFiles(paths []string) (sources []app.Source) {
	for _, path := range paths {
		sources = append(sources, app.Source{LocalFile: path})
	}
	return sources
}

// piped returns standard input unless that is a terminal, up to just past the largest attachment.
func (cl *commandLine) piped(ctx context.Context) ([]byte, error) {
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
		content, err = attachment.Read(standardInput, os.Stdin)
	}()
	for slow := time.After(pipeNoticeDelay); ; {
		select {
		case <-done:
			return content, err
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-slow:
			cl.err.Say(msg.New("cli.waiting_for_pipe", "Waiting for piped input to end. If you did not mean to pipe anything in, run Ambit with </dev/null."))
		}
	}
}
