package acp

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"ambit/internal/event"
	"ambit/internal/workspace"
	"ambit/internal/workspace/attachment"
)

// compose makes a message of a prompt's blocks. A link is only named, so that the model reads it through the gate.
func (c *chat) compose(blocks []sdk.ContentBlock) (message event.UserMessage, _ error) {
	var text strings.Builder
	for _, block := range blocks {
		switch {
		case block.Text != nil:
			text.WriteString(block.Text.Text)
		case block.ResourceLink != nil:
			name, _ := c.nameOf(block.ResourceLink.Uri)
			text.WriteString(" " + name + " ")
		default:
			attached, err := c.attach(block)
			if err != nil {
				return message, err
			}
			message.Attachments = append(message.Attachments, attached)
		}
	}
	switch message.Text = strings.TrimSpace(text.String()); {
	case len(message.Text) > attachment.MaxText:
		return message, attachment.TooLarge{Name: "the message", Limit: attachment.MaxText}
	case message.Text == "" && len(message.Attachments) == 0:
		return message, errors.New("a message needs text or an attachment")
	}
	return message, nil
}

func (c *chat) attach(block sdk.ContentBlock) (attached event.Attachment, err error) {
	var uri, text, encoded string
	switch {
	case block.Image != nil:
		encoded = block.Image.Data
	case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
		uri, text = block.Resource.Resource.TextResourceContents.Uri, block.Resource.Resource.TextResourceContents.Text
	case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
		uri, encoded = block.Resource.Resource.BlobResourceContents.Uri, block.Resource.Resource.BlobResourceContents.Blob
	default:
		return attached, errors.New("only text, images and files can be sent")
	}
	name, file := c.nameOf(cmp.Or(uri, "image"))
	if workspace.Sensitive(filepath.ToSlash(file)) {
		return attached, fmt.Errorf("%s is a sensitive file, and cannot be attached. Ask the model to read it, and approve that", name)
	}
	content, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return attached, fmt.Errorf("%s is not in base64: %w", name, err)
	}
	attached, err = attachment.New(name, append(content, text...))
	attached.Outside = strings.HasPrefix(uri, "http:") || strings.HasPrefix(uri, "https:")
	return attached, err
}

// nameOf returns a URI as the model should be told it and, if it names a file, that file's path.
func (c *chat) nameOf(uri string) (name, file string) {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "file" {
		return uri, ""
	}
	if file = parsed.Path; runtime.GOOS == "windows" {
		file = filepath.FromSlash(strings.TrimPrefix(file, "/"))
	}
	name = file
	if rel, err := filepath.Rel(c.cwd, file); err == nil && filepath.IsLocal(rel) {
		name = filepath.ToSlash(rel)
	}
	if parsed.Fragment != "" { // the selected lines
		name += "#" + parsed.Fragment
	}
	return name, file
}
