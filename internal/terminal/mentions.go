package terminal

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// Mention returns what is typed to attach a file.
func Mention(path string) string {
	if strings.ContainsFunc(path, func(r rune) bool { return r == '"' || unicode.IsSpace(r) }) {
		return "@" + strconv.Quote(path)
	}
	return "@" + path
}

// Mentioned is what a word that starts with @ may name.
type Mentioned struct {
	// Paths are its readings, the longest first: the word may end in punctuation, or in a Korean particle.
	Paths []string
	// First and Last are zero unless it ends in a range, such as :10-20.
	First, Last int
}

var mention = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[\s(])@(?:("(?:[^"\\\n]|\\.)*")|(\S[^\s:]*(?::[^\s\d][^\s:]*)*))(?::(\d+)(?:-(\d+))?)?`)
})

// Mentions finds those in what the user typed.
func Mentions(typed string) (all []Mentioned) {
	for _, match := range mention().FindAllStringSubmatch(typed, -1) {
		var found Mentioned
		if path, err := strconv.Unquote(match[1]); err == nil {
			found.Paths = []string{path}
		} else {
			bare := strings.TrimRight(match[2], `.,;:!?)'"`)
			found.Paths = []string{match[2], bare, strings.TrimRightFunc(bare, func(r rune) bool { return unicode.Is(unicode.Hangul, r) })}
		}
		found.First, _ = strconv.Atoi(match[3]) // zero without one
		if found.Last, _ = strconv.Atoi(match[4]); found.Last == 0 {
			found.Last = found.First
		}
		all = append(all, found)
	}
	return all
}
