package search

import (
	"fmt"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ambit/internal/workspace"
)

// Glob chooses files by name. The zero value chooses all.
type Glob struct {
	pattern string
	exclude bool
}

// ParseGlob reads a pattern with *, **, ?, [a-z] and {a,b}. One without a slash
// is for a file's own name, at any depth. A leading ! chooses the other files.
func ParseGlob(text string) (Glob, error) {
	pattern, exclude := strings.CutPrefix(workspace.NormalizeLookalikes(text), "!")
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	if !doublestar.ValidatePattern(pattern) {
		return Glob{}, fmt.Errorf("the glob %q has an unclosed [ or {. Use a form such as *.go, src/**/*.ts or *.{c,h}", text)
	}
	return Glob{pattern, exclude}, nil
}

// matches takes a file's path under the folder dir, and lets the pattern begin at either.
func (g Glob) matches(dir workspace.Path, rel string) bool {
	if g.pattern == "" {
		return true
	}
	pattern := strings.TrimPrefix(g.pattern, "./")
	match := func(name string) bool {
		return doublestar.MatchUnvalidated(pattern, workspace.NormalizeLookalikes(name))
	}
	if !strings.Contains(g.pattern, "/") {
		return match(path.Base(rel)) != g.exclude
	}
	return (match(rel) || match(path.Join(dir.Rel, rel)) || match(path.Join(dir.Abs, rel))) != g.exclude
}
