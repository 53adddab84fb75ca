package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// IgnoreState changes with whatever decides what Git ignores and lies outside the Client's
// folder or in .git: the configuration, the index, the excludes and the ignore files above.
func (c *Client) IgnoreState(ctx context.Context) string {
	current, err := c.current(ctx)
	if err != nil {
		return ""
	}
	repo := current.repo
	files := slices.Concat(current.watched, []string{current.excludes, filepath.Join(repo.CommonDir, "info", "exclude")})
	above := repo.Top
	for name := range strings.FieldsFuncSeq(repo.Prefix, func(r rune) bool { return r == '/' }) {
		files, above = append(files, filepath.Join(above, ".gitignore")), filepath.Join(above, name)
	}
	var state strings.Builder
	for _, file := range files {
		state.WriteString(stateOf(file))
	}
	return state.String() + indexState(filepath.Join(repo.GitDir, "index"))
}

// indexState is stateOf without reading the whole index, which ends with its own checksum unless index.skipHash is set.
func indexState(path string) string {
	var end [20]byte
	if file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0); err == nil {
		defer file.Close()
		if info, err := file.Stat(); err == nil {
			_, _ = file.ReadAt(end[:], info.Size()-int64(len(end))) // it stays zero
		}
	}
	if end == [20]byte{} {
		return stateOf(path)
	}
	return string(end[:])
}
