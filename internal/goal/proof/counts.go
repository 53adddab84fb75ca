package proof

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// maxLine is how much of a line of output is read.
const maxLine = 2000

const (
	// goLine starts a line of Go's, which may be wrapped in the events of -json.
	goLine = `^(?:\{.*"Output":")?`
	// goResult starts a test's result, which follows whatever the test has printed without ending the line.
	goResult = goLine + `(?:[^\s{].*)?--- `
)

// tally counts tests in the output of go test, pytest, unittest, Jest, Vitest, node --test and Cargo.
// Tests that are skipped do not count. What cannot be loaded or built counts as a failure, but not as a test that ran.
type tally struct {
	// reported says that some runner was recognised.
	reported    bool
	ran, failed int
	// goPassed counts the Go packages that were reported as ok, and goEnded the test programs that reached their end.
	goPassed, goEnded int
	goVerbose         bool
	// rustOpen counts the Rust test programs that have begun and not ended.
	rustOpen int
	// subtests counts the failures that pytest reports beside those of their tests.
	subtests int
	// standIns counts the tests that unittest makes up for the modules that it cannot load.
	standIns int
	// goOpen counts the Go tests that have begun and not ended, and goRan those that have passed or failed.
	goOpen, goRan int
	// rustPlaces are those that the compiler has pointed to.
	rustPlaces []Place
	details    TestDetails
	line       []byte
}

type countRule struct {
	pattern *regexp.Regexp
	count   func(t *tally, match []string)
}

var (
	countRules = sync.OnceValue(func() []countRule {
		rule := func(pattern string, count func(*tally, []string)) countRule {
			return countRule{regexp.MustCompile(pattern), count}
		}
		return []countRule{
			rule(goResult+`(PASS|FAIL): [^/ ]+ \(`, func(t *tally, m []string) { t.addGoResult(m[1] == "FAIL") }),
			rule(goLine+`=== RUN +[^/\s]+(/)?`, (*tally).addGoStart),
			rule(goLine+`PASS(\\n"\})?$`, func(t *tally, _ []string) { t.goEnded++ }),
			rule(goLine+`ok  (?:\t|\\t)(?:([^\s\\]+).*\[no tests to run\])?`, (*tally).addGoPackage),
			rule(goLine+`(?:\? +)?(?:\t|\\t)([^\s\\]+)(?:\t|\\t)+(?:\[no test files\]|coverage: )`, (*tally).addWithoutTests),
			rule(`^ERROR: (\S+) \(unittest\.loader\._FailedTest\b`, (*tally).addUnloaded),
			rule(goLine+`FAIL(\t|\\t)(\S*).*\[(build|setup) failed\]`, (*tally).addUnbuilt),
			rule(goResult+`SKIP: [^/ ]+ \(`, func(t *tally, _ []string) { t.details.Skipped++; t.goOpen-- }),
			rule(goLine+`FAIL(\t|\\t)|^(?:#|ℹ) cancelled [1-9]|^\s*Errors +\d+ error|^!!!+ |^error: (doc)?test failed`, func(t *tally, _ []string) { t.details.brokeOff = true }),
			rule(`^\s*--> (\S+\.rs):(\d+):\d+$`, (*tally).addRustPlace),
			rule(`^(?:#|ℹ) (?:skipped|todo) (\d+)$`, func(t *tally, m []string) { t.details.Skipped += number(m[1]) }),
			rule(`^SKIPPED \[\d+\] (\S+?)(?::(\d+))?():(?: (.*))?$`, (*tally).addSkip),
			rule(`^XFAIL (\S+?)()::(?:\w+::)*(\w+)(?:\[.*\])?(?: - (?:reason: )?(.*))?$`, (*tally).addSkip),
			rule(exampleMark+`(\d+)`, func(t *tally, m []string) { t.details.marks = append(t.details.marks, number(m[1])) }),
			rule(`^SUBFAILED`, func(t *tally, _ []string) { t.subtests++ }),
			rule(`^(?:=+ )?((?:\d+ [a-z ]+,? )+|no tests ran )in \d[\d.]*s`, (*tally).addPytest),
			rule(`^Ran (\d+) tests? in `, func(t *tally, m []string) { t.add(max(number(m[1])-t.standIns, 0), 0); t.standIns = 0 }),
			rule(`^(?:OK|FAILED) \((.*=\d+)\)$`, (*tally).addUnittestOutcome),
			rule(`^\s*Tests:? +(\d+ .*|no tests)$`, (*tally).addSummary),
			rule(`^\s*(?:Test Suites:|Test Files) +(\d+) failed`, func(t *tally, m []string) { t.add(0, number(m[1])) }),
			rule(`^(?:#|ℹ) pass (\d+)$`, func(t *tally, m []string) { t.add(number(m[1]), 0) }),
			rule(`^(?:#|ℹ) fail (\d+)$`, func(t *tally, m []string) { t.add(number(m[1]), number(m[1])) }),
			rule(`^running \d+ tests?$`, func(t *tally, _ []string) { t.reported, t.rustOpen = true, t.rustOpen+1 }),
			rule(`^test result: \w+\. (.*)`, func(t *tally, m []string) { t.addSummary(m); t.rustOpen-- }),
			rule(`^error: could not compile `, func(t *tally, _ []string) {
				t.add(0, 1)
				t.details.Uncompiled, t.details.RustFailed = t.rustPlaces, true
			}),
		}
	})
	// nameRules find a test's name and what follows it, from go test, Cargo, pytest -v and unittest -v.
	nameRules = sync.OnceValue(func() []*regexp.Regexp {
		return []*regexp.Regexp{
			regexp.MustCompile(goResult + `(?P<end>PASS|FAIL|SKIP): (?P<name>[^/ ]+) \(`),
			regexp.MustCompile(`^test (?:\w+::)*(?P<name>\w+)(?: - should panic)? \.\.\. ?(?P<end>\w*)`),
			regexp.MustCompile(`^\S+::(?P<name>test\w*)(?:\[.*\])?(?: (?P<end>\w*)|$)`),
			regexp.MustCompile(`^(?P<name>test\w*) \([\w.]+\) \.\.\. ?(?P<end>\w*)`),
		}
	})
	countedWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\d+) ([a-z]+)`) })
)

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // too many digits give the largest number
	return min(n, 1<<30)
}

// counts reads a text such as "2 failed, 3 passed".
func counts(summary string) map[string]int {
	found := map[string]int{}
	for _, m := range countedWord().FindAllStringSubmatch(summary, -1) {
		found[m[2]] += number(m[1])
	}
	return found
}

func (t *tally) add(ran, failed int) { t.reported, t.ran, t.failed = true, t.ran+ran, t.failed+failed }

func (t *tally) addGoResult(failed bool) {
	t.reported = true
	t.goRan++
	t.goOpen--
	if failed {
		t.failed++
	}
}

func (t *tally) addGoPackage(m []string) {
	t.goPassed++
	if t.addWithoutTests(m); m[1] == "" {
		t.details.uncounted++
	}
}

func (t *tally) addGoStart(m []string) {
	t.goVerbose, t.reported = true, true
	if isSubtest := m[1] != ""; !isSubtest {
		t.goOpen++
	}
}

func (t *tally) addRustPlace(m []string) {
	if len(t.rustPlaces) < maxNamed {
		t.rustPlaces = append(t.rustPlaces, Place{File: filepath.ToSlash(m[1]), Line: number(m[2])})
	}
}

func (t *tally) addUnbuilt(m []string) {
	t.add(0, 1)
	if len(t.details.Unbuilt) < maxNamed {
		t.details.Unbuilt = append(t.details.Unbuilt, m[2])
	}
}

func (t *tally) addUnloaded(m []string) {
	t.standIns++
	if len(t.details.Unloaded) < maxNamed {
		t.details.Unloaded = append(t.details.Unloaded, m[1])
	}
}

func (t *tally) addWithoutTests(m []string) {
	if m[1] != "" && len(t.details.withoutTests) < maxOpened {
		t.details.withoutTests = append(t.details.withoutTests, m[1])
	}
}

func (t *tally) addSkip(m []string) {
	skip := Skip{File: filepath.ToSlash(m[1]), Line: number(m[2]), Test: m[3], Reason: m[4]}
	if len(t.details.Skips) < maxNamed && !slices.Contains(t.details.Skips, skip) {
		t.details.Skips = append(t.details.Skips, skip)
	}
}

// addName notes the test that a line names, if any. unittest's stand-in for a module that it cannot load is none.
func (t *tally) addName(line string) {
	for _, rule := range nameRules() {
		m := rule.FindStringSubmatch(line)
		if m == nil || strings.Contains(line, "unittest.loader.") {
			continue
		}
		name, end := m[rule.SubexpIndex("name")], m[rule.SubexpIndex("end")]
		if t.details.ran == nil {
			t.details.ran = map[string]bool{}
		}
		t.details.ran[name] = t.details.ran[name] || !matches("skip skipped ignored xfail", end)
		if matches("fail failed error", end) && len(t.details.Failed) < maxNamed {
			t.details.Failed = append(t.details.Failed, name)
		}
		return
	}
}

func (t *tally) addSummary(m []string) {
	n := counts(m[1])
	t.details.Skipped += n["skipped"] + n["ignored"] + n["todo"]
	t.details.filtered += n["filtered"]
	t.add(n["passed"]+n["failed"], n["failed"])
}

// addPytest leaves errors out of the tests that ran, since one in a teardown belongs to a test that is counted already.
func (t *tally) addPytest(m []string) {
	n := counts(m[1])
	t.add(n["passed"]+max(n["failed"]-t.subtests, 0)+n["xpassed"]+n["xfailed"], n["failed"]+n["error"]+n["errors"])
	t.details.Skipped += n["skipped"] + n["xfailed"]
	t.subtests = 0
}

func (t *tally) addUnittestOutcome(m []string) {
	for part := range strings.SplitSeq(m[1], ", ") {
		switch name, value, _ := strings.Cut(part, "="); name {
		case "skipped":
			t.ran -= number(value)
			t.details.Skipped += number(value)
		case "failures", "errors":
			t.failed += number(value)
		}
	}
}

func (t *tally) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		t.line = append(t.line, part[:min(len(part), maxLine-len(t.line))]...)
		if part[len(part)-1] == '\n' {
			t.endLine()
		}
	}
	return len(p), nil
}

func (t *tally) endLine() {
	line := strings.TrimRight(string(t.line), " \r\n")
	t.line = t.line[:0]
	t.details.printed = t.details.printed || line != ""
	t.addName(line)
	for _, rule := range countRules() {
		if match := rule.pattern.FindStringSubmatch(line); match != nil {
			rule.count(t, match)
			return
		}
	}
}

// result returns nil if no runner has reported. verboseGo says that go test is known to name each test.
func (t *tally) result(verboseGo bool) *TestCount {
	t.endLine()
	t.details.brokeOff = t.details.brokeOff || t.goOpen > 0
	count := &TestCount{Ran: max(t.ran, 0), Failed: t.failed, Unfinished: max(t.rustOpen, 0)}
	if verboseGo || t.goVerbose { // otherwise go test names only the failures, and a fix would seem to lose tests
		count.Ran, t.details.uncounted = count.Ran+t.goRan, 0
		count.Unfinished += max(t.goPassed-t.goEnded, 0)
		t.reported = t.reported || t.goPassed > 0
	}
	if !t.reported {
		return nil
	}
	return count
}

// TestCount is what the test runners of one check have reported.
type TestCount struct {
	Ran        int `json:"ran" doc:"Without those that were skipped."`
	Failed     int `json:"failed"`
	Unfinished int `json:"unfinished,omitempty" doc:"Go and Rust test programs that exited before the end of their tests."`
}

// TestDetails is what else is known of a check's run, which the receipt does not show.
type TestDetails struct {
	Skipped int `json:"skipped,omitempty"`
	// Failed has the names of tests, Unbuilt the import paths of Go packages, and Unloaded the modules that unittest could not import.
	Unloaded []string `json:"unloaded,omitempty"`
	Failed   []string `json:"failed,omitempty"`
	Unbuilt  []string `json:"unbuilt,omitempty"`
	Skips    []Skip   `json:"skips,omitempty"`
	Opened   Opened   `json:"opened,omitzero"`
	// Uncompiled is where the Rust compiler pointed before it gave up.
	Uncompiled []Place `json:"uncompiled,omitempty"`
	// RustFailed says that it gave up.
	RustFailed bool `json:"rust_failed,omitempty"`
	// withoutTests are the Go packages that were built, and had no test to run.
	withoutTests []string
	// uncounted is how many Go packages passed tests that they did not name.
	uncounted int
	// brokeOff says that a test program failed or was cut short, though perhaps none of its tests is reported as failed.
	brokeOff bool
	// printed says that there was any output.
	printed bool
	// filtered counts the tests that Cargo has left out by name.
	filtered int
	// marks are the numbers that followed exampleMark.
	marks []int
	// ran has each test that was named: false if it was skipped.
	ran map[string]bool
}

// orNone takes a check that reported nothing for one that ran no test.
func (c *TestCount) orNone() TestCount {
	if c == nil {
		return TestCount{}
	}
	return *c
}
