package web

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"

	"ambit/internal/document"
	"ambit/internal/llm"
)

// readContent is readText for what may also be a PDF, an Office file or a notebook, whatever type the server gives it.
func (f *fetcher) readContent(ctx context.Context, response *http.Response) (title, text string, images []llm.Image, err error) {
	body, name := bufio.NewReader(response.Body), response.Request.URL.Path
	peeked := *response
	peeked.Body = io.NopCloser(body)
	head, err := body.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", "", nil, err
	}
	if response.StatusCode/100 == 2 && document.Is(name, head) {
		content, err := document.Load(body)
		if err != nil {
			return "", "", nil, err
		}
		doc, err := f.Documents.Read(ctx, name, content, document.Options{Images: true, Masker: f.Masker})
		switch {
		case err == nil:
			for _, page := range doc.Pages {
				images = append(images, page.Images...)
			}
			return "", doc.String(), images, nil
		case ctx.Err() != nil:
			return "", "", nil, err
		case !document.OnlyText(name, content, err):
			return "", "", nil, unreadable("The document cannot be read: " + err.Error() + ".")
		}
		peeked.Body = io.NopCloser(bytes.NewReader(content))
	}
	title, text, err = readText(ctx, &peeked)
	return title, text, nil, err
}
