package proof

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"ambit/internal/tool"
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

// rustTestsAt lists, by file, the tests that the compiler was building when it pointed to some places.
func (g *given) rustTestsAt(places []Place) map[string][]string {
	byFile := map[string][]string{}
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
		if names := builtRustTests(string(g.original(rel)), 1, lines, roleOf(rel) == RoleTest); len(names) > 0 {
			byFile[rel] = names
		}
	}
	return byFile
}

// namesAll says that the runner has named each test that it built.
func (d TestDetails) namesAll() bool { return len(d.ran) > 0 && d.filtered == 0 }

// findLeftOut is for checks that do not name all tests. It breaks each file whose tests did not compile at the start,
// and sets leftOut if the check passes all the same.
func (g *given) findLeftOut(ctx context.Context, in tool.Invocation, out *Outcome) error {
	for i, start := range g.base.Details[:min(len(g.base.Details), len(out.Checks))] {
		if out.Checks[i].details.namesAll() || g.countsMayFall {
			continue
		}
		byFile := g.rustTestsAt(start.Uncompiled)
		for _, rel := range slices.Sorted(maps.Keys(byFile))[:min(len(byFile), maxProbes)] {
			probe := maps.Clone(g.substitutes)
			probe[rel] = slices.Concat(g.asRun(rel), []byte("\n#[cfg(test)]\ncompile_error!(\"is it built?\");\n"))
			results, err := g.runWith(ctx, in, probe, out)
			if err != nil || len(results) == 0 {
				return err
			} else if results[i].Exit == 0 {
				g.leftOut = notRun(g.Scanner.Checks[i], byFile[rel])
				return nil
			}
		}
	}
	return nil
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
