package files

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"net/http"

	"ambit/internal/redact"
	"ambit/internal/tool"
)

// Present is the result of reading, from the line offset, content that came from elsewhere than the workspace.
func Present(ctx context.Context, content []byte, offset int, masker *redact.Masker) (tool.Result, error) {
	t := toolset{Config: Config{Masker: masker}}
	result, _, err := t.present(ctx, bufio.NewReaderSize(bytes.NewReader(content), 512), int64(len(content)), readInput{Offset: offset}, maxOutput)
	return result, err
}

// Image is the result of reading an image that came from elsewhere than a file. It fails for one that a provider would refuse.
func Image(data []byte) (tool.Result, error) {
	kind := http.DetectContentType(data)
	if !isImage(kind, data) {
		return tool.Result{}, errors.New("it is not a PNG, JPEG, GIF or WebP image")
	}
	return readImage(bytes.NewReader(data), kind, int64(len(data)))
}
