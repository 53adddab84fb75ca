package edit

import (
	"slices"
	"sort"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// exactDiffLines is the number of changed lines up to which lcs finds the
// shortest diff. Past it, lcs gives up and replaces the whole middle.
const exactDiffLines = 90

// lineBlock says that a[a0:a1] is replaced by b[b0:b1].
type lineBlock struct{ a0, a1, b0, b1 int }

// alignLines finds the blocks that turn a into b, in order. Texts with many
// changes, as a formatter makes, are first cut at lines that occur once in each.
func alignLines(a, b []string) []lineBlock {
	whole := appendBlocks(nil, a, b, lineBlock{0, len(a), 0, len(b)})
	changed := 0
	for _, block := range whole {
		changed += block.a1 - block.a0 + block.b1 - block.b0
	}
	if changed <= exactDiffLines {
		return whole
	}
	var blocks []lineBlock
	i, j := 0, 0
	for _, anchor := range risingPairs(uniquePairs(a, b)) {
		blocks = appendBlocks(blocks, a, b, lineBlock{i, anchor.a, j, anchor.b})
		i, j = anchor.a+1, anchor.b+1
	}
	return appendBlocks(blocks, a, b, lineBlock{i, len(a), j, len(b)})
}

// appendBlocks appends the differences within one part of the texts.
func appendBlocks(blocks []lineBlock, a, b []string, part lineBlock) []lineBlock {
	for part.a0 < part.a1 && part.b0 < part.b1 && a[part.a0] == b[part.b0] {
		part.a0, part.b0 = part.a0+1, part.b0+1
	}
	for part.a0 < part.a1 && part.b0 < part.b1 && a[part.a1-1] == b[part.b1-1] {
		part.a1, part.b1 = part.a1-1, part.b1-1
	}
	removed, added := part.a1-part.a0, part.b1-part.b0
	if removed+added == 0 {
		return blocks
	}
	if removed == 0 || added == 0 || removed+added == 2 {
		return append(blocks, part)
	}
	for _, d := range lcs.DiffLines(a[part.a0:part.a1], b[part.b0:part.b1]) {
		blocks = append(blocks, lineBlock{part.a0 + d.Start, part.a0 + d.End, part.b0 + d.ReplStart, part.b0 + d.ReplEnd})
	}
	return blocks
}

type linePair struct{ a, b int }

// uniquePairs locates the lines that occur exactly once in each text, in a's order.
func uniquePairs(a, b []string) []linePair {
	type tally struct{ inA, inB, at int32 }
	tallies := make(map[string]tally)
	for _, line := range a {
		tallies[line] = tally{inA: tallies[line].inA + 1}
	}
	for j, line := range b {
		if t, ok := tallies[line]; ok {
			tallies[line] = tally{t.inA, t.inB + 1, int32(j)}
		}
	}
	var pairs []linePair
	for i, line := range a {
		if t := tallies[line]; t.inA == 1 && t.inB == 1 {
			pairs = append(pairs, linePair{i, int(t.at)})
		}
	}
	return pairs
}

// risingPairs keeps the longest sequence of pairs that is in order in both texts.
func risingPairs(pairs []linePair) []linePair {
	var tails []int // tails[n] ends the best sequence of n+1 pairs
	previous := make([]int, len(pairs))
	for i, pair := range pairs {
		n := sort.Search(len(tails), func(n int) bool { return pairs[tails[n]].b > pair.b })
		if n > 0 {
			previous[i] = tails[n-1]
		}
		if n == len(tails) {
			tails = append(tails, i)
		}
		tails[n] = i
	}
	if len(tails) == 0 {
		return nil
	}
	rising := make([]linePair, 0, len(tails))
	for i := tails[len(tails)-1]; len(rising) < len(tails); i = previous[i] {
		rising = append(rising, pairs[i])
	}
	slices.Reverse(rising)
	return rising
}
