package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/event"
	"ambit/internal/prompt"
	"ambit/internal/redact"
	"ambit/internal/server/api"
	"ambit/internal/store"
	"ambit/internal/workspace"
	"ambit/internal/workspace/attachment"
)

func (s *Server) compose(ctx context.Context, c store.Conversation, draft api.NewMessage) (event.UserMessage, error) {
	message := event.UserMessage{Text: strings.TrimSpace(draft.Text)}
	if len(message.Text) > attachment.MaxText {
		return message, attachment.TooLarge{Name: "the message", Limit: attachment.MaxText}
	}
	if message.Text == "" && len(draft.Attachments) == 0 {
		return message, api.Fail(api.EmptyMessage, "a message needs text or an attachment")
	}
	if _, compacts := prompt.CompactCommand(message.Text); !compacts {
		var err error
		if message, err = s.Machine.Expand(ctx, c.Workspace, message); err != nil {
			return message, err
		}
	}
	if len(draft.Attachments) == 0 {
		return message, nil
	}
	masker := s.masker(ctx, c.MaskKey)
	for _, given := range draft.Attachments {
		attached, err := s.attach(c, given, masker)
		if err != nil {
			return message, err
		}
		attached.Text = masker.Mask(attached.Text)
		message.Attachments = append(message.Attachments, attached)
	}
	return message, nil
}

func (s *Server) attach(c store.Conversation, given api.NewAttachment, masker *redact.Masker) (none event.Attachment, _ error) {
	name := cmp.Or(given.Path, given.Name, "attachment")
	switch {
	case given.Text != "" && given.Data != nil, given.Path != "" && (given.Text != "" || given.Data != nil):
		return none, badAttachment(name, "give only one of text, data and path")
	case given.Path == "" && workspace.Sensitive(filepath.ToSlash(name)):
		return none, sensitive(name)
	case given.Path == "":
		return newAttachment(name, append(given.Data, given.Text...))
	case c.Workspace == "":
		return none, badAttachment(name, "this conversation has no workspace")
	}
	file, err := s.readFile(c.Workspace, given.Path)
	if err != nil {
		return none, err
	}
	if given.StartLine == 0 && given.EndLine == 0 {
		return newAttachment(file.name, file.start)
	}
	// The whole text is masked before it is cut, since part of a secret cannot be recognised.
	text, isText := file.text(masker)
	lines := slices.Collect(strings.Lines(text))
	first, last := max(given.StartLine, 1), min(cmp.Or(given.EndLine, len(lines)), len(lines))
	if !isText || first > last {
		return none, badAttachment(name, "it has no such lines")
	}
	return newAttachment(fmt.Sprintf("%s:%d-%d", file.name, first, last), []byte(strings.Join(lines[first-1:last], "")))
}

func newAttachment(name string, content []byte) (event.Attachment, error) {
	attached, err := attachment.New(name, content)
	if err != nil && !errors.As(err, new(attachment.TooLarge)) {
		err = api.Fail(api.InvalidAttachment, "%v", err).With(api.Params{Name: name})
	}
	return attached, err
}

func badAttachment(name, why string) error {
	return api.Fail(api.InvalidAttachment, "%s cannot be attached: %s", name, why).With(api.Params{Name: name})
}
