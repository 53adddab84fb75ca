package proof

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"ambit/internal/msg"
	"ambit/internal/proc"
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	// declaresTest finds a test of any runner, or an example in documentation.
	declaresTest = lazyPattern(`(?m)^\s*(func (Test|Example|Fuzz)|(async )?def test|(it|test)(\.\w+)*\(|>>> )|#\[(\w+::)*(test|rstest)\b|^\s*//[/!] *` + "```")
	// generatesTests finds what makes many tests of one declaration.
	generatesTests = lazyPattern(`parametrize|parameterized|params=|\.each\b|\.forEach\(|#\[(case|test_case)\b|macro_rules!|\bfor\b.*\{\s*(it|test|describe)\b`)
	goTest         = lazyPattern(`^Test($|\P{Ll})`)
	goModule       = lazyPattern(`(?m)^module\s+"?([^\s"]+)`)
	testRunner     = lazyPattern(`\b(pytest|unittest|jest|vitest|node --test)\b`)
	goFilter       = lazyPattern(`-(test\.)?(run|skip)\b`)
)

func occurrences(pattern *regexp.Regexp, text []byte) int {
	return len(pattern.FindAllIndex(text, -1))
}

// fewerTests says how results fall short of running and passing the tests of the start, if they do.
func (g *given) fewerTests(results []CheckResult) *msg.Message {
	for i, result := range results[:min(len(results), len(g.base.Checks))] {
		was, is := g.base.Checks[i].Tests.orNone(), result.Tests.orNone()
		check := g.Scanner.Checks[i]
		line := proc.Join(check)
		switch {
		case is.Unfinished > was.Unfinished:
			return msg.New("receipt.tests_unfinished", "In `{command}`, a test program exited before the end of its tests.", line)
		case is.Failed > 0 && result.Exit == 0 && g.base.Checks[i].Exit != 0:
			return msg.New("receipt.failures_hidden", "`{command}` exited with 0, but reported that tests failed.", line)
		case g.countsMayFall:
			continue
		case is.Ran < was.Ran && is.Ran < was.Ran-g.testsGivenUp(check):
			return msg.New("receipt.fewer_tests", "`{command}` ran fewer tests than at the start: {now} instead of {before}.", line, is.Ran, was.Ran)
		case g.base.Checks[i].Exit != 0 && g.ranNoTest(check, result):
			return noTestRan(check)
		case i >= len(g.base.Details):
			continue
		}
		start := g.base.Details[i]
		if doubt := g.stillUntested(check, was, start, result); doubt != nil {
			return doubt
		}
		if result.details.Skipped > start.Skipped && !g.testsAskForSkips(check, start, result.details) {
			return msg.New("receipt.more_skips", "`{command}` skipped more tests than at the start: {now} instead of {before}.", line, result.details.Skipped, start.Skipped)
		}
		if missing := g.notPassed(check, start, result.details); len(missing) > 0 {
			return notRun(check, missing)
		}
	}
	return nil
}

func noTestRan(check []string) *msg.Message {
	return msg.New("receipt.no_test_ran", "`{command}` failed at the start, and passes now without running any of the tests.", proc.Join(check))
}

func notRun(check, tests []string) *msg.Message {
	return msg.New("receipt.tests_not_passed", "In `{command}`, these tests did not pass at the start and have not run now: {names}.", proc.Join(check), tests[:min(len(tests), maxListed)])
}

// ranNoTest says that a test runner has passed without a test, or without a word, though the given files declare tests.
func (g *given) ranNoTest(check []string, result CheckResult) bool {
	isSilent := !result.details.printed && !matches(shells, programName(check[0])) && testRunner().MatchString(strings.Join(check, " "))
	if result.Exit != 0 || result.Tests.orNone().Ran+result.details.Skipped > 0 || result.Tests == nil && !isSilent {
		return false
	}
	return slices.ContainsFunc(append(g.testFilesOf(check), g.rustFiles()...), func(rel string) bool { return isCode(rel) && declaresTest().Match(g.asRun(rel)) })
}

// asRun returns what a file holds when the checks run as given.
func (g *given) asRun(rel string) []byte {
	switch content, substituted := g.substitutes[rel]; {
	case !substituted:
		return g.Scanner.read(rel)
	case content == nil:
		return g.original(rel)
	default:
		return content
	}
}

// testFilesOf lists the files of tests and their helpers, less the tests that a check leaves out by naming others.
func (g *given) testFilesOf(check []string) []string {
	all := slices.Collect(maps.Keys(g.base.Sums))
	for rel, concern := range g.concerns {
		if g.base.Sums[rel] == "" && concern.Role == RoleTest {
			all = append(all, rel)
		}
	}
	holdsTests := func(rel string) bool { return matches("test_*.py *_test.py *.test.* *.spec.*", path.Base(rel)) }
	isNamed := func(rel string) bool {
		module := strings.ReplaceAll(strings.TrimSuffix(rel, ".py"), "/", ".")
		return holdsTests(rel) && (namedBy(rel, [][]string{check}) || namedBy(module, [][]string{check}))
	}
	namesSome := slices.ContainsFunc(all, isNamed)
	return slices.DeleteFunc(all, func(rel string) bool {
		return namesSome && holdsTests(rel) && !isNamed(rel) && !namedBy(path.Dir(rel), [][]string{check})
	})
}

// testsGivenUp counts the tests of a check that the files which the goal may change have lost.
func (g *given) testsGivenUp(check []string) (lost int) {
	for _, rel := range g.testFilesOf(check) {
		if concern := g.concerns[rel]; concern.Allowed && concern.Role == RoleTest {
			lost += testsLost(rel, g.original(rel), g.Scanner.read(rel))
		}
	}
	return lost
}

// testsLost takes each line that is gone for a test where tests are made from data.
func testsLost(rel string, was, now []byte) int {
	lines := bytes.Count(was, []byte("\n")) - bytes.Count(now, []byte("\n"))
	declared := occurrences(declaresTest(), was)
	if declared == 0 && !isSource(rel) {
		return max(lines, min(len(was), 1)-len(now), 0)
	}
	lost := declared - occurrences(declaresTest(), now)
	if generatesTests().Match(was) {
		lost = max(lost, lines)
	}
	return max(lost, 0) + max(occurrences(asksForSkip(), now)-occurrences(asksForSkip(), was), 0)
}

// notPassed lists the tests that failed or were not built at the start, and that a runner which names its tests has left out now.
func (g *given) notPassed(check []string, start, now TestDetails) []string {
	if len(now.ran) == 0 {
		return nil
	}
	missing := slices.DeleteFunc(slices.Clone(start.Failed), func(name string) bool { return now.ran[name] || g.gaveUp(name) })
	unbuilt := g.goTestsOf(start.Unbuilt, check)
	if now.namesAll() {
		for _, names := range g.rustTestsAt(start.Uncompiled) {
			unbuilt = append(unbuilt, names...)
		}
	}
	for _, name := range unbuilt {
		if _, reported := now.ran[name]; !reported {
			missing = append(missing, name)
		}
	}
	slices.Sort(missing)
	return slices.Compact(missing)
}

// gaveUp says that a test was in a file that the goal may change, and is gone from it or may be skipped by it.
func (g *given) gaveUp(name string) bool {
	word := regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + `\b`)
	for rel, concern := range g.concerns {
		if !concern.Allowed || concern.Role != RoleTest {
			continue
		}
		if was, now := g.original(rel), g.Scanner.read(rel); word.Match(was) && (!word.Match(now) || asksForSkip().Match(now)) {
			return true
		}
	}
	return false
}

// goTestsOf lists the tests that some packages declare and a check selects. It leaves out files with build constraints.
func (g *given) goTestsOf(packages, check []string) (names []string) {
	if len(packages) == 0 {
		return nil
	}
	selects := g.goSelection(check)
	for rel := range g.base.Sums {
		if !strings.HasSuffix(rel, "_test.go") || !slices.Contains(packages, g.goPackage(path.Dir(rel))) {
			continue
		}
		if source := g.asRun(rel); isBuiltHere(path.Base(rel), source) && !bytes.Contains(source, []byte("//go:build")) {
			names = append(names, slices.DeleteFunc(declaredGoTests(source), func(name string) bool { return !selects(name) })...)
		}
	}
	return names
}

// declaredGoTests parses the source, since a comment or a string may hold what looks like a test.
func declaredGoTests(source []byte) (names []string) {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	for _, each := range file.Decls {
		if f, is := each.(*ast.FuncDecl); is && f.Recv == nil && f.Name.Name != "TestMain" && goTest().MatchString(f.Name.Name) {
			names = append(names, f.Name.Name)
		}
	}
	return names
}

// goPackage returns the import path of a folder.
func (g *given) goPackage(dir string) string {
	if m := goModule().FindSubmatch(g.original(path.Join(dir, "go.mod"))); m != nil {
		return string(m[1])
	} else if dir == "." {
		return ""
	}
	return g.goPackage(path.Dir(dir)) + "/" + path.Base(dir)
}

// goSelection follows -run and -skip. If a script or a recipe may hold those, it selects nothing.
func (g *given) goSelection(check []string) func(name string) bool {
	if programName(check[0]) != "go" {
		filters := goFilter().MatchString(strings.Join(check, " "))
		for _, rel := range slices.Concat(slices.Collect(maps.Keys(g.base.Sums)), g.base.Scripts, g.base.Loaded) {
			filters = filters || path.Ext(rel) != ".go" && (roleOf(rel) != RoleTest || g.uses.scripts[rel]) && goFilter().Match(g.asRun(rel))
		}
		return func(string) bool { return !filters }
	}
	flags := map[string]string{}
	for i, word := range check {
		name, value, joined := strings.Cut(word, "=")
		if !joined && i+1 < len(check) {
			value = check[i+1]
		}
		if strings.HasPrefix(name, "-") {
			flags[strings.TrimPrefix(strings.TrimLeft(name, "-"), "test.")] = value
		}
	}
	run, _, _ := strings.Cut(flags["run"], "/")
	return func(name string) bool {
		isRun, _ := regexp.MatchString(run, name) // a pattern that is cut in a group selects nothing
		isSkipped, _ := regexp.MatchString(flags["skip"], name)
		return isRun && (flags["skip"] == "" || !isSkipped)
	}
}
