package proof

import (
	"bytes"
	"go/format"
	"path"
	"slices"
	"strings"

	"ambit/internal/change"
)

// compiledSources are the files that a makefile lists for the compiler.
const compiledSources = `*.c *.cc *.cpp *.cxx *.m *.s *.o`

var definesMain = lazyPattern(`\bmain\b`)

// onlyGoFormatted says that a Go file differs from what it was only in what gofmt decides.
func (g *given) onlyGoFormatted(c change.PathChange) bool {
	if !c.Existed || !c.Exists || path.Ext(c.Path) != ".go" {
		return false
	}
	was, oldErr := format.Source(g.original(c.Path))
	now, newErr := format.Source(g.Scanner.read(c.Path))
	return oldErr == nil && newErr == nil && len(now) > 0 && bytes.Equal(was, now)
}

// onlyListsNewSources says that a makefile differs from what it was only by new source files in its variables, each after one of its kind.
// That gives the goal no more than adding their code to a file that was listed.
func (g *given) onlyListsNewSources(c change.PathChange) bool {
	if !c.Existed || !c.Exists || !matches(makefiles, path.Base(c.Path)) {
		return false
	}
	linesOf := func(text []byte) []string { return strings.Split(strings.ReplaceAll(string(text), "\\\n", " "), "\n") }
	isNew := func(word string) bool { return g.isNewSource(path.Join(path.Dir(c.Path), word)) }
	was, now := linesOf(g.original(c.Path)), linesOf(g.Scanner.read(c.Path))
	return !slices.Equal(was, now) && slices.EqualFunc(was, now, func(was, now string) bool {
		var kept []string
		for word := range strings.FieldsSeq(now) {
			follows := len(kept) > 0 && path.Ext(kept[len(kept)-1]) == path.Ext(word) && roleOf(kept[len(kept)-1]) == ""
			if !follows || !matches(compiledSources, path.Base(word)) || !isNew(word) {
				kept = append(kept, word)
			}
		}
		return was == now || assignment().MatchString(was) && assignment().MatchString(now) && slices.Equal(strings.Fields(was), kept)
	})
}

// isNewSource says that a file, or the source of an object file, is code that the goal has added, and is no program of its own.
func (g *given) isNewSource(rel string) bool {
	for other, c := range g.changed {
		isSource := other == rel || path.Ext(rel) == ".o" && strings.TrimSuffix(other, path.Ext(other)) == strings.TrimSuffix(rel, ".o")
		if isSource && !c.Existed && c.Exists && isCode(other) && roleOf(other) == "" {
			return !definesMain().Match(withoutComments(g.Scanner.read(other)))
		}
	}
	return false
}
