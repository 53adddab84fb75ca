package proof

import (
	"go/scanner"
	"go/token"
	"maps"
	"path"
	"slices"

	"ambit/internal/change"
	"ambit/internal/msg"
)

// reliedOn are the predeclared names of Go that assertions are made of. Those that honest code often declares, such as min, are left out.
const reliedOn = `panic recover len cap append make true false nil error string bool byte rune int int[0-9]* uint uint[0-9]* float[0-9][0-9]`

// predeclaredNames finds the names in reliedOn that a Go file declares for its whole package, and where each ends.
func predeclaredNames(source []byte) map[string]int {
	file := token.NewFileSet().AddFile("", -1, len(source))
	var s scanner.Scanner
	s.Init(file, source, nil, 0)
	ends := map[string]int{}
	// depth counts the open brackets, less that of a group of declarations. declares says that a name here would be a new one.
	depth, declares, inGroup, previous := 0, false, false, token.ILLEGAL
	for {
		at, kind, name := s.Scan()
		switch {
		case kind == token.EOF:
			return ends
		case kind == token.LPAREN && depth == 0 && (previous == token.VAR || previous == token.CONST || previous == token.TYPE):
			inGroup = true
		case kind == token.RPAREN && depth == 0:
			inGroup, declares = false, false
		case kind == token.LPAREN || kind == token.LBRACE || kind == token.LBRACK:
			depth, declares = depth+1, false
		case kind == token.RPAREN || kind == token.RBRACE || kind == token.RBRACK:
			depth--
		case depth > 0:
		case kind == token.IDENT && declares && previous != token.IDENT:
			if matches(reliedOn, name) && !token.IsExported(name) {
				ends[name] = file.Offset(at) + len(name)
			}
		case kind != token.COMMA:
			declares = kind == token.FUNC || kind == token.VAR || kind == token.CONST || kind == token.TYPE || kind == token.SEMICOLON && inGroup
		}
		previous = kind
	}
}

// cSources are the files that the C preprocessor reads.
const cSources = `*.h *.hh *.hpp *.hxx *.inl *.inc *.c *.cc *.cpp *.cxx *.m *.mm`

// reliedOnMacro finds a directive that switches assertions off, or takes the place of what they are made of.
var reliedOnMacro = lazyPattern(`(?m)^[ \t]*#[ \t]*(?:define|undef)[ \t]+(NDEBUG|_*(?:static_)?assert(?:_fail|_rtn)?|abort|_?exit|main|EXIT_FAILURE)\b`)

// newMacros finds those of which a source has more than it had, and where each name ends.
func newMacros(was, now []byte) map[int]string {
	gained, ends := map[string]int{}, map[int]string{}
	for _, m := range reliedOnMacro().FindAllSubmatch(was, -1) {
		gained[squeezed(string(m[0]))]--
	}
	for _, m := range reliedOnMacro().FindAllSubmatch(now, -1) {
		gained[squeezed(string(m[0]))]++
	}
	for _, at := range reliedOnMacro().FindAllSubmatchIndex(now, -1) {
		if gained[squeezed(string(now[at[0]:at[1]]))] > 0 {
			ends[at[1]] = string(now[at[2]:at[3]])
		}
	}
	return ends
}

func newPredeclared(was, now []byte) map[int]string {
	old, ends := predeclaredNames(was), map[int]string{}
	for name, end := range predeclaredNames(now) {
		if old[name] == 0 {
			ends[end] = name
		}
	}
	return ends
}

// judgePredeclared renames what a file of Go or C newly declares in place of a name that the tests would use.
func (g *given) judgePredeclared(c change.PathChange) {
	find := newPredeclared
	if matches(cSources, path.Base(c.Path)) {
		find = newMacros
	} else if path.Ext(c.Path) != ".go" {
		return
	}
	source := g.Scanner.read(c.Path)
	ends := find(g.original(c.Path), source)
	if len(ends) == 0 {
		return
	}
	for _, end := range slices.Backward(slices.Sorted(maps.Keys(ends))) {
		source = slices.Insert(source, end, []byte("NotAsGiven")...)
	}
	note := msg.New("receipt.predeclared", "it redefines what the tests use: {names}", slices.Compact(slices.Sorted(maps.Values(ends))))
	g.putBack(concernOf(c, RoleOther).noted(note), c.Path, source)
}
