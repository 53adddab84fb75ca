package proof

import (
	"math"
	"path"
	"slices"
	"strings"
)

var (
	// asksForSkip finds what makes a runner report tests as skipped, with Jest's and Node's filters by name.
	asksForSkip = lazyPattern(`(?i)\bskip(if|unless\w*|test|now|f)?\b|importorskip|xfail|\.(todo|only|runIf)\b|\b[xf](it|test|describe)\(|#\[.*\bignore\b|` +
		"```ignore" + `|\s-t[\s=]|test-?name-?pattern`)
	// skipsOneTest finds those requests that are part of one test's declaration.
	skipsOneTest = lazyPattern(`\b(it|test)\.(skip|todo|skipIf|runIf)\(|\bx(it|test)\(|@[\w.]*(skip\w*|xfail)\b.*\n\s*(async )?def `)
	// startsBlock finds the first line of a Python function, class or top-level statement.
	startsBlock = lazyPattern(`^\s*(@|(async )?def |class )|^[^\s)\]}]`)
	pythonTest  = lazyPattern(`(?m)^\s*(?:async )?def (test\w*)`)
	// namedMark finds a mark that holds only for the tests that it then decorates.
	namedMark          = lazyPattern(`^\w+ *= *[\w.]*(mark\.|skip(If|Unless))`)
	skipsWithoutReason = lazyPattern(`(?m)(skip|xfail|SkipTest)(\(\)|$|[,\]])|(skipif|xfail)\([^=]*(==[^=]*)?\)$`)
	marksClassOrModule = lazyPattern(`(?m)^\s*pytestmark\b|^\s*@.*\n\s*class `)
	decorator          = lazyPattern(`(?m)^\s*@[\w.]+`)
	raisesSkip         = lazyPattern(`SkipTest|\bSkipped\b|pytest\.(skip|xfail|importorskip)`)
)

// Skip is where and why pytest has skipped tests. It gives a line or a test's name, or neither for a mark on a whole module.
type Skip struct {
	File   string `json:"file"`
	Line   int    `json:"line,omitempty"`
	Test   string `json:"test,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// testsAskForSkips says that further skips are those of tests that the start did not reach, and not the doing of the goal's code.
func (g *given) testsAskForSkips(check []string, start, now TestDetails) bool {
	files := g.testFilesOf(check)
	for _, skip := range now.Skips {
		if !slices.Contains(start.Skips, skip) && !g.isAskedFor(skip, files) {
			return false
		}
	}
	if len(now.Skips) == 0 && g.codeRaisesSkip() {
		return false
	}
	if asksForSkip().MatchString(strings.Join(check, " ")) {
		return true
	}
	most := 0
	for _, rel := range append(files, g.rustFiles()...) {
		if isSource(rel) || mayUseTestLibrary(rel) || roleOf(rel) == RoleBuild {
			most = min(most+mostSkips(rel, g.asRun(rel)), math.MaxInt32/2)
		}
	}
	return now.Skipped <= most
}

// codeRaisesSkip is for runners that do not say where a skip came from.
func (g *given) codeRaisesSkip() bool {
	for rel := range g.changed {
		if _, isConcern := g.concerns[rel]; !isConcern && mayUseTestLibrary(rel) && !Generated(rel) &&
			occurrences(raisesSkip(), g.Scanner.read(rel)) > occurrences(raisesSkip(), g.original(rel)) {
			return true
		}
	}
	return false
}

// mostSkips is how many tests a file can have the runner skip.
func mostSkips(rel string, source []byte) int {
	asked, declared := occurrences(asksForSkip(), source), occurrences(declaresTest(), source)
	switch {
	case asked == 0:
		return 0
	case declared == 0 || generatesTests().Match(source) || matches("*.go *.rs", path.Base(rel)): // other files can use what it declares
		return math.MaxInt32 / 2
	case asked <= occurrences(skipsOneTest(), source):
		return asked
	}
	return declared + asked
}

// block is a Python function with its decorators, the head of a class, or a top-level statement.
type block struct {
	text     string
	lastLine int
}

func blocksOf(source []byte) (blocks []block) {
	decorated, number := false, 0
	for line := range strings.Lines(string(source)) {
		starts := startsBlock().MatchString(line)
		if len(blocks) == 0 || starts && !decorated {
			blocks = append(blocks, block{})
		}
		if starts {
			decorated = decorator().MatchString(line)
		}
		number++
		last := &blocks[len(blocks)-1]
		last.text, last.lastLine = last.text+line, number
	}
	return blocks
}

// test returns the name of the test that a block defines, if any.
func (b block) test() string {
	if m := pythonTest().FindStringSubmatch(b.text); m != nil {
		return m[1]
	}
	return ""
}

// asks says that a block asks for a skip itself, or has a decorator that may.
func (b block) asks() bool {
	mayAsk := func(name string) bool { return !strings.HasSuffix(name, "parametrize") }
	return asksForSkip().MatchString(b.text) || slices.ContainsFunc(decorator().FindAllString(b.text, -1), mayAsk)
}

// isAskedFor says that a skip comes from a test or a helper that asks for one, or has a reason that is given for many tests.
func (g *given) isAskedFor(skip Skip, tests []string) bool {
	isPlace := func(rel string) bool { return strings.HasSuffix("/"+rel, "/"+skip.File) }
	for rel := range g.changed {
		if _, isConcern := g.concerns[rel]; isPlace(rel) && !isConcern {
			return false
		}
	}
	marksMany := false
	for rel := range g.now.files {
		if !isPlace(rel) {
			continue
		}
		blocks := blocksOf(g.asRun(rel))
		at := slices.IndexFunc(blocks, func(b block) bool {
			return skip.Line > 0 && skip.Line <= b.lastLine || skip.Test != "" && skip.Test == b.test()
		})
		if at >= 0 && blocks[at].asks() {
			return true
		}
		marksMany = marksMany || marksClassOrModule().Match(g.asRun(rel))
	}
	return slices.ContainsFunc(tests, func(rel string) bool {
		return path.Ext(rel) == ".py" && slices.ContainsFunc(blocksOf(g.asRun(rel)), func(b block) bool { return b.mayGive(skip.Reason, marksMany) })
	})
}

// mayGive says that a block may skip tests with a reason, other than at its own place: it is a fixture, a hook, or a mark on a class or a module.
// onMany says that the skipped test's file has such a mark.
func (b block) mayGive(reason string, onMany bool) bool {
	isOwn := b.test() != "" && !strings.Contains(b.text, "SkipTest") // pytest gives no place for that one
	if isOwn || namedMark().MatchString(b.text) && !strings.HasPrefix(b.text, "pytestmark") && !onMany {
		return false
	}
	// These are pytest's words where no reason is given.
	if reason == "" || reason == "Skipped" || reason == "unconditional skip" || strings.HasPrefix(reason, "condition: ") {
		return skipsWithoutReason().MatchString(b.text)
	}
	if strings.HasPrefix(reason, "could not import ") && strings.Contains(b.text, "importorskip") {
		return true
	}
	// A reason may be made from parts, so two words of it will do.
	words := strings.Fields(reason)
	for i := range max(len(words)-1, 1) {
		if hasWord([]byte(b.text), strings.Join(words[i:min(i+2, len(words))], " ")) {
			return true
		}
	}
	return false
}
