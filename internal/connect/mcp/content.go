package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"ambit/internal/document"
	"ambit/internal/imaging"
	"ambit/internal/llm"
	"ambit/internal/redact"
	"ambit/internal/tool"
	"ambit/internal/truncate"
)

// The most of one result that a model is given.
const (
	maxText      = 48 << 10
	maxImages    = 4
	maxDocuments = 4
)

// content gathers what a server sent as text and images. Of anything else it keeps a mention.
type content struct {
	texts  []string
	images []llm.Image

	masker    *redact.Masker
	reader    document.Reader
	documents int
}

func (m *Manager) newContent(masker *redact.Masker) content {
	return content{masker: masker, reader: document.NewReader(m.config.Home)}
}

func (c *content) add(ctx context.Context, part sdk.Content) {
	switch part := part.(type) {
	case *sdk.TextContent:
		c.texts = append(c.texts, part.Text)
	case *sdk.ImageContent:
		c.addBytes(ctx, "image", part.Data)
	case *sdk.AudioContent:
		c.addBytes(ctx, "audio", part.Data)
	case *sdk.ResourceLink:
		c.texts = append(c.texts, strings.TrimSpace(fmt.Sprintf("[resource %s] %s", part.URI, cmp.Or(part.Description, part.Name))))
	case *sdk.EmbeddedResource:
		if resource := part.Resource; resource != nil && len(resource.Blob) > 0 {
			c.addBytes(ctx, "resource "+resource.URI, resource.Blob)
		} else if resource != nil {
			c.texts = append(c.texts, fmt.Sprintf("[resource %s]\n%s", resource.URI, resource.Text))
		}
	}
}

func (c *content) addBytes(ctx context.Context, what string, data []byte) {
	if document.Is(what, data) && c.documents < maxDocuments {
		c.addDocument(ctx, what, data)
		return
	}
	if imaging.MediaType(data) == "" || len(c.images) == maxImages {
		c.texts = append(c.texts, fmt.Sprintf("[%s of %s, which cannot be shown]", what, humanize.Bytes(uint64(len(data)))))
		return
	}
	fitted, err := imaging.Fit(data)
	if err != nil {
		c.texts = append(c.texts, fmt.Sprintf("[%s of %s, which cannot be shown: it %v]", what, humanize.Bytes(uint64(len(data))), err))
		return
	}
	c.texts = append(c.texts, fmt.Sprintf("[%s, %s]", what, fitted.Dimensions()))
	c.images = append(c.images, fitted.Image)
}

// addDocument takes what for the file's name, which ends a resource's URI.
func (c *content) addDocument(ctx context.Context, what string, data []byte) {
	c.documents++
	doc, err := c.reader.Read(ctx, what, data, document.Options{Images: true, Masker: c.masker})
	if document.OnlyText(what, data, err) {
		c.texts = append(c.texts, fmt.Sprintf("[%s]\n%s", what, data))
		return
	}
	if err != nil {
		c.texts = append(c.texts, fmt.Sprintf("[%s of %s, which cannot be shown: %v]", what, humanize.Bytes(uint64(len(data))), err))
		return
	}
	c.texts = append(c.texts, fmt.Sprintf("[%s]\n%s", what, doc))
	for _, page := range doc.Pages {
		c.images = append(c.images, page.Images[:min(len(page.Images), maxImages-len(c.images))]...)
	}
}

// text is masked before it is cut, so that no part of a secret is left.
func (c *content) text() string {
	whole := strings.Join(c.texts, "\n")
	text := truncate.EndBytes(c.masker.Mask(truncate.EndBytes(whole, 2*maxText)), maxText)
	if len(whole) > maxText {
		text += fmt.Sprintf("\n[Cut at %d KB of %d KB. Ask for less at a time.]", maxText>>10, len(whole)>>10)
	}
	return text
}

func convert(ctx context.Context, result *sdk.CallToolResult, c content) tool.Result {
	for _, part := range result.Content {
		c.add(ctx, part)
	}
	// Text, where there is some, is meant to say the same.
	if result.StructuredContent != nil && !slices.ContainsFunc(result.Content, func(part sdk.Content) bool { _, text := part.(*sdk.TextContent); return text }) {
		encoded, _ := json.Marshal(result.StructuredContent) // it came from JSON
		c.texts = append(c.texts, string(encoded))
	}
	text := c.text()
	return tool.Result{Text: cmp.Or(text, "(no content)"), Images: c.images, IsError: result.IsError, Summary: humanize.Bytes(uint64(len(text))), Outside: true}
}
