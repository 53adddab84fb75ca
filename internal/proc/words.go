package proc

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"

	"ambit/internal/msg"
)

// Split reads a line as one command's shell words. It refuses whatever a shell
// would compute: variables, substitutions, globs, operators and redirections.
func Split(line string) ([]string, error) {
	var argv []string
	var end uint
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(line)) {
		if err != nil {
			return nil, msg.New("program.not_plain", "{line:q} is not one plain command: {cause}", line, err)
		}
		if gap := line[end:word.Pos().Offset()]; len(argv) > 0 && strings.Count(gap, "\n") > strings.Count(gap, `\`) {
			return nil, msg.New("program.several_lines", "{line:q} is not one plain command: it has several lines", line)
		}
		end = word.End().Offset()
		text, ok := Literal(word)
		if !ok {
			return nil, msg.New("program.expands", "a shell would expand {text}; write it out, or put it in single quotes to keep it as it is", EscapeInvisible(text))
		}
		argv = append(argv, text)
	}
	if len(argv) == 0 {
		return nil, msg.New("program.empty", "the command is empty")
	}
	return argv, nil
}

// Literal returns the text of a shell word without its quoting. If only a
// running shell could tell its value, it returns the word as written and false.
func Literal(word *syntax.Word) (string, bool) {
	if constant(word) {
		if fields, err := expand.Fields(&expand.Config{}, word); err == nil && len(fields) == 1 {
			return fields[0], true
		}
	}
	var source strings.Builder
	_ = syntax.NewPrinter().Print(&source, word) // a Builder cannot fail
	return source.String(), false
}

func constant(word *syntax.Word) bool {
	var unquoted strings.Builder
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			unquoted.WriteString(part.Value)
		case *syntax.SglQuoted:
			// Shells and the parser do not decode \c alike.
			if part.Dollar && strings.Contains(strings.ReplaceAll(part.Value, `\\`, ""), `\c`) {
				return false
			}
			unquoted.WriteByte('_')
		case *syntax.DblQuoted:
			if part.Dollar || slices.ContainsFunc(part.Parts, func(inner syntax.WordPart) bool { _, ok := inner.(*syntax.Lit); return !ok }) {
				return false
			}
			unquoted.WriteByte('_')
		default:
			return false
		}
	}
	text := unquoted.String()
	tilde := strings.HasPrefix(text, "~") || strings.Contains(text, "=~") || strings.Contains(text, ":~")
	braces := strings.Contains(text, "{") && (strings.Contains(text, ",") || strings.Contains(text, ".."))
	return !tilde && !braces && !pattern.HasMeta(text, 0)
}

// Join writes argv as one line that a shell, or Split, reads back as the same
// words. Characters that a terminal would hide or act on appear as escapes.
func Join(argv []string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = quote(arg, i == 0)
	}
	return strings.Join(words, " ")
}

func quote(arg string, first bool) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:,+@%=", r) || first && r == '='
	}
	switch {
	case !utf8.ValidString(arg) || strings.ContainsFunc(arg, hidden):
		escaped := strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`, "\t", `\t`).Replace(arg)
		return "$'" + EscapeInvisible(escaped) + "'"
	case arg == "" || strings.ContainsFunc(arg, special):
		return "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	return arg
}

// EscapeInvisible replaces control, bidirectional and other invisible characters, and
// bytes that are not UTF-8, with escapes such as \x1b. It keeps \n and \t.
func EscapeInvisible(text string) string {
	var out strings.Builder
	for previous := rune(0); len(text) > 0; {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '\n' || r == '\t' || r == '\u200d' && joinsEmoji(previous, text[size:]):
			out.WriteRune(r)
		case size == 1 && (r == utf8.RuneError || hidden(r)):
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case hidden(r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteString(text[:size])
		}
		text, previous = text[size:], r
	}
	return out.String()
}

// joinsEmoji reports whether a joiner stands between two pictures, where it hides nothing.
func joinsEmoji(previous rune, rest string) bool {
	next, _ := utf8.DecodeRuneInString(rest)
	isPicture := func(r rune) bool {
		return r >= '\u2190' && r != utf8.RuneError && unicode.In(r, unicode.So, unicode.Sk)
	}
	return (isPicture(previous) || previous == '\ufe0f') && isPicture(next)
}

func hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Other_Default_Ignorable_Code_Point)
}
