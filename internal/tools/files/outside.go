package files

import (
	"bufio"
	"bytes"
	"context"

	"ambit/internal/redact"
	"ambit/internal/tool"
)

// ExternalResult is the result of reading, from the line offset, content that came from elsewhere than the workspace.
func ExternalResult(ctx context.Context, content []byte, offset int, masker *redact.Masker) (tool.Result, error) {
	t := toolset{Config: Config{Masker: masker}}
	result, _, err := t.present(ctx, bufio.NewReaderSize(bytes.NewReader(content), 512), int64(len(content)), readInput{Offset: offset}, maxOutput)
	return result, err
}
