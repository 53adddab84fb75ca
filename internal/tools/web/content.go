package web

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"

	"ambit/internal/egress"
)

// unreadable says why a response that did arrive cannot be shown. It may quote the server.
type unreadable string

func (u unreadable) Error() string { return string(u) }

// readText returns a response as text: HTML as Markdown, and other text as it is.
func readText(ctx context.Context, response *http.Response) (title, text string, err error) {
	kind, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Type")) // the type survives a bad parameter
	if !IsText(kind) {
		return "", "", unreadable(fmt.Sprintf("Only HTML, text, JSON, PDF and Office files can be read, so look for another format. The content's type is %q.", kind))
	}
	if response.ContentLength > egress.DefaultMaxBytes {
		return "", "", egress.ErrTooLarge
	}
	body, err := io.ReadAll(response.Body)
	if err != nil || len(body) == 0 {
		return "", "", err
	}
	isHTML := kind == "text/html" || kind == "application/xhtml+xml"
	// Only HTML can name its own encoding further in.
	if !isHTML && parameters["charset"] == "" {
		parameters = map[string]string{"charset": "utf-8"}
	}
	decoder, err := charset.NewReader(bytes.NewReader(body), mime.FormatMediaType("text/plain", parameters))
	if err != nil {
		return "", "", err
	}
	if body, err = io.ReadAll(decoder); err != nil {
		return "", "", err
	}
	text = strings.TrimPrefix(string(body), "\ufeff")
	if strings.Contains(text, "\x00") && !isHTML {
		return "", "", unreadable("The content is binary, not text. Look for another format.")
	}
	if isHTML {
		return toMarkdown(ctx, text, response.Request.URL)
	}
	return "", text, nil
}

// IsText says whether a media type is one of text. It takes content of no stated type for text.
func IsText(kind string) bool {
	major, minor, _ := strings.Cut(kind, "/")
	format := strings.TrimPrefix(minor[strings.LastIndexByte(minor, '+')+1:], "x-")
	formats := []string{"json", "ndjson", "jsonl", "xml", "yaml", "toml", "javascript", "typescript", "sh", "sql"}
	return kind == "" || major == "text" || slices.Contains(formats, format)
}
