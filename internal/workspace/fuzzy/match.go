// Package fuzzy finds files by a few letters of their paths.
//
// A path matches if it holds the query's characters in order, in any case.
// Characters that follow each other, that start a word, and that lie in the
// file's own name count for more; among equals, the shorter path wins.
package fuzzy

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// What a matched character adds to a score.
const (
	adjacent  = 8
	wordStart = 6
	inName    = 4
	// nameStart is added once, if the match begins where the file's name does.
	nameStart = 8
)

// Match is a path that was found.
type Match struct {
	Path string
	// Shown is Path in composed form, and At the offsets of the matched characters in it.
	Shown string
	At    []int

	score int
}

// Index is an immutable list of paths.
type Index struct{ paths []candidate }

type candidate struct {
	// folded has each character at the same offset as shown.
	path, shown, folded string
}

// NewIndex prepares paths, which have slashes, for matching.
func NewIndex(paths []string) *Index {
	index := &Index{paths: make([]candidate, len(paths))}
	for i, path := range paths {
		shown := norm.NFC.String(strings.ToValidUTF8(path, "\uFFFD"))
		index.paths[i] = candidate{path, shown, fold(shown)}
	}
	return index
}

func fold(text string) string {
	return strings.Map(func(r rune) rune {
		if lower := unicode.ToLower(r); utf8.RuneLen(lower) == utf8.RuneLen(r) {
			return lower
		}
		return r
	}, text)
}

// Find returns the best matches, best first. Spaces in the query count for nothing.
func (x *Index) Find(query string, limit int) []Match {
	query = fold(norm.NFC.String(strings.ReplaceAll(strings.Join(strings.Fields(query), ""), `\`, "/")))
	letters := strings.Split(query, "")
	at, spare := make([]int, len(letters)), make([]int, len(letters))
	var best []Match
	for _, c := range x.paths {
		score, ok := c.match(query, letters, at, spare)
		if !ok {
			continue
		}
		found := Match{Path: c.path, Shown: c.shown, score: score}
		if len(best) == limit && rank(found, best[limit-1]) >= 0 {
			continue
		}
		found.At = slices.Clone(at)
		place, _ := slices.BinarySearchFunc(best, found, rank)
		best = slices.Insert(best, place, found)
		best = best[:min(len(best), limit)]
	}
	return best
}

func rank(a, b Match) int {
	if order := cmp.Or(b.score-a.score, len(a.Path)-len(b.Path)); order != 0 {
		return order
	}
	return strings.Compare(a.Path, b.Path)
}

// match leaves in at where the letters are: in one piece in the file's name if
// it has them so, or else scattered, if possible in the name, or in one piece elsewhere.
func (c candidate) match(query string, letters []string, at, spare []int) (best int, ok bool) {
	name := strings.LastIndexByte(c.folded, '/') + 1
	if piece := strings.Index(c.folded[name:], query); piece >= 0 {
		offset := name + piece
		for i, letter := range letters {
			at[i], offset = offset, offset+len(letter)
		}
		return c.score(letters, at, name), true
	}
	if !c.place(letters, name, at) && !c.place(letters, 0, at) {
		return 0, false
	}
	best = c.score(letters, at, name)
	if piece := strings.Index(c.folded, query); piece >= 0 && c.place(letters, piece, spare) {
		if score := c.score(letters, spare, name); score > best {
			best = score
			copy(at, spare)
		}
	}
	return best, true
}

// place finds the earliest end of a match after from, then draws the other letters up to it.
func (c candidate) place(letters []string, from int, at []int) bool {
	for i, letter := range letters {
		offset := strings.Index(c.folded[from:], letter)
		if offset < 0 {
			return false
		}
		at[i] = from + offset
		from = at[i] + len(letter)
	}
	for i := len(letters) - 2; i >= 0; i-- {
		if i == 0 || at[i-1]+len(letters[i-1]) != at[i] {
			at[i] = strings.LastIndex(c.folded[:at[i+1]], letters[i])
		}
	}
	return true
}

func (c candidate) score(letters []string, at []int, name int) (score int) {
	for i, offset := range at {
		switch {
		case i > 0 && at[i-1]+len(letters[i-1]) == offset:
			score += adjacent
		case offset == 0 || strings.IndexByte("/_-. ", c.folded[offset-1]) >= 0 || c.shown[offset] != c.folded[offset]:
			score += wordStart
		}
		if offset >= name {
			score += inName
		}
	}
	if len(at) > 0 && at[0] == name {
		score += nameStart
	}
	return score
}
