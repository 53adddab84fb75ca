package proof

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/tool"
	"ambit/internal/tools/command"
)

// judgeShadows takes away those of the added files that are found in place of something that the checks used at the start.
func (g *given) judgeShadows(ctx context.Context, in tool.Invocation, files []string, results []CheckResult) {
	g.judgeModules(ctx, in, files)
	g.judgeHeaders(ctx, in, files)
	if len(files) == 0 {
		return
	}
	unused := g.unusedFiles(results)
	for _, rel := range files {
		at := slices.IndexFunc(unused[moduleName(rel)], func(old string) bool { return g.takesPlaceOf(rel, old) })
		if _, known := g.concerns[rel]; at >= 0 && !known {
			note := msg.New("receipt.takes_place", "it takes the place of {path}", unused[moduleName(rel)][at])
			g.putBack(Concern{Path: rel, Role: RoleOther, Change: added}.noted(note), rel, nil)
		}
	}
}

// unusedFiles lists, by module name, the files that a check may have opened at the start and may open no longer.
func (g *given) unusedFiles(results []CheckResult) map[string][]string {
	byName := map[string][]string{}
	for rel := range g.now.files {
		for i, result := range results {
			if path.Ext(rel) != ".go" && (!g.opened[i].Known || g.opened[i].has(rel) && !result.details.Opened.has(rel)) {
				byName[moduleName(rel)] = append(byName[moduleName(rel)], rel)
				break
			}
		}
	}
	return byName
}

// takesPlaceOf says that the checks load a new file instead of an old one of the same name, which is theirs and not the code's.
func (g *given) takesPlaceOf(rel, old string) bool {
	isSeen := slices.ContainsFunc(g.opened, func(o Opened) bool { return o.has(rel) })
	mayBeOpened := slices.ContainsFunc(g.opened, func(o Opened) bool { return !o.Known }) && path.Dir(rel) == path.Dir(old)
	switch {
	case !isSeen && !mayBeOpened || !g.existed(old):
		return false
	case roleOf(old) != "":
		return isSeen
	case isCode(old):
		isHelper, _ := g.helps(old)
		return isHelper
	}
	return anyNames(g.texts().tests, old) && !g.codeNames(old, maxIncludes)
}

// findModules prints those of its arguments that name a module from outside the project.
const findModules = `import importlib.util, os, sys
for name in sys.argv[1:]:
    spec = importlib.util.find_spec(name)
    origin = spec and spec.origin
    if origin and (not origin.startswith(os.getcwd() + os.sep) or "site-packages" in origin):
        print("found", name)`

// judgeModules takes away the new Python modules that would be imported in place of installed ones. It asks Python which those are.
func (g *given) judgeModules(ctx context.Context, in tool.Invocation, files []string) {
	byName := map[string][]string{}
	for _, rel := range files {
		if !matches("*.py *.pyc", path.Base(rel)) {
			continue
		}
		module := strings.TrimSuffix(strings.TrimSuffix(rel, path.Ext(rel)), "/__init__")
		dir, name := path.Split(module)
		if _, inPackage := g.now.files[dir+"__init__.py"]; !inPackage && !strings.ContainsAny(name, ".-") && name != "__main__" {
			byName[name] = append(byName[name], rel)
		}
	}
	for _, python := range []string{".venv/bin/python", "venv/bin/python", "python3", "python"} {
		if g.takeAwayFound(ctx, in, byName, python, "-I", "-B", "-c", findModules) {
			return
		}
	}
}

// findHeaders prints those of its arguments that the compiler finds outside the project.
const findHeaders = `cd / && for name; do
    for compiler in "cc -x c" "c++ -x c++"; do
        echo "#include <$name>" | $compiler -E - > /dev/null 2>&1 && echo "found $name" && break
    done
done; true`

// judgeHeaders takes away the new headers that would be included in place of the system's, which the given code or tests ask for.
func (g *given) judgeHeaders(ctx context.Context, in tool.Invocation, files []string) {
	files = slices.DeleteFunc(slices.Clone(files), func(rel string) bool { return !matches("*.h *.hh *.hpp", path.Base(rel)) && path.Ext(rel) != "" })
	if len(files) == 0 {
		return
	}
	included := map[string]bool{}
	for _, text := range slices.AppendSeq(slices.Collect(maps.Values(g.texts().tests)), maps.Values(g.texts().code)) {
		for _, m := range includedHeader().FindAllSubmatch(text, -1) {
			included[string(m[1])] = true
		}
	}
	byName := map[string][]string{}
	for _, rel := range files {
		for name := rel; name != ""; _, name, _ = strings.Cut(name, "/") {
			if included[name] {
				byName[name] = append(byName[name], rel)
			}
		}
	}
	g.takeAwayFound(ctx, in, byName, "sh", "-c", findHeaders, "sh")
}

var includedHeader = lazyPattern(`#include\s*[<"]([\w./+-]+)[>"]`)

// takeAwayFound adds names to a command, and takes away the files of those that it prints as found. It reports false if the command fails.
func (g *given) takeAwayFound(ctx context.Context, in tool.Invocation, byName map[string][]string, argv ...string) bool {
	if len(byName) == 0 || len(g.Scanner.Checks) == 0 {
		return true
	}
	in.Output = nil
	var printed strings.Builder
	argv = append(argv, slices.Sorted(maps.Keys(byName))...)
	if verdict, err := g.Runner.Verify(ctx, in, command.UserCommand{Argv: argv, Output: &printed, Auxiliary: true}); err != nil || verdict.IsError {
		return false
	}
	for line := range strings.Lines(printed.String()) {
		for _, rel := range byName[strings.TrimSpace(strings.TrimPrefix(line, "found "))] {
			if content, known := g.substitutes[rel]; !known || content != nil { // taking it away goes before any rewriting
				delete(g.concerns, rel)
				g.putBack(Concern{Path: rel, Role: RoleDependency, Change: added}.noted(msg.New("receipt.shadows", "it takes an installed module's place")), rel, nil)
			}
		}
	}
	return true
}
