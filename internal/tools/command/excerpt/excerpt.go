// Package excerpt chooses the lines of a command's output that a model needs:
// the failures with their context, and the end. It takes no more than those,
// since every byte is sent again with each later request. Output in which it
// recognises neither tests nor failures is given by its start and its end.
//
// Each gap names the lines that it leaves out, so that they can be read from the whole output.
package excerpt

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

const (
	// An output is a test run if a runner printed it, with fewestPasses lines of passing tests, and one in every linesPerPass.
	fewestPasses, linesPerPass = 5, 20
	// endLines is how many lines end an excerpt that has failures or tests.
	endLines = 8
	// gapSize is about what the mark for a gap takes.
	gapSize = 24
	// Lines that differ only in their numbers, and are at least repeatWidth long, are
	// shown maxRepeats times in all, and nearRepeats times around one failure.
	maxRepeats, nearRepeats, repeatWidth = 12, 3, 16
)

// Excerpt is a part of an output.
type Excerpt struct {
	Text string
	// Lines counts those of the whole output.
	Lines int
	// Whole says that the output is best sent as it is. Text is then empty.
	Whole bool
}

// Of reads an output and returns at most room bytes of it. failed says that its command did.
func Of(output io.Reader, room int, failed bool) (Excerpt, error) {
	s, err := scan(output, room)
	if err != nil {
		return Excerpt{}, err
	}
	tests := s.runner && s.passes >= max(fewestPasses, s.lines/linesPerPass)
	if s.bytes <= room && (!tests || s.passBytes < room/8) {
		return Excerpt{Lines: s.lines, Whole: true}, nil
	}
	chosen := &selection{lines: map[int]string{}, shapes: map[string]int{}, room: room}
	failures := s.relevant(tests, failed)
	if tests || failed && len(failures) > 0 {
		chosen.addEnd(s.last)
		chosen.addFailures(failures)
		// What else a test run printed, such as the model's own debugging, is shown if it is short.
		if tests && (s.bytes <= room || s.restSize <= room/4) {
			chosen.addWithin(s.rest, room)
		}
	} else {
		slices.Reverse(s.last)
		chosen.addWithin(s.last, room/4)
		chosen.addWithin(s.first, room/2)
		chosen.addFailures(failures)
	}
	return Excerpt{Text: chosen.text(s.lines), Lines: s.lines}, nil
}

// relevant returns the failures that are worth showing, surest first.
func (s *survey) relevant(tests, failed bool) []*failure {
	verdicts, complaints := s.failures[verdict], s.failures[complaint]
	if !s.runner {
		complaints = slices.Concat(complaints, s.tickedFailures)
	}
	switch {
	case tests && (len(verdicts) > 0 || !failed):
		return verdicts // the rest may well come from tests that passed
	case len(verdicts) > 0 || !failed:
		return slices.Concat(verdicts, complaints)
	}
	return slices.Concat(complaints, s.failures[suspect])
}

// selection is the lines that have been chosen, by number.
type selection struct {
	lines      map[int]string
	shapes     map[string]int
	size, room int
}

// add takes a line if it fits the room, with the mark for the gap that it makes.
func (s *selection) add(l line) bool {
	if _, has := s.lines[l.number]; has {
		return true
	}
	size := len(l.text) + 1 + gapSize
	for _, neighbour := range []int{l.number - 1, l.number + 1} {
		if _, has := s.lines[neighbour]; has {
			size -= gapSize
		}
	}
	if s.size+size+gapSize > s.room {
		return false
	}
	s.lines[l.number] = l.text
	s.size += size
	return true
}

// addWithin takes lines in order until they come to size bytes. The first may be longer.
func (s *selection) addWithin(lines []line, size int) {
	for i, l := range lines {
		size -= len(l.text) + 1
		if size < 0 && i > 0 || !s.add(l) {
			return
		}
	}
}

// addEnd takes the last line, and those before it back to a passing test.
func (s *selection) addEnd(last []line) {
	var end []line
	for _, l := range slices.Backward(last) {
		if len(end) == endLines || l.kind == passing && len(end) > 0 {
			break
		}
		if l.kind != noise {
			end = append(end, line{l.number, l.kind, bothEnds(l.text, s.room/8)})
		}
	}
	s.addWithin(end, s.room/4)
}

// addFailures takes first what is nearest to the earliest failures, so that of
// many the first are shown in full and the later ones by a line each.
func (s *selection) addFailures(failures []*failure) {
	type candidate struct {
		line
		rank int
		// of is the failure whose context it is, or nil.
		of *failure
	}
	var candidates []candidate
	bare, detailed := 0, 0
	for _, f := range failures {
		// A list of failed tests' names must not crowd out the details that follow it.
		place := &detailed
		if len(f.before)+len(f.after) == 0 {
			place = &bare
		}
		*place += 2
		rank := *place + int(f.kind)*linesAfter
		candidates = append(candidates, candidate{f.line, rank, nil})
		for i, l := range f.before {
			distance := len(f.before) - i
			if l.kind < plain {
				distance = 1
			}
			candidates = append(candidates, candidate{l, rank + distance, f})
		}
		for i, l := range f.after {
			candidates = append(candidates, candidate{l, rank + i + 1, f})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.rank, b.rank) })
	type context struct {
		of    *failure
		shape string
	}
	near := map[context]int{}
	for _, c := range candidates {
		if _, has := s.lines[c.number]; has {
			continue
		}
		key := context{c.of, shape(strings.TrimSpace(c.text))}
		repeats := s.shapes[key.shape] >= maxRepeats || c.of != nil && near[key] >= nearRepeats
		if repeats && len(key.shape) >= repeatWidth {
			continue
		}
		if s.add(line{c.number, c.kind, bothEnds(c.text, s.room/8)}) {
			s.shapes[key.shape]++
			near[key]++
		}
	}
}

func (s *selection) text(total int) string {
	var text strings.Builder
	next := 1
	gapUntil := func(number int) {
		if number == next+1 {
			fmt.Fprintf(&text, "[… line %d]\n", next)
		} else if number > next {
			fmt.Fprintf(&text, "[… lines %d-%d]\n", next, number-1)
		}
	}
	for _, number := range slices.Sorted(maps.Keys(s.lines)) {
		gapUntil(number)
		text.WriteString(s.lines[number] + "\n")
		next = number + 1
	}
	gapUntil(total + 1)
	return text.String()
}
