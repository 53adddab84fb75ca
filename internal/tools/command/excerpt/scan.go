package excerpt

import (
	"errors"
	"io"
	"slices"
	"strings"

	"ambit/internal/edit"
)

const (
	// linesBefore and linesAfter are the most context of a failure. A test's own output counts up to linesAfter.
	linesBefore, linesAfter = 4, 30
	// maxFailures bounds the failures of each kind that are gathered, and maxGoTests the tests that are followed at once.
	maxFailures, maxGoTests = 300, 5000
	lastLines               = 200
)

type line struct {
	number int
	kind   kind
	text   string
}

// failure is a line that tells of trouble, and the lines around it.
type failure struct {
	line
	before, after []line
	// goTest is the Go test that printed it, if any.
	goTest string
}

// survey is what one skip an output gathers. Its size does not grow with the output's.
type survey struct {
	room  int
	lines int
	bytes int
	// passes counts the lines of passing tests, and passBytes their size.
	passes, passBytes int
	// runner says that some line was one that only a test runner prints.
	runner bool
	// tickedFailures are the ticked lines that tell of trouble, unless they are the names of tests.
	tickedFailures []*failure
	// first and last are the output's ends. rest is all that is neither passing nor noise, while that fits the room.
	first, last, rest    []line
	firstBytes, restSize int
	failures             [plain][]*failure

	// recent has the lines since the last test or failure, and open is the failure that takes the next ones.
	recent []line
	open   *failure
	// go test prints a test's output long before its verdict, so that is held under the test's name.
	goTest   string
	goOutput map[string][]line
}

func scan(output io.Reader, room int) (*survey, error) {
	s := &survey{room: room, goOutput: map[string][]line{}}
	classifier := newClassifier()
	var blocks edit.Blocks
	blocks.Reset(output, edit.MaxSize)
	for {
		block, _, err := blocks.Next()
		if errors.Is(err, io.EOF) {
			return s, nil
		} else if err != nil {
			return nil, err
		}
		for text := range strings.Lines(string(block)) {
			s.lines++
			s.bytes += len(text)
			text = strings.TrimSuffix(text, "\n")
			kind := s.classify(classifier, text)
			s.add(line{s.lines, kind, strings.Clone(bothEnds(text, room/2))})
		}
	}
}

// classify returns the kind of the latest line, and notes what that says of the whole output. A ticked line comes back as passing.
func (s *survey) classify(c *classifier, text string) kind {
	start := classified(text)
	kind := c.classify(start)
	if kind >= passing && s.goTest != "" && strings.HasPrefix(text, "    ") && !strings.HasPrefix(start, "--- ") {
		return c.trouble(start) // a test's own message
	}
	s.runner = s.runner || kind == passing || strings.ContainsAny(start, "0123456789") && c.summary.MatchString(start)
	if kind != ticked {
		return kind
	}
	if !s.runner && len(s.tickedFailures) < maxFailures && c.trouble(start) <= complaint {
		s.tickedFailures = append(s.tickedFailures, &failure{line: line{s.lines, complaint, strings.Clone(bothEnds(text, s.room/2))}})
	}
	return passing
}

// bothEnds cuts the middle from a line that is wider than width.
func bothEnds(text string, width int) string {
	if len(text) <= width {
		return text
	}
	return edit.Cut(text, 0, width*2/3) + " " + edit.Cut(text, len(text), width/3)
}

func (s *survey) add(l line) {
	if s.firstBytes < s.room {
		s.first = append(s.first, l)
		s.firstBytes += len(l.text) + 1
	}
	s.last = appendLatest(s.last, l, lastLines)
	switch l.kind {
	case noise:
		return
	case passing:
		s.passes++
		s.passBytes += len(l.text) + 1
		s.followGoTest(l)
		s.recent, s.open = nil, nil
		return
	}
	s.restSize += len(l.text) + 1
	if s.restSize <= s.room {
		s.rest = append(s.rest, l)
	}
	if held, followed := s.goOutput[s.goTest]; followed && !strings.HasPrefix(l.text, "--- ") {
		s.goOutput[s.goTest] = appendTelling(held, l)
	}
	switch {
	case l.kind == verdict, l.kind < plain && (s.open == nil || s.open.kind >= l.kind):
		s.begin(l)
	case s.open != nil:
		s.open.after = append(s.open.after, l)
		if len(s.open.after) == linesAfter {
			s.open = nil
		}
	default:
		s.recent = appendLatest(s.recent, l, linesBefore)
	}
}

// begin starts a failure. What came just before it may have been the end of another's context.
func (s *survey) begin(l line) {
	f := &failure{line: l, before: s.recent, goTest: s.goTest}
	if s.open != nil {
		f.before = append([]line{s.open.line}, s.open.after...)
		f.before = f.before[max(len(f.before)-linesBefore, 0):]
	}
	if name, found := strings.CutPrefix(strings.TrimSpace(l.text), "--- FAIL: "); found {
		name, _, _ = strings.Cut(name, " ")
		f.before, f.goTest, s.goTest = s.goOutput[name], "", ""
		delete(s.goOutput, name)
	}
	s.recent, s.open = nil, f
	if len(s.failures[l.kind]) < maxFailures {
		s.failures[l.kind] = append(s.failures[l.kind], f)
	}
}

// followGoTest notes which test the next lines belong to, and forgets those of one that passed.
func (s *survey) followGoTest(l line) {
	words := strings.Fields(l.text)
	s.goTest = ""
	if len(words) < 3 {
		return
	}
	switch name := words[2]; {
	case words[0] == "---":
		if len(s.goOutput[name]) > 0 {
			for kind, failures := range s.failures {
				s.failures[kind] = slices.DeleteFunc(failures, func(f *failure) bool { return f.goTest == name })
			}
		}
		delete(s.goOutput, name)
	case words[0] == "===" && words[1] != "PAUSE":
		s.goTest = name
		if _, followed := s.goOutput[name]; !followed && len(s.goOutput) < maxGoTests {
			s.goOutput[name] = nil
		}
	}
}

// appendLatest appends l, and keeps only the latest count lines.
func appendLatest(lines []line, l line, count int) []line {
	lines = append(lines, l)
	return lines[max(len(lines)-count, 0):]
}

// appendTelling appends l to a test's output. Of one that is too long, it keeps
// the first lines, the latest, and between them those that tell of trouble.
func appendTelling(lines []line, l line) []line {
	const ends = 5
	lines = append(lines, l)
	if len(lines) <= linesAfter {
		return lines
	}
	middle := lines[ends : len(lines)-ends]
	oldest := ends + max(slices.IndexFunc(middle, func(l line) bool { return l.kind == plain }), 0)
	return slices.Delete(lines, oldest, oldest+1)
}
