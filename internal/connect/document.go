package connect

import (
	"context"
	"fmt"

	"ambit/internal/document"
)

// DocumentText returns the text of a PDF, an Office file or a notebook. Its errors hold nothing from the file.
func (c *Client) DocumentText(ctx context.Context, name string, content []byte) (string, error) {
	doc, err := document.NewReader(c.manager.config.Home).Read(ctx, name, content, document.Options{Masker: c.masker})
	if document.OnlyText(name, content, err) {
		return string(content), nil
	} else if err != nil {
		return "", fmt.Errorf("the file cannot be read: %w", err)
	}
	return doc.String(), nil
}
