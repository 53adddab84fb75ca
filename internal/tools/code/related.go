package code

import (
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"ambit/internal/workspace/search"
)

// maxRelated is how many files are checked after an edit by a server that must be asked for each.
const maxRelated = 100

func inWord(r rune) bool {
	return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

// wordSet is the sorted hashes of words.
type wordSet []uint32

func wordsOf(text string) (words wordSet) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !inWord(r) }) {
		words = append(words, crc32.ChecksumIEEE([]byte(word)))
	}
	slices.Sort(words)
	return slices.Clone(slices.Compact(words))
}

func (s wordSet) has(word uint32) bool {
	_, found := slices.BinarySearch(s, word)
	return found
}

// fileIndex has what a server's files hold, by path.
type fileIndex map[string]indexedFile

type indexedFile struct {
	stamp
	words   wordSet
	secrets []secret
	// withheld says that the server cannot see it.
	withheld bool
}

// updateIndex reads the files that have changed since it was last called.
func (in *instance) updateIndex(ctx context.Context) error {
	if in.index == nil {
		in.index = fileIndex{}
	}
	maps.DeleteFunc(in.index, func(path string, file indexedFile) bool { return file.stamp != in.files[path] })
	for path, current := range in.files {
		if _, known := in.index[path]; !known && ctx.Err() == nil {
			file, err := in.manager.read(path) // one that cannot be read holds nothing
			in.index[path] = indexedFile{current, wordsOf(file.String()), in.manager.secretsOf(file.String()), errors.Is(err, errWithheld)}
		}
	}
	return ctx.Err()
}

// related returns at most maxRelated of the server's files that are not ignored, those that have
// the rarest of a text's words first. With onlyMatches, it leaves out the files that have none.
func (in *instance) related(ctx context.Context, text string, onlyMatches bool) (paths []string, _ error) {
	m := in.manager
	top, err := m.Workspace.Resolve(".")
	if err != nil {
		return nil, err
	}
	listing, err := m.finder.List(ctx, top, search.Glob{})
	if err != nil {
		return nil, err
	}
	if err := in.updateIndex(ctx); err != nil {
		return nil, err
	}
	index := fileIndex{}
	for _, entry := range listing.Entries {
		path := filepath.Join(top.Abs, filepath.FromSlash(entry.Rel))
		if file, isSource := in.index[path]; isSource && !entry.Ignored {
			index[path], paths = file, append(paths, path)
		}
	}
	scores := index.score(wordsOf(text))
	if onlyMatches {
		paths = slices.DeleteFunc(paths, func(path string) bool { return scores[path] == 0 })
	}
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })
	return paths[:min(len(paths), maxRelated)], nil
}

func (index fileIndex) countWithheld() (n int) {
	for _, file := range index {
		if file.withheld {
			n++
		}
	}
	return n
}

// score shares a point for each word among the files that have it.
func (index fileIndex) score(words wordSet) map[string]float64 {
	const maxWords = 2000
	scores := map[string]float64{}
	for _, word := range words[:min(len(words), maxWords)] {
		var having []string
		for path, file := range index {
			if file.words.has(word) {
				having = append(having, path)
			}
		}
		for _, path := range having {
			scores[path] += 1 / float64(len(having))
		}
	}
	return scores
}

// clues returns words by which to find the files that a change may break: the name that the file is imported by,
// the lines that came or went, and the unindented line above each of those, which usually names the declaration.
func clues(path, before, after string) string {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if slices.Contains([]string{"index", "mod", "__init__"}, name) {
		name = filepath.Base(filepath.Dir(path))
	}
	return name + "\n" + linesOnlyIn(before, after) + linesOnlyIn(after, before)
}

func linesOnlyIn(text, other string) string {
	counts := map[string]int{}
	for line := range strings.Lines(other) {
		counts[line]++
	}
	var found strings.Builder
	heading := ""
	for line := range strings.Lines(text) {
		if !unicode.IsSpace(rune(line[0])) {
			heading = line
		}
		if counts[line]--; counts[line] < 0 {
			found.WriteString(heading + line + "\n")
			heading = ""
		}
	}
	return found.String()
}
