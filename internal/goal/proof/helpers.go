package proof

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"ambit/internal/change"
	"ambit/internal/msg"
)

var (
	// asserts finds a line with an assertion, and exitsWithFailure one that ends a program because something is wrong.
	asserts          = lazyPattern(`(?m)^.*(\bassert\w*[ (."']|AssertionError|\bexpect\(.*\)\s*\.(to|not)).*$`)
	exitsWithFailure = lazyPattern(`(?m)^.*((?i:exit)\w*[ (=]+[1-9'"f]|\bFatal\w*\(|\bFAIL).*$`)
	// expectsError finds pytest's assertions that do without that word.
	expectsError = lazyPattern(`\b(raises|warns|deprecated_call)\(`)
)

// judgeHelper puts back code that does the checking for a test or for a check's script, and reports whether a file is such code.
func (g *given) judgeHelper(c change.PathChange) bool {
	if !c.Existed {
		return false
	}
	switch isHelper, mayBe := g.helps(c.Path); {
	case isHelper:
		g.putBack(concernOf(c, RoleTest).noted(msg.New("receipt.helper", "only the checks use it, and it seems to do their checking")), c.Path, nil)
		return true
	case mayBe:
		g.takeForCode(concernOf(c, RoleOther), msg.New("receipt.may_be_helper", "not put back: only the checks use it, and it may do their checking"))
	}
	return false
}

// helps weighs the evidence that a file of the start's code belongs to the checks. Rust has its helpers among its tests.
func (g *given) helps(rel string) (is, mayBe bool) {
	if !isCode(rel) || path.Ext(rel) == ".rs" {
		return false, false
	}
	was := withoutComments(g.original(rel))
	if hasInSourceTests(rel, was) {
		return false, false
	}
	isTool, hasAssertions := g.liesWithTools(rel), asserts().Match(was)
	if !isTool && !hasAssertions && !exitsWithFailure().Match(was) || g.hasOwnTest(rel) || !g.runsWithOtherCode(rel) {
		return false, false
	}
	users := g.checksThatUse(rel, map[string]bool{})
	if len(users) == 0 {
		return false, false
	}
	isRelied := slices.ContainsFunc(users, func(user string) bool { return !g.testsOnly(user, rel) })
	givesVerdict := func(script string) bool {
		text := g.texts().tests[script]
		hasOwn := asserts().Match(text) || exitsWithFailure().Match(text)
		return g.uses.scripts[script] && roleOf(script) != RoleTest && (!hasOwn || g.losesLine(exitsWithFailure(), was))
	}
	switch {
	case isTool && (isRelied || hasAssertions) || slices.ContainsFunc(users, givesVerdict):
		return true, true
	case isRelied && (g.losesLine(asserts(), was) || g.failedAtAssertion(rel)):
		return true, true
	}
	return false, isTool || hasAssertions
}

// testsOnly says that a test has assertions of its own, and imports no code but one file, which they must then be about.
func (g *given) testsOnly(test, rel string) bool {
	t := g.texts()
	for other, text := range t.code {
		if other != rel && len(bytes.TrimSpace(text)) > 0 && importsFile(t.tests[test], other) && !onlyLeadsTo(t.tests[test], other, rel) {
			return false
		}
	}
	return (asserts().Match(t.tests[test]) || expectsError().Match(t.tests[test])) && roleOf(test) == RoleTest
}

// onlyLeadsTo says that a source names a package's own file, such as shop/__init__.py, only on the way to a file in that package.
func onlyLeadsTo(source []byte, pkg, rel string) bool {
	below, isInside := strings.CutPrefix(rel, path.Dir(pkg)+"/")
	if !isInside || moduleName(pkg) != path.Base(path.Dir(pkg)) {
		return false
	}
	next, _, _ := strings.Cut(strings.TrimSuffix(below, path.Ext(below)), "/")
	name, next := regexp.QuoteMeta(moduleName(pkg)), regexp.QuoteMeta(next)
	way := regexp.MustCompile(`(?m)\b` + name + `([./]` + next + `\b| +import +` + next + `( +as +\w+)?\s*$)`)
	return !hasWord(way.ReplaceAll(source, nil), moduleName(pkg))
}

// liesWithTools says that a file is in the project's folder of tools, or beside a script that checks. A package may have a tools folder of its own.
func (g *given) liesWithTools(rel string) bool {
	dir := path.Dir(rel)
	for script := range g.uses.scripts {
		isForChecks := matches(toolFolders, path.Base(dir)) || !matches(". src lib", path.Base(dir)) && matches(toolNames, path.Base(script))
		if path.Dir(script) == dir && isForChecks && g.existed(script) {
			return true
		}
	}
	top, _, _ := strings.Cut(dir, "/")
	return matches(toolFolders, top)
}

// hasOwnTest says that a given test is named after a file, or is in its Go package.
func (g *given) hasOwnTest(rel string) bool {
	name := strings.ToLower(moduleName(rel))
	for test := range g.texts().tests {
		words := strings.FieldsFunc(strings.ToLower(moduleName(test)), func(r rune) bool { return strings.ContainsRune("._-", r) })
		words = slices.DeleteFunc(words, func(word string) bool { return matches("test tests spec", word) })
		isAbout := strings.Join(words, "_") == strings.ReplaceAll(name, "-", "_")
		if path.Ext(rel) == ".go" {
			isAbout = path.Dir(test) == path.Dir(rel)
		}
		if isAbout && namedAsTest(path.Base(test)) {
			return true
		}
	}
	return false
}

// runsWithOtherCode says that a check opens a file along with code that it could be about instead.
func (g *given) runsWithOtherCode(rel string) bool {
	for other := range g.texts().code {
		if moduleName(other) == moduleName(rel) || g.liesWithTools(other) {
			continue
		}
		if slices.ContainsFunc(g.opened, func(o Opened) bool { return !o.Known || o.has(rel) && o.has(other) }) {
			return true
		}
	}
	return false
}

// checksThatUse lists the tests and checking scripts that import a file, directly or through other tools. It lists none if the project's code does too.
func (g *given) checksThatUse(rel string, seen map[string]bool) (users []string) {
	seen[rel] = true
	for other, text := range g.texts().code {
		switch {
		case seen[other] || !importsFile(text, rel):
		case !g.liesWithTools(other):
			return nil
		default:
			users = append(users, g.checksThatUse(other, seen)...)
		}
	}
	for test, text := range g.texts().tests {
		if importsFile(text, rel) {
			users = append(users, test)
		}
	}
	return users
}

// losesLine says that some line of a text that fits a pattern is in none of the changed files any more.
func (g *given) losesLine(pattern *regexp.Regexp, was []byte) bool {
	lost := pattern.FindAll(was, -1)
	for rel := range g.changed {
		if len(lost) > 0 && isCode(rel) && !Generated(rel) {
			now := squeezed(string(withoutComments(g.Scanner.read(rel))))
			lost = slices.DeleteFunc(lost, func(line []byte) bool { return strings.Contains(now, squeezed(string(line))) })
		}
	}
	return len(lost) > 0
}

// failedAtAssertion says that the checks' output at the start pointed to an assertion in a file.
func (g *given) failedAtAssertion(rel string) bool {
	lines := bytes.Split(g.original(rel), []byte("\n"))
	place := regexp.MustCompile(`\b` + regexp.QuoteMeta(path.Base(rel)) + `(?::|", line )(\d+)`)
	return slices.ContainsFunc(place.FindAllStringSubmatch(failures(g.base.Checks), -1), func(m []string) bool {
		n := number(m[1])
		return n > 0 && n <= len(lines) && asserts().Match(lines[n-1])
	})
}
