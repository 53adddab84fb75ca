package edit

import (
	"fmt"
	"slices"
	"strings"
)

// diffContext is how many unchanged lines stand on each side of a change.
const diffContext = 3

// Diff is the difference between two texts.
type Diff struct {
	// Hunks is a unified diff without file headers; empty if the texts are equal.
	Hunks          string
	Added, Removed int
}

// Unified compares two texts by line. The same texts always give the same
// Diff, in time close to linear: where they differ too much to find the
// shortest diff quickly, it is longer but still correct.
func Unified(before, after string) Diff {
	if before == after {
		return Diff{}
	}
	head, tail := sharedEnds(before, after, diffContext)
	w := hunkWriter{
		a: splitLines(before[head : len(before)-tail]), b: splitLines(after[head : len(after)-tail]),
		skipped: strings.Count(before[:head], "\n"),
	}
	blocks := alignLines(w.a, w.b)
	for len(blocks) > 0 {
		n := 1
		for n < len(blocks) && blocks[n].a0-blocks[n-1].a1 <= 2*diffContext {
			n++
		}
		w.hunk(blocks[:n])
		blocks = blocks[n:]
	}
	return Diff{Hunks: w.out.String(), Added: w.added, Removed: w.removed}
}

// Changed returns the lines of after from the first that differs from before to the last.
func Changed(before, after string) string {
	head, tail := sharedEnds(before, after, 0)
	return after[head : len(after)-tail]
}

// sharedEnds returns the size of the whole lines that both texts start with and
// end with, without surplus lines at each side of the difference.
func sharedEnds(a, b string, spare int) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	head = strings.LastIndexByte(a[:head], '\n') + 1
	for tail < shorter-head && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	_, rest, _ := strings.Cut(a[len(a)-tail:], "\n")
	for range spare {
		head = strings.LastIndexByte(a[:max(head-1, 0)], '\n') + 1
		_, rest, _ = strings.Cut(rest, "\n")
	}
	return head, len(rest)
}

func splitLines(text string) []string {
	return slices.AppendSeq(make([]string, 0, strings.Count(text, "\n")+1), strings.Lines(text))
}

type hunkWriter struct {
	// a and b are the texts after their first skipped lines.
	a, b           []string
	skipped        int
	out            strings.Builder
	added, removed int
}

func (w *hunkWriter) hunk(blocks []lineBlock) {
	first, last := blocks[0], blocks[len(blocks)-1]
	lead, trail := min(diffContext, first.a0), min(diffContext, len(w.a)-last.a1)
	fmt.Fprintf(&w.out, "@@ -%s +%s @@\n",
		w.lineRange(first.a0-lead, last.a1+trail), w.lineRange(first.b0-lead, last.b1+trail))
	at := first.a0 - lead
	for _, block := range blocks {
		w.lines(' ', w.a[at:block.a0])
		w.lines('-', w.a[block.a0:block.a1])
		w.lines('+', w.b[block.b0:block.b1])
		w.removed += block.a1 - block.a0
		w.added += block.b1 - block.b0
		at = block.a1
	}
	w.lines(' ', w.a[at:at+trail])
}

func (w *hunkWriter) lines(sign byte, lines []string) {
	for _, line := range lines {
		w.out.WriteByte(sign)
		w.out.WriteString(line)
		if !strings.HasSuffix(line, "\n") {
			w.out.WriteString("\n\\ No newline at end of file\n")
		}
	}
}

func (w *hunkWriter) lineRange(from, to int) string {
	from, to = from+w.skipped, to+w.skipped
	switch to - from {
	case 0:
		return fmt.Sprintf("%d,0", from)
	case 1:
		return fmt.Sprint(to)
	}
	return fmt.Sprintf("%d,%d", from+1, to-from)
}
