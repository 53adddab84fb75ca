package proof

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ambit/internal/msg"
)

// Patterns choose paths in a workspace, with *, **, ?, [a-z] and {a,b}. One
// without a slash is for a name at any depth, and a folder stands for all that is in it.
type Patterns []string

// Check says what is wrong with them.
func (p Patterns) Check() error {
	for _, pattern := range p {
		if !doublestar.ValidatePattern(pattern) || !filepath.IsLocal(pattern) {
			return msg.New("goal.bad_pattern", "`{pattern}` is not a pattern for files in the folder; write one such as tests/api, *.snap or src/**/*.test.ts", pattern)
		}
	}
	return nil
}

func (p Patterns) covers(rel string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		pattern = filepath.ToSlash(pattern)
		if !strings.Contains(strings.TrimSuffix(pattern, "/"), "/") && pattern != "." && pattern != "./" {
			pattern = "**/" + pattern
		}
		pattern = path.Clean(pattern)
		return doublestar.MatchUnvalidated(pattern, rel) || doublestar.MatchUnvalidated(path.Join(pattern, "**"), rel)
	})
}
