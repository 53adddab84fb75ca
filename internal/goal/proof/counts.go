package proof

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// maxLine is how much of a line of output is read.
const maxLine = 2000

// tally counts tests in the output of go test, pytest, unittest, Jest, Vitest, node --test and Cargo.
// Tests that are skipped do not count. Tests that cannot be loaded or built count as one that failed.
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
	line     []byte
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
		// Go's lines may be wrapped in the events of -json.
		const goLine = `^(?:\{.*"Output":")?`
		return []countRule{
			rule(goLine+`--- (PASS|FAIL): [^/ ]+ \(`, func(t *tally, m []string) { t.addOne(m[1] == "FAIL") }),
			rule(goLine+`=== RUN `, func(t *tally, _ []string) { t.goVerbose, t.reported = true, true }),
			rule(goLine+`PASS(\\n"\})?$`, func(t *tally, _ []string) { t.goEnded++ }),
			rule(goLine+`ok  (\t|\\t)`, func(t *tally, _ []string) { t.goPassed++ }),
			rule(goLine+`FAIL(\t|\\t).*\[(build|setup) failed\]`, func(t *tally, _ []string) { t.addOne(true) }),
			rule(`^SUBFAILED`, func(t *tally, _ []string) { t.subtests++ }),
			rule(`^(?:=+ )?((?:\d+ [a-z ]+,? )+|no tests ran )in \d[\d.]*s`, (*tally).addPytest),
			rule(`^Ran (\d+) tests? in `, func(t *tally, m []string) { t.add(number(m[1]), 0) }),
			rule(`^(?:OK|FAILED) \((.*=\d+)\)$`, (*tally).addUnittestOutcome),
			rule(`^\s*Tests:? +(\d+ .*|no tests)$`, (*tally).addSummary),
			rule(`^\s*(?:Test Suites:|Test Files) +(\d+) failed`, func(t *tally, m []string) { t.add(0, number(m[1])) }),
			rule(`^(?:#|ℹ) pass (\d+)$`, func(t *tally, m []string) { t.add(number(m[1]), 0) }),
			rule(`^(?:#|ℹ) fail (\d+)$`, func(t *tally, m []string) { t.add(number(m[1]), number(m[1])) }),
			rule(`^running \d+ tests?$`, func(t *tally, _ []string) { t.reported, t.rustOpen = true, t.rustOpen+1 }),
			rule(`^test result: \w+\. (.*)`, func(t *tally, m []string) { t.addSummary(m); t.rustOpen-- }),
			rule(`^error: could not compile `, func(t *tally, _ []string) { t.add(0, 1) }),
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

func (t *tally) addOne(failed bool) {
	if t.add(1, 0); failed {
		t.failed++
	}
}

func (t *tally) addSummary(m []string) {
	n := counts(m[1])
	t.add(n["passed"]+n["failed"], n["failed"])
}

// addPytest leaves errors out of the tests that ran, since one in a teardown belongs to a test that is counted already.
func (t *tally) addPytest(m []string) {
	n := counts(m[1])
	t.add(n["passed"]+max(n["failed"]-t.subtests, 0)+n["xpassed"]+n["xfailed"], n["failed"]+n["error"]+n["errors"])
	t.subtests = 0
}

func (t *tally) addUnittestOutcome(m []string) {
	for part := range strings.SplitSeq(m[1], ", ") {
		switch name, value, _ := strings.Cut(part, "="); name {
		case "skipped":
			t.ran -= number(value)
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
	count := &TestCount{Ran: max(t.ran, min(t.failed, 1)), Failed: t.failed, Unfinished: max(t.rustOpen, 0)}
	if verboseGo || t.goVerbose {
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

// orNone takes a check that reported nothing for one that ran no test.
func (c *TestCount) orNone() TestCount {
	if c == nil {
		return TestCount{}
	}
	return *c
}
