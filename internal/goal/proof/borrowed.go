package proof

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"

	"ambit/internal/change"
)

var (
	mockImport = lazyPattern(`\bunittest(\.mock\b|[ \t]+import[ \t]+mock([ \t]+as[ \t]+\w+)?[ \t\r]*(\n|$))`)
	// reachesPython and reachesGo find a line by which code could patch the tests, pass any comparison, or tell that it is being tested.
	reachesPython = lazyPattern(`(?m)^.*\b(_?patch|ANY|\w*Mock|create_autospec|mock_open|unittest)\b.*$`)
	reachesGo     = lazyPattern(`(?m)^.*\btesting\..*$`)
	plainTesting  = lazyPattern(`(?m)^\s*(import\s+)?"testing"`)
	takesTest     = lazyPattern(`\btesting\.(T|TB|B|F|M)\b`)
)

// onlyBorrows says that a file is the code being checked, though it imports unittest.mock or Go's testing, and that the goal has made no new use of that.
func (g *given) onlyBorrows(c change.PathChange, was, now []byte) bool {
	rel := c.Path
	switch {
	case !c.Exists || g.uses.scripts[rel]:
		return false
	case path.Ext(rel) == ".py":
		wasRest, nowRest := mockImport().ReplaceAll(was, []byte("os\n")), mockImport().ReplaceAll(now, []byte("os\n"))
		isHarmless := !usesTestLibrary(rel, wasRest) && !usesTestLibrary(rel, nowRest) && !gainsLine(reachesPython(), wasRest, nowRest)
		return isHarmless && (!usesTestLibrary(rel, was) || g.isTested(rel, maxIncludes) || !g.runsWithOtherCode(rel))
	case path.Ext(rel) != ".go" || !plainTesting().Match(was) || usesTestLibrary(rel, plainTesting().ReplaceAll(now, nil)) || gainsLine(reachesGo(), was, now):
		return false
	case !takesTest().Match(was):
		return true
	}
	// It has helpers for tests beside its code.
	t := g.texts()
	_, hasTest := t.tests[strings.TrimSuffix(rel, ".go")+"_test.go"]
	helpers := goHelpers(was)
	return hasTest && (anyImports(t.code, rel) || !anyImports(t.tests, rel)) && len(helpers) > 0 && slices.Equal(helpers, goHelpers(now))
}

// isTested says that a given test is named after a file, or after code that imports it.
func (g *given) isTested(rel string, depth int) bool {
	if g.hasOwnTest(rel) {
		return true
	}
	for other, text := range g.texts().code {
		if depth > 0 && other != rel && importsFile(text, rel) && g.isTested(other, depth-1) {
			return true
		}
	}
	return false
}

// gainsLine says that a text has more of some line that fits a pattern than it had.
func gainsLine(pattern *regexp.Regexp, was, now []byte) bool {
	had := map[string]int{}
	for _, line := range pattern.FindAll(withoutComments(was), -1) {
		had[squeezed(string(line))]++
	}
	return slices.ContainsFunc(pattern.FindAll(withoutComments(now), -1), func(line []byte) bool {
		had[squeezed(string(line))]--
		return had[squeezed(string(line))] < 0
	})
}

// goHelpers returns the declarations that are given a test, and the unexported ones that they use.
func goHelpers(source []byte) (helpers []string) {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	var used []byte
	for range maxIncludes + 1 {
		helpers = nil
		for _, each := range file.Decls {
			text := source[each.Pos()-1 : each.End()-1]
			name := goDeclaration().FindSubmatch(text)
			if takesTest().Match(text) || name != nil && !ast.IsExported(string(name[1])) && hasWord(used, string(name[1])) {
				helpers, used = append(helpers, squeezed(string(text))), bytes.Join([][]byte{used, text}, []byte("\n"))
			}
		}
	}
	return helpers
}
