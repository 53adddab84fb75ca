package acp

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"ambit/internal/app"

	sdk "github.com/coder/acp-go-sdk"
)

// readPrompt returns the text and the attachments of a prompt's blocks. A link is only named, so that the model reads it through the gate.
func (c *chat) readPrompt(blocks []sdk.ContentBlock) (_ string, sources []app.Source, _ error) {
	var text strings.Builder
	for _, block := range blocks {
		switch {
		case block.Text != nil:
			text.WriteString(block.Text.Text)
		case block.ResourceLink != nil:
			name, _ := c.nameOf(block.ResourceLink.Uri)
			text.WriteString(" " + name + " ")
		default:
			source, err := c.readAttachment(block)
			if err != nil {
				return "", nil, err
			}
			sources = append(sources, source)
		}
	}
	return text.String(), sources, nil
}

func (c *chat) readAttachment(block sdk.ContentBlock) (source app.Source, _ error) {
	var uri, text, encoded string
	switch {
	case block.Image != nil:
		encoded = block.Image.Data
	case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
		uri, text = block.Resource.Resource.TextResourceContents.Uri, block.Resource.Resource.TextResourceContents.Text
	case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
		uri, encoded = block.Resource.Resource.BlobResourceContents.Uri, block.Resource.Resource.BlobResourceContents.Blob
	default:
		return source, errors.New("only text, images and files can be sent")
	}
	source.Name, source.Origin = c.nameOf(cmp.Or(uri, "image"))
	content, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return source, fmt.Errorf("%s is not in base64: %w", source.Name, err)
	}
	source.Content = slices.Concat(content, []byte(text))
	source.Outside = strings.HasPrefix(uri, "http:") || strings.HasPrefix(uri, "https:")
	return source, nil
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
