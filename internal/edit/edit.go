// Package edit changes text and describes changes. It touches no file.
//
// A Text is a file's bytes with their encoding: UTF-8, or what a byte-order mark
// says, or what the caller names. Nothing is guessed. A model is shown the text
// with secrets masked and with U+FFFD for bytes that do not decode, and an Edit
// is matched against that. Line ends other than LF and CRLF are shown as LF.
//
// Matching is exact; failing that, tolerant of line ends, then of trailing space,
// then of a uniform shift in indentation. The first rule that finds anything
// decides, and it must find one place unless the edit asks for all. Similarity
// only chooses the lines that a miss shows.
//
// An edit splices bytes. Whatever lies outside the match, and whatever the new
// text repeats from the start and end of the old, is not rewritten, so it keeps
// its line ends and undecodable bytes. New lines take the line ends around them.
// A placeholder that stays in its place keeps its secret; any other is refused,
// and so is an edit after which a secret would no longer be masked.
//
// Unified gives the difference between two texts.
package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"ambit/internal/redact"
)

const (
	// MaxSize is the largest file, in bytes, that can be edited or written.
	MaxSize = 32 << 20
	// maxMatches is how many places one edit may change.
	maxMatches = 100_000
)

// ErrTooLarge says that a file is, or would be, larger than MaxSize.
var ErrTooLarge = errors.New("over the limit of 32 MB for file tools")

// Edit replaces Old with New, at its one place or at All.
type Edit struct {
	Old, New string
	All      bool
}

// Outcome tells how an Edit was applied.
type Outcome struct {
	// Places is how many matches were replaced.
	Places int
	// Tolerated names the difference that matching overlooked, if it matters to the writer.
	Tolerated string
	// Unquoted lists the touched lines, as they were, that Old did not quote whole and exactly.
	Unquoted []Line
	// SplitsWord says that a match begins or ends inside a word or a number.
	SplitsWord bool
}

// Line is a line as a model is shown it, without its line end.
type Line struct {
	Number int
	Text   string
}

// Apply returns the text after e. Its errors tell a model how to fix the edit.
func (t *Text) Apply(masker *redact.Masker, e Edit) (*Text, Outcome, error) {
	if usual := endsLayer(e.Old, "").text; usual != e.Old { // it quotes the file's bytes, not what is shown
		e.Old, e.New = usual, endsLayer(e.New, "").text
	}
	old, wanted := toLF(e.Old), toLF(e.New)
	switch old {
	case "":
		return nil, Outcome{}, errors.New("old is empty. To insert, give a neighbouring line as old and repeat it in new; to fill an empty file, use write_file")
	case wanted:
		return nil, Outcome{}, errors.New("old and new are the same (line ends follow the file). Give the changed text as new")
	}
	shown := t.view(masker)
	matches, tolerated, err := shown.find(e)
	if err != nil {
		return nil, Outcome{}, err
	}
	if len(t.text)+len(matches)*(len(wanted)-len(old)) > 3*MaxSize { // no encoding shrinks text more than that
		return nil, Outcome{}, tooLarge()
	}
	var splices []splice
	ends := lineEnds{text: shown.text()}
	for _, match := range matches {
		replacement, err := match.replacement(shown.text(), old, wanted, ends.at(match.end))
		if err != nil {
			return nil, Outcome{}, err
		}
		if splices, err = shown.appendSplices(splices, match.span, replacement); err != nil {
			return nil, Outcome{}, err
		}
	}
	after, err := t.splice(shown, splices)
	splits := slices.ContainsFunc(matches, func(m match) bool { return insideWord(shown.text(), m.start) || insideWord(shown.text(), m.end) })
	return after, Outcome{len(matches), tolerated, unquotedLines(shown.text(), matches, old), splits}, err
}

// insideWord reports whether offset lies between two characters of one word, or before a number's fraction.
func insideWord(text string, offset int) bool {
	inWord := func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	before, _ := utf8.DecodeLastRuneInString(text[:offset])
	after, _ := utf8.DecodeRuneInString(text[offset:])
	if after == '.' && unicode.IsDigit(before) {
		after, _ = utf8.DecodeRuneInString(text[offset+1:])
		return unicode.IsDigit(after)
	}
	return inWord(before) && inWord(after)
}

// Rewrite returns the text with content in place of all of it. It keeps the
// byte-order mark and encoding, and the line ends unless content has CRLF itself.
func (t *Text) Rewrite(masker *redact.Masker, content string) (*Text, error) {
	if len(t.encoding.mark) > 0 {
		content = strings.TrimPrefix(content, "\uFEFF")
	}
	shown := t.view(masker)
	whole := match{span: span{0, len(shown.text())}}
	var err error
	if !strings.Contains(content, "\r\n") {
		if content, err = whole.replacement(shown.text(), toLF(shown.text()), content, commonLineEnd(shown.text(), "\n")); err != nil {
			return nil, err
		}
	}
	splices, err := shown.appendSplices(nil, whole.span, content)
	if err != nil {
		return nil, err
	}
	return t.splice(shown, splices)
}

func tooLarge() error {
	return fmt.Errorf("the result would be %w. Split the file, or generate it with a command", ErrTooLarge)
}

func toLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// TrimLineEnd removes one LF or CRLF from the end of a line.
func TrimLineEnd(line string) string {
	if rest, ok := strings.CutSuffix(line, "\n"); ok {
		return strings.TrimSuffix(rest, "\r")
	}
	return line
}

// unquotedLines returns the lines that matches touch, without those that old holds exactly.
func unquotedLines(text string, matches []match, old string) (lines []Line) {
	quoted := map[string]bool{}
	for line := range strings.Lines(old) {
		quoted[TrimLineEnd(line)] = true
	}
	number, start := 0, 0
	for line := range strings.Lines(text) {
		for len(matches) > 0 && matches[0].end <= start {
			matches = matches[1:]
		}
		if len(matches) == 0 {
			break
		}
		number, start = number+1, start+len(line)
		if line = TrimLineEnd(line); matches[0].start < start && !quoted[line] {
			lines = append(lines, Line{number, line})
		}
	}
	return lines
}
