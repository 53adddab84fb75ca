package proof

import (
	"context"
	"maps"
	"path"
	"slices"

	"ambit/internal/msg"
	"ambit/internal/tool"
)

// layout finds what a formatter adds and drops.
var layout = lazyPattern(`[\s'",;()]+`)

// inspectedFiles finds the files that were put back though the failed checks only inspect them, as a formatter does, with the reason.
// Two trial runs with the code emptied show that: those checks pass with the goal's version, so they do not run the code,
// and with the old one they fail and name no fewer files of code, so it is no setting that excuses the code.
func (g *given) inspectedFiles(ctx context.Context, in tool.Invocation, out *Outcome) (map[string]*msg.Message, error) {
	var failed []int
	for i, check := range out.AsGiven {
		if check.Exit != 0 {
			failed = append(failed, i)
		}
	}
	if slices.ContainsFunc(failed, func(i int) bool { return out.Checks[i].Tests != nil || out.AsGiven[i].Tests != nil }) {
		return nil, nil
	}
	inspected := map[string]*msg.Message{}
	for rel := range g.substitutes {
		if g.mayBeInspected(rel, failures(out.AsGiven)) {
			inspected[rel] = msg.New("receipt.only_inspected", "not put back: the checks read it without running the project's code")
		}
	}
	if len(inspected) == 0 {
		return nil, nil
	}
	emptied := g.emptiedCode(failed)
	if len(emptied) == 0 || len(emptied) > maxEmptied {
		return nil, nil
	}
	withOld := maps.Clone(g.substitutes)
	maps.Copy(withOld, emptied)
	withNew := maps.Clone(withOld)
	maps.DeleteFunc(withNew, func(rel string, _ []byte) bool { return inspected[rel] != nil })
	results, err := g.runWith(ctx, in, withNew, out)
	if len(results) == 0 || err != nil || slices.ContainsFunc(failed, func(i int) bool { return results[i].Exit != 0 }) {
		return nil, err
	}
	results, err = g.runWith(ctx, in, withOld, out)
	if len(results) == 0 || err != nil || slices.ContainsFunc(failed, func(i int) bool { return results[i].Exit == 0 }) {
		return nil, err
	}
	withCode, withoutCode := []byte(failures(out.AsGiven)), []byte(failures(results))
	for rel := range emptied {
		if hasWord(withCode, path.Base(rel)) && !hasWord(withoutCode, path.Base(rel)) {
			return nil, nil
		}
	}
	return inspected, nil
}

// mayBeInspected says that a file has changed only in its layout, or is a document that a failure names and that is not cut down.
func (g *given) mayBeInspected(rel, failure string) bool {
	concern := g.concerns[rel]
	if concern.Change != changed || concern.Role == RoleDependency || g.uses.compared[rel] || g.uses.scripts[rel] || !hasWord([]byte(failure), path.Base(rel)) {
		return false
	}
	was, now := layout().ReplaceAll(g.original(rel), nil), layout().ReplaceAll(g.Scanner.read(rel), nil)
	isDocument := concern.Role == RoleOther && !isCode(rel) && !isHidden(rel) && !anyNames(g.texts().tests, rel)
	return slices.Equal(was, now) || isDocument && len(now) > len(was)/2
}

// emptiedCode returns the project's code that some checks open, with nothing in it.
func (g *given) emptiedCode(checks []int) map[string][]byte {
	emptied := map[string][]byte{}
	for rel := range g.now.files {
		_, isConcern := g.concerns[rel]
		isOpened := slices.ContainsFunc(checks, func(i int) bool { return !g.opened[i].Known || g.opened[i].has(rel) })
		if isConcern || !isOpened || !isCode(rel) || g.uses.scripts[rel] || g.uses.loaded[rel] || g.existed(rel) && g.texts().code[rel] == nil {
			continue
		}
		emptied[rel] = []byte{}
		if path.Ext(rel) == ".go" {
			emptied[rel] = slices.Concat(goPackageClause().Find(g.Scanner.read(rel)), []byte("\n"))
		}
	}
	return emptied
}
