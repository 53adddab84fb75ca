package code

import (
	"slices"
	"strings"
	"testing"
)

func TestOnlyErrorsThatWereNotThereAreNew(t *testing.T) {
	before := []problem{
		{line: 1, message: "undefined: x", source: "use(x)"},
		{line: 2, message: "a is declared at a.go:3:5 too", source: "var a"},
		{line: 3, message: "undefined: y", source: "use(y)"},
	}
	added := problem{line: 1, message: "undefined: x", source: "other(x)"}
	after := []problem{
		added,
		{line: 7, message: "undefined: x", source: "use(x)"},
		{line: 8, message: "a is declared at a.go:9:5 too", source: "var a"},
		{line: 9, message: "undefined: y", source: "use(y, 1)"},
	}
	if got := newProblems(before, after); !slices.Equal(got, []problem{added}) {
		t.Errorf("%+v", got)
	}
}

func TestFilesThatShareRareWordsWithAChangeComeFirst(t *testing.T) {
	const before = "export interface Cart {\n  items: number\n}\nexport const unrelated = 1\n"
	words := clues("/w/shop/index.ts", before, strings.Replace(before, "number", "string", 1))
	index := fileIndex{}
	for path, text := range map[string]string{"user": "export let c: Cart", "importer": "export * from './shop'", "a": "export { unrelated }", "b": "export {}"} {
		index[path] = indexedFile{words: wordsOf(text)}
	}
	if scores := index.score(wordsOf(words)); scores["user"] <= scores["a"] || scores["importer"] <= scores["a"] || scores["a"] != scores["b"] {
		t.Errorf("%v from %q", scores, words)
	}
}

func TestASecretIsMaskedWhereAServerHasShortenedIt(t *testing.T) {
	s := secret{"0123456789abcdefghijklmnop", "[REDACTED-1]"}
	got := s.replaceIn(`"0123456789abcdefghij..." is not "0123456789abcdefghijklmnop", nor 0123`)
	if got != `"[REDACTED-1]..." is not "[REDACTED-1]", nor 0123` {
		t.Error(got)
	}
}
