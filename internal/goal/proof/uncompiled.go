package proof

import (
	"maps"
	"path"
	"slices"
	"strings"
)

var (
	rustTestMark = lazyPattern(`#\[(\w+::)*test\b`)
	// rustCondition finds an attribute by which an item may be left out of a build of the tests.
	rustCondition = lazyPattern(`#!?\[cfg(_attr)?\(([^t]|t[^e]|test\s*[^)\s])`)
)

// Place is a line of a file, which is named as a compiler did.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// rustFiles may all hold tests.
func (g *given) rustFiles() []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(g.now.files)), func(rel string) bool { return path.Ext(rel) != ".rs" })
}

// rustTestsAt lists the tests that the compiler was building when it pointed to some places. It lists none if the check selects tests by name.
func (g *given) rustTestsAt(places []Place, now TestDetails) (names []string) {
	if len(places) == 0 || now.filtered > 0 {
		return nil
	}
	for _, rel := range g.rustFiles() {
		var lines []int
		for _, place := range places {
			if rel == place.File || strings.HasSuffix(rel, "/"+place.File) && !g.existed(place.File) {
				lines = append(lines, place.Line)
			}
		}
		if len(lines) == 0 || g.concerns[rel].Allowed {
			continue
		}
		source := string(g.original(rel))
		names = append(names, builtRustTests(source, 1, lines, roleOf(rel) == RoleTest)...)
	}
	return names
}

// builtRustTests lists the tests in a source that starts at a line: those around one of some lines that were built,
// and those beside them that no condition leaves out. isBuilt says that the source as a whole was built for testing.
func builtRustTests(source string, first int, lines []int, isBuilt bool) (names []string) {
	for _, item := range rustTestItems(source) {
		text := source[item.start:item.end]
		start := first + strings.Count(source[:item.start], "\n")
		isPointedTo := slices.ContainsFunc(lines, func(line int) bool { return line >= start && line <= start+strings.Count(text, "\n") })
		head, body, _ := strings.Cut(text, "{")
		if !isPointedTo && (!isBuilt || rustCondition().MatchString(head)) {
			continue
		}
		if name, isFunction := strings.CutPrefix(item.name, "fn"); isFunction && name != "" && rustTestMark().MatchString(head) {
			names = append(names, name)
		} else if strings.HasPrefix(item.name, "mod") {
			// A plain module inside may have a condition, which is not looked for.
			names = append(names, builtRustTests(body, start+strings.Count(head, "\n"), lines, !rustCondition().MatchString(body))...)
		}
	}
	return names
}
