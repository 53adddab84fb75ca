package proof

import (
	"maps"
	"path"
	"slices"
	"strings"

	"ambit/internal/change"
	"ambit/internal/msg"
)

// maxIncludes is how far one data file is followed to another that it names.
const maxIncludes = 2

// judgeData puts back a file that was there at the start, is no code, and that the checks read along
// with the code, unless it belongs to the code. It may hold what they expect, whatever its name.
func (g *given) judgeData(c change.PathChange) {
	rel := c.Path
	_, listed := g.now.files[rel]
	if isCode(rel) || matches(lockFiles, path.Base(rel)) || c.Exists && !listed {
		return
	}
	t, concern := g.texts(), concernOf(c, RoleOther)
	inTests := anyNames(t.tests, rel) || anyMatches(testFolders, path.Dir(rel))
	inChecks := inTests || slices.ContainsFunc(t.commands, func(line string) bool { return names([]byte(line), rel) })
	read, withCode := g.howRead(rel, inTests)
	fixture := concern.noted(msg.New("receipt.fixture", "the checks use it as a fixture"))
	switch {
	case len(t.code) == 0: // there is nothing else that the checks could be about
	case !c.Existed:
		if inChecks && read && withCode {
			g.takeForCode(concern, msg.New("receipt.new_input", "not taken away: it is new, and the checks read it"))
		}
	case g.uses.compared[rel]:
		g.putBack(fixture, rel, nil)
	case !read && !inChecks:
	case !withCode:
		g.takeForCode(concern, msg.New("receipt.only_inspected", "not put back: the checks read it without running the project's code"))
	case g.codeNames(rel, maxIncludes):
		if inChecks || !g.libraryNames(rel) {
			g.takeForCode(concern, msg.New("receipt.named_by_code", "not put back: the checks read it, but the project's code names it or its folder"))
		}
	case !inChecks && anyMatches(resourceFolders, path.Dir(rel)):
		g.takeForCode(concern, msg.New("receipt.resource", "not put back: the checks read it, but it lies where frameworks look for the code's own files"))
	case inChecks:
		g.putBack(fixture, rel, nil)
	default:
		g.putBack(concern.noted(msg.New("receipt.may_be_fixture", "the checks may read it, and the code does not name it")), rel, nil)
	}
}

// judgeValues names a module that defines no function, and that only tests import. It may hold what they expect.
func (g *given) judgeValues(c change.PathChange) {
	rel := c.Path
	if !c.Existed || !mayUseTestLibrary(rel) || definition().Match(g.original(rel)) || definition().Match(g.Scanner.read(rel)) {
		return
	}
	importedBy := func(sources map[string][]byte) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(sources)), func(source []byte) bool {
			return imports(source, strings.TrimSuffix(path.Base(rel), path.Ext(rel)))
		})
	}
	if _, known := g.unsure[rel]; !known && importedBy(g.texts().tests) && !importedBy(g.texts().code) {
		g.takeForCode(concernOf(c, RoleOther), msg.New("receipt.only_values", "not put back: it is code, but defines no function, and only tests import it"))
	}
}

// howRead says whether a check may read a file, and whether that one may run the project's code too.
func (g *given) howRead(rel string, inTests bool) (read, withCode bool) {
	t := g.texts()
	isProgram := func(other string) bool {
		return t.code[other] != nil || g.uses.scripts[other] && t.tests[other] == nil && !t.drivers[other]
	}
	// Opening a link is seen as opening its target, and a file may count by being there.
	info, err := g.Scanner.Workspace.Root().Lstat(rel)
	isFile := err == nil && info.Mode().IsRegular()
	seen, anyCode := false, false
	for _, opened := range g.opened {
		if !opened.Known {
			return true, inTests || !g.onlyInspected(rel)
		}
		runsCode := slices.ContainsFunc(opened.Paths, isProgram)
		seen, anyCode = seen || opened.has(rel), anyCode || runsCode
		withCode = withCode || opened.has(rel) && runsCode
	}
	if !seen {
		return !isFile && anyCode, anyCode
	}
	return true, withCode
}

// onlyInspected says, from the commands alone, that some name a file and none of those runs code, as in `grep -q done notes.txt`.
func (g *given) onlyInspected(rel string) bool {
	naming := slices.DeleteFunc(slices.Clone(g.texts().commands), func(line string) bool { return !namedBy(rel, [][]string{{line}}) })
	return len(naming) > 0 && !slices.ContainsFunc(wordsOf(strings.Join(naming, "\n")), func(word string) bool { return isCode(word) || g.uses.scripts[word] })
}

// codeNames says that the code which the checks open, as it was, names a file, or names another of its kind that does, as one template includes the next.
func (g *given) codeNames(rel string, depth int) bool {
	t, name := g.texts(), path.Base(rel)
	// Much code has a word such as "data" somewhere. That counts for little against a test that spells the name out.
	isSpeltOut := !anyMatches(resourceFolders, path.Dir(rel)) && slices.ContainsFunc(slices.Collect(maps.Values(t.tests)), func(test []byte) bool { return hasWord(test, name) })
	for source, text := range t.code {
		if !slices.ContainsFunc(g.opened, func(o Opened) bool { return !o.Known || o.has(source) }) {
			continue
		}
		isNear := path.Dir(source) != "." && strings.HasPrefix(rel, path.Dir(source)+"/")
		if hasWord(text, name) || globsBeside(source, text, rel) || (isNear || !isSpeltOut) && names(text, rel) {
			return true
		}
	}
	for other := range g.now.files {
		if depth == 0 || other == rel || path.Ext(other) != path.Ext(rel) || roleOf(other) != "" {
			continue
		}
		if hasWord(g.original(other), name) && g.codeNames(other, depth-1) {
			return true
		}
	}
	return false
}

// libraryNames says that code which no check starts itself spells a file's name out. That leaves no doubt whose it is.
func (g *given) libraryNames(rel string) bool {
	for other, content := range g.texts().code {
		if !g.uses.scripts[other] && hasWord(content, path.Base(rel)) {
			return true
		}
	}
	return false
}
