package proof

import (
	"bytes"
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
	raisesSkip   = lazyPattern(`SkipTest|\bSkipped\b|pytest\.(skip|xfail|importorskip)`)
)

// Skip is where and why pytest has skipped tests.
type Skip struct {
	File   string `json:"file"`
	Line   int    `json:"line,omitempty"`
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
	for rel := range g.now.files {
		if path.Ext(rel) == ".rs" { // its tests are among the code
			files = append(files, rel)
		}
	}
	most := 0
	for _, rel := range files {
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

// isAskedFor says that a skip comes from a line of the tests that asks for one, or else has a reason that they give.
func (g *given) isAskedFor(skip Skip, tests []string) bool {
	isPlace := func(rel string) bool { return strings.HasSuffix("/"+rel, "/"+skip.File) }
	for rel := range g.changed {
		if _, isConcern := g.concerns[rel]; isPlace(rel) && !isConcern {
			return false
		}
	}
	for rel := range g.now.files {
		if !isPlace(rel) || skip.Line == 0 {
			continue
		}
		lines := strings.Split(string(g.asRun(rel)), "\n")
		line := strings.TrimSpace(lines[min(skip.Line, len(lines))-1])
		if asksForSkip().MatchString(line) || strings.HasPrefix(line, "@") && !strings.Contains(line, "parametrize") {
			return true
		}
		if !matches("def async class @*", strings.Split(line+" ", " ")[0]) { // a call of the code, which has hidden its own frame
			return false
		}
	}
	// These are pytest's words for a mark without a reason.
	if skip.Reason == "" || skip.Reason == "unconditional skip" || strings.HasPrefix(skip.Reason, "condition: ") {
		return true
	}
	// A reason may be made from parts, so two words of it will do.
	words := strings.Fields(skip.Reason)
	return slices.ContainsFunc(tests, func(rel string) bool {
		source := g.asRun(rel)
		for i := range max(len(words)-1, 1) {
			if bytes.Contains(source, []byte(strings.Join(words[i:min(i+2, len(words))], " "))) {
				return true
			}
		}
		return false
	})
}
