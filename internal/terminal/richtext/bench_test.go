package richtext

import (
	"strings"
	"testing"
)

// endless is a text that never ends its block: a start, and deltas that repeat.
type endless struct {
	name, start string
	deltas      []string
}

func endlessTexts() []endless {
	split := func(deltas string) []string { return strings.Split(deltas, "·") }
	return []endless{
		{"paragraph", "", split("Some ·**bold** ·words, ·`code` ·and ·한국어 ·in ·a/b.go:3 ")},
		{"lines", "", split("Some ·*more* ·words·\n")},
		{"word", "", split("abcde·fghij")},
		{"marks", "e", split("\u0301\u0301")},
		{"brackets", "", split("[a](·*b _c ")},
		{"fence", "```python\n", split("def ·add(·a, b·):\n·    return ·a + 1·  # sum·\n")},
		{"fenceLine", "```json\n", split(`{"a"·: 1}·, `)},
		{"list", "", split("- an ·**item** ·of the ·list\n·  1. and ·`more`·\n")},
		{"table", "| Name | Value |\n|---|--:|\n", split("| a ·`name` ·| 12·34 ·|\n")},
	}
}

// stream writes that many deltas with a Take after every 50, and returns the most bytes that were pending.
func (e endless) stream(deltas int) (mostPending int) {
	var s Stream
	theme := Theme{Link: linkGo}
	s.Write(e.start)
	for i := range deltas {
		s.Write(e.deltas[i%len(e.deltas)])
		if i%50 == 49 {
			_, pending := s.Take(theme, 100)
			size := 0
			for _, line := range pending {
				size += len(line)
			}
			mostPending = max(mostPending, size)
		}
	}
	s.Close(theme, 100)
	return mostPending
}

func BenchmarkFiftyThousandDeltas(b *testing.B) {
	for _, text := range endlessTexts() {
		b.Run(text.name, func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(float64(text.stream(50_000)), "pending-bytes")
			}
		})
	}
}
