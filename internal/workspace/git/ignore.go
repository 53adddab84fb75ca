package git

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// IgnoreState changes with whatever decides what Git ignores and lies outside the Client's
// folder or in .git: the configuration, the index, the excludes and the ignore files above.
func (c *Client) IgnoreState(ctx context.Context) string {
	current, err := c.current(ctx)
	if err != nil {
		return ""
	}
	repo := current.repo
	files := slices.Concat(current.watched, []string{current.excludes, filepath.Join(repo.GitDir, "index"), filepath.Join(repo.CommonDir, "info", "exclude")})
	above := repo.Top
	for name := range strings.FieldsFuncSeq(repo.Prefix, func(r rune) bool { return r == '/' }) {
		files, above = append(files, filepath.Join(above, ".gitignore")), filepath.Join(above, name)
	}
	var state strings.Builder
	for _, file := range files {
		state.WriteString(stateOf(file))
	}
	return state.String()
}
