package files

import (
	"context"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"

	"ambit/internal/tool"
	"ambit/internal/workspace"
)

// Load reads a whole file for a tool that sends it away. It reaches what read_file does, and masks nothing.
func Load(ctx context.Context, config Config, name string, maxBytes int64) (tool.File, error) {
	t := newToolset(config)
	if t.Check != nil {
		if err := t.Check(ctx); err != nil {
			return tool.File{}, err
		}
	}
	path, err := t.existing(ctx, name)
	if err != nil {
		return tool.File{}, err
	}
	file, _, err := path.Open()
	if err != nil {
		return tool.File{}, t.explain(ctx, path, err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return tool.File{}, t.explain(ctx, path, err)
	} else if int64(len(content)) > maxBytes {
		return tool.File{}, fmt.Errorf("%s is over the limit of %s", display(path.Name()), humanize.Bytes(uint64(maxBytes)))
	}
	t.maskNear(path) // so that a copy of a secret is recognised
	return tool.File{Path: path.Name(), Content: content, Sensitive: path.Is(workspace.Sensitive)}, nil
}
