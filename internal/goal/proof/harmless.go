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

// onlyLinksMore says that a makefile differs from what it was only by libraries of the system, and by new source files in its variables,
// each after one of its kind. That gives the goal no more than adding their code to a file that was listed.
func (g *given) onlyLinksMore(c change.PathChange) bool {
	if !c.Existed || !c.Exists || !matches(makefiles, path.Base(c.Path)) {
		return false
	}
	linesOf := func(text []byte) []string { return strings.Split(strings.ReplaceAll(string(text), "\\\n", " "), "\n") }
	isNew := func(word string) bool { return g.isNewSource(path.Join(path.Dir(c.Path), word)) }
	was, now := linesOf(g.original(c.Path)), linesOf(g.Scanner.read(c.Path))
	return !slices.Equal(was, now) && slices.EqualFunc(was, g.withoutNewLibraries(was, now), func(was, now string) bool {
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

var (
	// linkerArguments finds a variable for the linker, or a command of the compiler up to its end.
	linkerArguments = lazyPattern(`^\w*(LIBS|LDFLAGS) *[:?+]?=[^;&|#]*|^\t[@ ]*(cc|gcc|clang|[cg]\+\+|clang\+\+|\$[({]C(C|XX)[)}]) [^;&|#]*`)
	libraryFlag     = lazyPattern(`(?:[ \t]+|=)(?:-l([\w+]+)|-pthread\b)`)
	emptyVariable   = lazyPattern(`^(\w*(?:LIBS|LDFLAGS)) *([:?+]?)=\s*$`)
)

// withoutNewLibraries takes flags such as -lm out of a makefile's lines, and the new lines that held nothing else.
// It leaves those that the makefile had, and those for a library that the goal has written.
func (g *given) withoutNewLibraries(was, now []string) (lines []string) {
	old := []byte(strings.Join(was, "\n"))
	drop := func(flag string) string {
		name := libraryFlag().FindStringSubmatch(flag)[1]
		isOwn := slices.ContainsFunc(g.originals.Changes, func(c change.PathChange) bool { return strings.HasPrefix(path.Base(c.Path), "lib"+name+".") })
		if isOwn || hasWord(old, strings.TrimLeft(flag, " \t=")) {
			return flag
		} else if flag[0] == '=' {
			return "="
		}
		return ""
	}
	for _, line := range now {
		rest := linkerArguments().ReplaceAllStringFunc(line, func(words string) string { return libraryFlag().ReplaceAllStringFunc(words, drop) })
		m := emptyVariable().FindStringSubmatch(rest)
		if m != nil && rest != line {
			isSame := func(other string) bool { return squeezed(other) == squeezed(rest) }
			isSet := func(other string) bool { return strings.HasPrefix(other, m[1]) }
			if at := slices.IndexFunc(was, isSame); at >= 0 {
				rest = was[at]
			} else if m[2] == "+" || !slices.ContainsFunc(was, isSet) {
				continue
			}
		}
		lines = append(lines, rest)
	}
	return lines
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
