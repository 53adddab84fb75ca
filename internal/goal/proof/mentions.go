package proof

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/proc"
)

var (
	assertion  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)assert|expect|should`) })
	definition = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(def|func|function|fn|class)\s|=>`) })
)

// texts are the project's code as it was at the start. They tell what a file is where its name does not.
type texts struct {
	// commands are the checks, and the lines of recipes.
	commands []string
	// tests and code are the contents of the tests, and of the code being checked.
	tests, code [][]byte
}

func (g *given) readTexts() (t texts) {
	for _, check := range g.Scanner.Checks {
		t.commands = append(t.commands, proc.Join(check))
	}
	paths := slices.AppendSeq(slices.Collect(maps.Keys(g.now.files)), maps.Keys(g.changed))
	slices.Sort(paths)
	for _, rel := range slices.Compact(paths) {
		if c, isChanged := g.changed[rel]; isChanged && !c.Existed || Generated(rel) {
			continue
		}
		switch role := roleOf(rel); {
		case role == RoleBuild || role == "" && g.uses.scripts[rel] && isShellScript(rel, g.original(rel)):
			t.commands = slices.AppendSeq(t.commands, strings.Lines(string(g.original(rel))))
		case !isCode(rel):
		case role == RoleTest || role == RoleSettings || g.uses.scripts[rel] && namedAsTool(rel):
			t.tests = append(t.tests, g.original(rel))
		default:
			t.code = append(t.code, g.original(rel))
		}
	}
	return t
}

// mention says that one of some texts holds a file's name, or names its folder as one to look through.
func mention(contents [][]byte, rel string) bool {
	words := []string{path.Base(rel)}
	if dir := path.Base(path.Dir(rel)); dir != "." {
		words = append(words, dir+"/*", dir+`/"`, dir+"/'", `"`+dir+`"`, "'"+dir+"'")
	}
	return slices.ContainsFunc(contents, func(content []byte) bool {
		return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(content, []byte(word)) })
	})
}

// judgeData puts back a file that was there at the start, is no code, and holds what the checks expect.
// If it may as well be what they are about, it is only named.
func (g *given) judgeData(c change.PathChange) {
	rel := c.Path
	if _, listed := g.now.files[rel]; !c.Existed || isCode(rel) || c.Exists && (!listed || g.now.ignored[rel]) {
		return
	}
	t := g.texts()
	if len(t.code) == 0 && !g.uses.compared[rel] { // there is nothing else that the checks could be about
		return
	}
	naming := slices.DeleteFunc(slices.Clone(t.commands), func(line string) bool { return !namedBy(rel, [][]string{{line}}) })
	runsCode := func(line string) bool {
		return slices.ContainsFunc(wordsOf(line), func(word string) bool { return isCode(word) || g.uses.scripts[word] })
	}
	inTests := mention(t.tests, rel) || anyMatches(testFolders, path.Dir(rel))
	isInput := (inTests || slices.ContainsFunc(naming, runsCode)) && matches(dataFiles, path.Base(rel)) && !mention(t.code, rel)
	switch concern := concernOf(c, RoleOther); {
	case isInput || g.uses.compared[rel] && len(t.code)+len(g.uses.scripts) > 0:
		g.putBack(concern.noted(msg.New("receipt.fixture", "the checks use it as a fixture")), rel, nil)
	case inTests || len(naming) > 0:
		g.takeForCode(concern)
	}
}

// takeForCode names on the receipt a file that may decide the checks, but is not put back.
func (g *given) takeForCode(concern Concern) {
	concern.Allowed = g.MayChange.covers(concern.Path)
	g.unsure[concern.Path] = concern.noted(msg.New("receipt.taken_for_code", "taken for what the checks are about, so not put back"))
}

// onlyNamedLikeTest says that a file is the code being checked, though its name or its folder's is one that tests have.
func (g *given) onlyNamedLikeTest(c change.PathChange, was, now []byte) bool {
	rel := c.Path
	if !isCode(rel) || usesTestLibrary(rel, was) || usesTestLibrary(rel, now) || assertion().Match(was) || g.uses.scripts[rel] || g.uses.loaded[rel] {
		return false
	}
	folders := strings.Split(path.Dir(rel), "/")
	if slices.ContainsFunc(folders, func(name string) bool { return matches(testFolders, name) && !matches(ambiguousFolders, name) }) {
		return false
	}
	known := slices.Collect(maps.Keys(g.base.Sums))
	if name := path.Base(rel); namedAsTest(name) {
		hasName := func(other string) bool { return path.Base(other) == name }
		imported := regexp.MustCompile(`\b(from|import|require)\b.*\b` + regexp.QuoteMeta(strings.TrimSuffix(name, path.Ext(name))) + `\b`)
		return !c.Existed && path.Ext(name) != ".go" && !slices.ContainsFunc(known, hasName) && slices.ContainsFunc(g.texts().tests, imported.Match)
	}
	at := slices.IndexFunc(folders, func(name string) bool { return matches(ambiguousFolders, name) })
	prefix := path.Join(folders[:at+1]...) + "/"
	isTestBeside := func(other string) bool {
		return strings.HasPrefix(other, prefix) && (namedAsTest(path.Base(other)) || usesTestLibrary(other, g.original(other)))
	}
	if !c.Existed {
		was = now
	}
	return definition().Match(was) && !slices.ContainsFunc(known, isTestBeside)
}
