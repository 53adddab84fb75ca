package proof

import (
	"bytes"
	"path"
	"strings"
)

var (
	inSourceStart = lazyPattern(`\bif\s*\(\s*import\.meta\.vitest\b[^(){}]*\)\s*`)
	// scriptToken finds comments, strings and regular expressions, which hide the rest, and punctuation.
	scriptToken = lazyPattern(`(?s)//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|` + "`(?:\\\\.|[^`\\\\])*`" +
		`|[(,=:][ \t]*/(?:\\.|[^/*\\\n])(?:\\.|[^/\\\n])*/|[\[\](){};\n]`)
)

func isScript(rel string) bool {
	return matches("*.[jt]s *.[cm][jt]s *.[jt]sx *.vue *.svelte", path.Base(rel))
}

func hasInSourceTests(rel string, source []byte) bool {
	return isScript(rel) && bytes.Contains(source, []byte("import.meta.vitest"))
}

// inSourceTests lists the statements that only Vitest runs, which start with `if (import.meta.vitest)`.
func inSourceTests(source string) (items []testItem) {
	for _, at := range inSourceStart().FindAllStringIndex(source, -1) {
		before := strings.TrimSpace(source[strings.LastIndexByte(source[:at[0]], '\n')+1 : at[0]])
		isComment := strings.HasPrefix(before, "//") || strings.HasPrefix(before, "*")
		if !isComment && (len(items) == 0 || at[0] >= items[len(items)-1].end) {
			items = append(items, testItem{"vitest", at[0], at[1] + statementLength(source[at[1]:])})
		}
	}
	return items
}

// statementLength measures the block or the statement that a text starts with. One that does not end takes all of it.
func statementLength(text string) int {
	depth := 0
	for _, at := range scriptToken().FindAllStringIndex(text, -1) {
		switch first := text[at[0]]; first {
		case '(', '[', '{':
			depth++
		case ')', ']':
			depth--
		case '}':
			if depth--; depth <= 0 {
				return at[1]
			}
		case ';', '\n':
			if depth <= 0 {
				return at[1]
			}
		}
	}
	return len(text)
}

// addScript notes a changed file of JavaScript, if it has or had tests in it.
func (t inlineTests) addScript(rel string, was, now []byte) {
	if hasInSourceTests(rel, was) || hasInSourceTests(rel, now) {
		t.was[rel], t.now[rel] = string(was), string(now)
	}
}
