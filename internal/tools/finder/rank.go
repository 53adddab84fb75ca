package finder

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"ambit/internal/tool"
)

const (
	maxQueryTerms = 64
	// minStem is the length, in bytes, from which a word matches those that start with it.
	minStem = 4
)

// rank returns the tools that share a word with a query, best first. A word
// counts for more the rarer it is, and most in a name. A tool's own name finds that tool alone.
func rank(tools []*tool.Tool, query string) []*tool.Tool {
	if i := slices.IndexFunc(tools, func(t *tool.Tool) bool { return t.Name == strings.TrimSpace(query) }); i >= 0 {
		return tools[i : i+1]
	}
	wanted := terms(query)
	found, _ := score(tools, wanted[:min(len(wanted), maxQueryTerms)])
	return found
}

func score(tools []*tool.Tool, wanted []string) (found []*tool.Tool, scores map[*tool.Tool]float64) {
	strengths, holders := make([][]float64, len(tools)), make([]float64, len(wanted))
	for i, t := range tools {
		name, keywords, description, schema := terms(t.Name), keyTerms(t.Keywords), terms(t.Description), terms(string(t.Schema))
		for j, term := range wanted {
			// Of two names that match, the shorter says less else.
			strength := max((3+1/float64(1+len(name)))*match(name, term), 3*match(keywords, term)) + match(description, term) + 0.3*match(schema, term)
			if strengths[i] = append(strengths[i], strength); strength > 0 {
				holders[j]++
			}
		}
	}
	scores = map[*tool.Tool]float64{}
	for i, t := range tools {
		for j, strength := range strengths[i] {
			scores[t] += strength * math.Log(1+float64(len(tools))/max(holders[j], 1))
		}
		if scores[t] > 0 {
			found = append(found, t)
		}
	}
	slices.SortStableFunc(found, func(a, b *tool.Tool) int { return cmp.Compare(scores[b], scores[a]) })
	return found, scores
}

// match is 1 if words has term, and less if it has another form of it.
func match(words []string, term string) (best float64) {
	for _, word := range words {
		if word == term {
			return 1
		}
		if min(len(word), len(term)) >= minStem && (strings.HasPrefix(word, term) || strings.HasPrefix(term, word)) {
			best = 0.7
		}
	}
	return best
}

// terms splits text into lower-case words, also inside snake_case and camelCase.
// Where a script joins words or their particles, as Korean, Chinese, Japanese
// and Thai do, a run gives its first character and each pair of neighbours.
func terms(text string) []string {
	var spaced strings.Builder
	var last rune
	for _, r := range norm.NFKC.String(text) {
		if unicode.IsUpper(r) && unicode.IsLower(last) || joins(r) != joins(last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		last = r
	}
	var all []string
	for word := range strings.FieldsFuncSeq(spaced.String(), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) }) {
		run := []rune(word)
		if !joins(run[0]) {
			all = append(all, word)
			continue
		}
		for i := range run {
			all = append(all, string(run[max(i-1, 0):i+1]))
		}
	}
	return all
}

func joins(r rune) bool {
	return r >= utf8.RuneSelf && unicode.In(r, unicode.Hangul, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}
