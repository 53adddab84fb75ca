package extension

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"ambit/internal/msg"
)

// maxExpansion bounds a command's text with its arguments filled in.
const maxExpansion = 1 << 20

// fill puts arguments into a command's text, in one pass, so that none is expanded again. What
// is not a placeholder, or a $NAME that was not given, stays. Arguments that have no place go at the end.
func fill(template, hint, arguments string) (string, error) {
	var positional []string
	named := map[string]string{"ARGUMENTS": arguments}
	for _, word := range splitWords(arguments) {
		if name, value, ok := strings.Cut(word, "="); ok && name != "ARGUMENTS" && uses(template, name) {
			named[name] = value
		} else {
			positional = append(positional, word)
		}
	}
	// A hint such as "FILE=<path> [FOCUS=<part>]" says which are needed.
	for word := range strings.FieldsSeq(hint) {
		if name, _, ok := strings.Cut(word, "="); ok && uses(template, name) {
			if _, given := named[name]; !given {
				return "", msg.New("command.needs_argument", "it needs {name}=value. It takes: {hint}", name, hint)
			}
		}
	}
	var text strings.Builder
	placed := 0
	for rest := template; rest != ""; {
		before, after, found := strings.Cut(rest, "$")
		text.WriteString(before)
		if !found {
			break
		}
		name := variableAt(after)
		value, given := named[name]
		digits := after[:len(after)-len(strings.TrimLeft(after, "0123456789"))]
		switch {
		case strings.HasPrefix(after, "$"):
			name, value = "$", "$"
		case len(digits) == 1 && digits != "0":
			n, _ := strconv.Atoi(digits)
			if name, placed = digits, max(placed, n); n <= len(positional) {
				value = positional[n-1]
			}
		case name == "ARGUMENTS":
			placed = len(positional)
		case !given:
			name, value = "", "$"
		}
		if text.WriteString(value); text.Len() > maxExpansion {
			return "", msg.New("command.too_large", "with its arguments it is over the limit of {limit} MB", maxExpansion>>20)
		}
		rest = after[len(name):]
	}
	switch {
	case placed == 0 && len(named) == 1:
		text.WriteString("\n\n" + arguments)
	case placed < len(positional):
		text.WriteString("\n\n" + strings.Join(positional[placed:], " "))
	}
	return strings.TrimSpace(text.String()), nil
}

// variableAt returns the variable's name with which text starts, if any.
func variableAt(text string) string {
	for i, r := range text {
		if r != '_' && (r >= utf8.RuneSelf || !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r))) {
			return text[:i]
		}
	}
	return text
}

func uses(template, name string) bool {
	return name != "" && slices.ContainsFunc(strings.Split(strings.ReplaceAll(template, "$$", " "), "$")[1:], func(after string) bool { return variableAt(after) == name })
}

// splitWords parts a line at its spaces. Quotes hold a word, or the value after NAME=, together. Since this
// is prose rather than a script, any other quote, and one that is never closed, is an ordinary character.
func splitWords(line string) (words []string) {
	closers := map[rune]string{'"': `"`, '\'': "'", '“': "”", '‘': "’"}
	for line = strings.TrimSpace(line); line != ""; line = strings.TrimSpace(line) {
		prefix := variableAt(line) + "="
		if !strings.HasPrefix(line, prefix) {
			prefix = ""
		}
		opener, size := utf8.DecodeRuneInString(line[len(prefix):])
		if closer, quoted := closers[opener]; quoted {
			if inner, rest, closed := cutClosing(line[len(prefix)+size:], closer); closed {
				words, line = append(words, prefix+inner), rest
				continue
			}
		}
		end := strings.IndexFunc(line+" ", unicode.IsSpace)
		words, line = append(words, line[:end]), line[end:]
	}
	return words
}

// cutClosing cuts at the first closer that ends a word.
func cutClosing(text, closer string) (inner, rest string, ok bool) {
	for at := 0; ; {
		i := strings.Index(text[at:], closer)
		if i < 0 {
			return "", "", false
		}
		at += i + len(closer)
		if next, _ := utf8.DecodeRuneInString(text[at:]); at == len(text) || unicode.IsSpace(next) {
			return text[:at-len(closer)], text[at:], true
		}
	}
}
