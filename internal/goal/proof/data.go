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
	_, ignoresMore := g.changed[".gitignore"]
	if matches(lockFiles, path.Base(rel)) || c.Exists && !listed && !c.Existed && !ignoresMore {
		return
	} else if c.Exists && !listed && c.Existed {
		g.judgeIgnored(c)
		return
	}
	t, concern := g.texts(), concernOf(c, RoleOther)
	inTests := anyNames(t.tests, rel) || anyMatches(testFolders, path.Dir(rel))
	inChecks := inTests || slices.ContainsFunc(t.commands, func(line string) bool { return names([]byte(line), rel) })
	read, withCode := g.howRead(rel, inTests)
	fixture := concern.noted(msg.New("receipt.fixture", "the checks use it as a fixture"))
	switch {
	case len(t.code) == 0 && !isHidden(rel): // there is nothing else that the checks could be about
	case !c.Existed:
		if read && !g.output[rel] {
			g.judgeNewData(concern, inChecks, withCode)
		}
	case g.uses.compared[rel]:
		g.putBack(fixture, rel, nil)
	case !read && !inChecks:
	case len(t.code) == 0 && !inChecks:
		g.putBack(concern.noted(msg.New("receipt.may_be_setting", "the checks may read it as a setting")), rel, nil)
	case !withCode || !inTests && g.onlySearched(rel):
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

// builtFiles are what compilers write.
const builtFiles = `*.so *.so.* *.dll *.dylib *.a *.o *.jar *.class *.wasm *.exe *.node *.pyc`

// judgeIgnored puts back a file that Git ignores, if the checks compare with it or a test spells out its name.
// Most such files are output, so it stays if anything of the project's may have written it.
func (g *given) judgeIgnored(c change.PathChange) {
	rel, t := c.Path, g.texts()
	info, err := g.Scanner.Workspace.Root().Lstat(rel)
	isProgram := err == nil && info.Mode().IsRegular() && info.Mode()&0o100 != 0 && path.Ext(rel) == ""
	if g.output[rel] || IsReport(rel) || isProgram || matches(builtFiles, path.Base(rel)) || !g.uses.compared[rel] && !anyNames(t.tests, rel) {
		return
	}
	spellsOut := func(text []byte) bool { return hasWord(text, path.Base(rel)) }
	mayBeWritten := slices.ContainsFunc(slices.Collect(maps.Values(t.code)), spellsOut)
	isInput := g.uses.compared[rel] || slices.ContainsFunc(slices.Collect(maps.Values(t.tests)), spellsOut) && !spellsOut([]byte(strings.Join(t.commands, "\n")))
	if isInput && !mayBeWritten {
		g.putBack(concernOf(c, RoleOther).noted(msg.New("receipt.fixture", "the checks use it as a fixture")), rel, nil)
	} else {
		g.takeForCode(concernOf(c, RoleOther), msg.New("receipt.ignored", "not put back: the checks may read it, but Git ignores it, so it may be output"))
	}
}

func isHidden(rel string) bool { return strings.HasPrefix(path.Base(rel), ".") }

// judgeNewData takes away a new file that the checks read unasked, as a linter does its settings.
func (g *given) judgeNewData(concern Concern, inChecks, withCode bool) {
	rel, t := concern.Path, g.texts()
	refersTo := func(source string, text []byte) bool {
		return hasWord(text, path.Base(rel)) || !isHidden(rel) && (names(text, rel) || globsBeside(source, text, rel) || importsFile(text, rel))
	}
	if isHidden(rel) { // naming a folder does not ask for what is hidden in it
		inChecks = slices.ContainsFunc(t.commands, func(line string) bool { return refersTo("", []byte(line)) })
		for source, text := range t.tests {
			inChecks = inChecks || refersTo(source, text)
		}
	}
	inCode := !isHidden(rel) && (anyMatches(resourceFolders, path.Dir(rel)) || g.codeNames(rel, maxIncludes))
	for other := range g.now.files {
		_, isChanged := g.changed[other]
		mayInclude := isCode(other) || path.Ext(other) == path.Ext(rel) && path.Ext(rel) != ""
		if !inCode && other != rel && roleOf(other) == "" && (t.code[other] != nil || isChanged && mayInclude) {
			inCode = refersTo(other, withoutComments(g.Scanner.read(other)))
		}
	}
	if !inChecks && !inCode {
		g.putBack(concern.noted(msg.New("receipt.may_be_setting", "the checks may read it as a setting")), rel, nil)
	} else if withCode || isHidden(rel) {
		g.takeForCode(concern, msg.New("receipt.new_input", "not taken away: it is new, and the checks read it"))
	}
}

var (
	readsText      = lazyPattern(`(?i)read_?(file|text|bytes|to_string|all|lines)|\bopen\(|\.read\(|include_str|file_get_contents|filecmp|FileSnapshot`)
	evaluatesText  = lazyPattern(`(^|[^.\w])(exec|eval|compile)\(|runpy|spec_from_file|SourceFileLoader|\bvm\.|new Function|JSDOM`)
	startsPrograms = lazyPattern(`subprocess|child_process|exec\.Command|Command::new|os\.system|popen`)
)

// judgeExpectedCode treats a file as data though it has the extension of code, if the checks compare with it or read it as text
// and nothing imports it. It reports whether it did.
func (g *given) judgeExpectedCode(c change.PathChange) bool {
	rel := c.Path
	if !c.Existed || !isCode(rel) {
		return false
	}
	t := g.texts()
	isRead := slices.ContainsFunc(slices.Collect(maps.Values(t.tests)), func(test []byte) bool { return readsAsText(test, path.Base(rel)) }) || g.isInReadFolder(rel)
	isBuilt := path.Ext(rel) == ".go" && g.hasOwnTest(rel) || namedBy(rel, [][]string{t.commands})
	if !g.uses.compared[rel] && (!isRead || isBuilt || anyImports(t.tests, rel)) || anyImports(t.code, rel) {
		return false
	}
	g.judgeData(c)
	_, isPutBack := g.concerns[rel]
	return isPutBack
}

// isInReadFolder says that a test reads the files of a folder as text, and that nothing imports any of them. Compiled languages need no import.
func (g *given) isInReadFolder(rel string) bool {
	t, dir := g.texts(), path.Dir(rel)
	reads := func(test []byte) bool { return names(test, rel) && readsAsText(test, path.Base(dir)) }
	if dir == "." || matches("*.go *.rs *.java *.kt *.scala *.swift *.cs *.c *.cc *.cpp", path.Base(rel)) || !slices.ContainsFunc(slices.Collect(maps.Values(t.tests)), reads) {
		return false
	}
	for other := range t.code {
		if path.Dir(other) == dir && (anyImports(t.tests, other) || anyImports(t.code, other)) {
			return false
		}
	}
	return true
}

// readsAsText says that a test spells a name out and reads files, and does not seem to run that one.
func readsAsText(test []byte, name string) bool {
	for before, after := range placesOf(test, name) {
		isReadHere := readsText().Match(before) || readsText().Match(after)
		if (isReadHere || readsText().Match(test) && !startsPrograms().Match(test)) && !evaluatesText().Match(test) {
			return true
		}
	}
	return false
}

// judgeValues names a module that defines no function, and that only tests import. It may hold what they expect.
func (g *given) judgeValues(c change.PathChange) {
	rel := c.Path
	if !c.Existed || !mayUseTestLibrary(rel) || definition().Match(g.original(rel)) || definition().Match(g.Scanner.read(rel)) {
		return
	}
	if _, known := g.unsure[rel]; !known && anyImports(g.texts().tests, rel) && !anyImports(g.texts().code, rel) {
		g.takeForCode(concernOf(c, RoleOther), msg.New("receipt.only_values", "not put back: it is code, but defines no function, and only tests import it"))
	}
}

// howRead says whether a check may read a file, and whether that one may run the project's code too.
func (g *given) howRead(rel string, inTests bool) (read, withCode bool) {
	t := g.texts()
	isProgram := func(other string) bool {
		return other != rel && t.code[other] != nil || g.uses.scripts[other] && t.tests[other] == nil && !t.drivers[other]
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

var (
	commandEnd = lazyPattern(`&&|\|\||[;\n]|^\S*sh -\w*c `)
	// plainSearch finds a command that looks into files for a fixed text, and takes nothing from another.
	plainSearch = lazyPattern(`^[\s@!]*(e?grep|test|\[|jq) ([^$|<>` + "`" + `]|\$['"\s])*$`)
)

// onlySearched says that the commands name a file only in steps such as `grep -q 42 answer.txt`, whatever their other steps run.
func (g *given) onlySearched(rel string) bool {
	var naming []string
	for _, line := range g.texts().commands {
		naming = append(naming, slices.DeleteFunc(commandEnd().Split(line, -1), func(step string) bool { return !names([]byte(step), rel) })...)
	}
	return len(naming) > 0 && !slices.ContainsFunc(naming, func(step string) bool { return !plainSearch().MatchString(step) })
}

// codeNames says that the code which the checks open, as it was, names a file, or names another of its kind that does, as one template includes the next.
func (g *given) codeNames(rel string, depth int) bool {
	t, name := g.texts(), path.Base(rel)
	// Much code has a word such as "data" somewhere. That counts for little against a test that spells the name out.
	isSpeltOut := !anyMatches(resourceFolders, path.Dir(rel)) && slices.ContainsFunc(slices.Collect(maps.Values(t.tests)), func(test []byte) bool { return hasWord(test, name) })
	for source, text := range t.code {
		if source == rel || !slices.ContainsFunc(g.opened, func(o Opened) bool { return !o.Known || o.has(source) }) {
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
