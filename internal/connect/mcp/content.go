package mcp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"ambit/internal/imaging"
	"ambit/internal/llm"
	"ambit/internal/redact"
	"ambit/internal/tool"
	"ambit/internal/truncate"
)

// The most of one result that a model is given.
const (
	maxText   = 48 << 10
	maxImages = 4
)

// content gathers what a server sent as text and images. Of anything else it keeps a mention.
type content struct {
	texts  []string
	images []llm.Image
}

func (c *content) add(part sdk.Content) {
	switch part := part.(type) {
	case *sdk.TextContent:
		c.texts = append(c.texts, part.Text)
	case *sdk.ImageContent:
		c.addBytes("image", part.Data)
	case *sdk.AudioContent:
		c.addBytes("audio", part.Data)
	case *sdk.ResourceLink:
		c.texts = append(c.texts, strings.TrimSpace(fmt.Sprintf("[resource %s] %s", part.URI, cmp.Or(part.Description, part.Name))))
	case *sdk.EmbeddedResource:
		if resource := part.Resource; resource != nil && len(resource.Blob) > 0 {
			c.addBytes("resource "+resource.URI, resource.Blob)
		} else if resource != nil {
			c.texts = append(c.texts, fmt.Sprintf("[resource %s]\n%s", resource.URI, resource.Text))
		}
	}
}

func (c *content) addBytes(what string, data []byte) {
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

// text is masked before it is cut, so that no part of a secret is left.
func (c *content) text(masker *redact.Masker) string {
	whole := strings.Join(c.texts, "\n")
	text := truncate.EndBytes(masker.Mask(truncate.EndBytes(whole, 2*maxText)), maxText)
	if len(whole) > maxText {
		text += fmt.Sprintf("\n[Cut at %d KB of %d KB. Ask for less at a time.]", maxText>>10, len(whole)>>10)
	}
	return text
}

func convert(result *sdk.CallToolResult, masker *redact.Masker) tool.Result {
	var c content
	for _, part := range result.Content {
		c.add(part)
	}
	// Text, where there is some, is meant to say the same.
	if result.StructuredContent != nil && !slices.ContainsFunc(result.Content, func(part sdk.Content) bool { _, text := part.(*sdk.TextContent); return text }) {
		encoded, _ := json.Marshal(result.StructuredContent) // it came from JSON
		c.texts = append(c.texts, string(encoded))
	}
	text := c.text(masker)
	return tool.Result{Text: cmp.Or(text, "(no content)"), Images: c.images, IsError: result.IsError, Summary: humanize.Bytes(uint64(len(text))), Outside: true}
}
