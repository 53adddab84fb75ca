package richtext

import (
	"strings"
	"unicode/utf8"
)

// lexer highlights code a line at a time, in one pass. It never looks at later lines, since they may not have arrived.
// Lexers built on patterns cannot do that: they know a comment or a string only once they have seen its end.
type lexer struct {
	language *language // nil if it is unknown
	inside   region    // the comment or string that the last line left open, if any
	heredoc  string    // the line that ends the open here-document, if any
	inTag    bool
}

type token int

const (
	ordinary token = iota
	comment
	keyword
	literal // a string
	constant
	typeName
	function
	removed
)

func (t Theme) tokenStyle(kind token) style {
	switch kind {
	case comment:
		return style{attributes: dim}
	case keyword:
		return style{colour: magenta}
	case literal:
		return style{colour: green}
	case constant:
		return style{colour: t.warm()}
	case typeName:
		return style{colour: cyan}
	case function:
		return style{colour: t.blue()}
	case removed:
		return style{colour: red}
	}
	return style{}
}

// highlight appends the spans of the next line.
func (l *lexer) highlight(spans []span, theme Theme, line string) []span {
	if l.language == nil {
		return append(spans, span{text: line})
	}
	if l.heredoc != "" {
		if strings.TrimSpace(line) == l.heredoc {
			l.heredoc = ""
		}
		return append(spans, span{line, theme.tokenStyle(literal)})
	}
	for at := 0; at < len(line); {
		size, kind := l.next(line[:at], line[at:])
		// A token ends on a whole character.
		for at+size < len(line) && !utf8.RuneStart(line[at+size]) {
			size++
		}
		spans = append(spans, span{line[at : at+size], theme.tokenStyle(kind)})
		at += size
	}
	return spans
}

// next returns the size and kind of the token that starts rest.
func (l *lexer) next(before, rest string) (size int, kind token) {
	lang := l.language
	if open := l.inside; open.start != "" {
		size, closed := open.extent(rest)
		if closed {
			l.inside = region{}
		}
		return size, open.kind
	}
	if lang.special != nil {
		if size, kind = lang.special(l, before, rest); size > 0 {
			return size, kind
		}
	}
	if rest[0] == ' ' {
		return run(rest), ordinary
	}
	for _, r := range lang.regions {
		if r.start[0] != rest[0] || !strings.HasPrefix(rest, r.start) || !r.mayFollow(before) {
			continue
		}
		size, closed := r.extent(rest[len(r.start):])
		size += len(r.start)
		switch {
		case !closed && r.multiline:
			l.inside = r
		case !closed && r.end != "", r.character && !isCharacter(rest[:size]):
			continue
		case r.kind == literal && lang.keys != "" && strings.HasPrefix(rest[size:], ":"):
			return size, function
		}
		return size, r.kind
	}
	return lang.word(before, rest)
}

func (lang *language) word(before, rest string) (size int, kind token) {
	size = wordSize(rest, lang.inWords)
	if size == 0 {
		if name := wordSize(rest[1:], ""); name > 0 && startsWithAny(rest, lang.sigils) {
			return 1 + name, typeName
		}
		return 1, ordinary
	}
	word, after := rest[:size], rest[size:]
	if lang.anyCase {
		word = strings.ToLower(word)
	}
	switch kind, known := lang.words[word]; {
	case lang.isKey(before, after):
		return size, function
	case known && !strings.HasSuffix(before, "."):
		return size, kind
	case isDigit(word[0]) && (lang.inWords == "" || strings.Trim(word, "0123456789.") == ""):
		if len(after) > 1 && after[0] == '.' && isDigit(after[1]) {
			size += 1 + wordSize(after[1:], "")
		}
		return size, constant
	case strings.HasPrefix(after, "(") || strings.HasPrefix(after, "!("):
		return size, function
	case lang.capitalTypes && word[0] >= 'A' && word[0] <= 'Z' && strings.ToUpper(word) != word:
		return size, typeName
	}
	return size, ordinary
}

// isKey reports whether the word between before and after is the name of a setting.
func (lang *language) isKey(before, after string) bool {
	if lang.keys == "" {
		return false
	}
	before = strings.TrimRight(before, " -")
	if before != "" && !endsWithAny(before, "{,;") {
		return false
	}
	after = strings.TrimLeft(after, " ")
	return startsWithAny(after, lang.keys) && (after[0] != ':' || endsMarker(after[1:]))
}

// region is a comment or a string. Without an end, it runs to the end of the line.
type region struct {
	start, end string
	kind       token
	raw        bool // a backslash escapes nothing
	multiline  bool
	character  bool // it holds one character, so that Rust's 'a is not one
	afterSpace bool // it cannot start inside a word, as in $# or it's
}

func (r region) mayFollow(before string) bool {
	if !r.afterSpace || before == "" {
		return true
	}
	return strings.HasSuffix(before, " ") || r.kind == literal && endsWithAny(before, "=([{,:")
}

// extent returns how much of text is in the region, and whether the region ends there.
func (r region) extent(text string) (size int, closed bool) {
	for i := 0; r.end != "" && i < len(text); i++ {
		if strings.HasPrefix(text[i:], r.end) {
			return i + len(r.end), true
		}
		if text[i] == '\\' && !r.raw {
			i++
		}
	}
	return len(text), false
}

func isCharacter(quoted string) bool { return utf8.RuneCountInString(quoted) == 3 || quoted[1] == '\\' }

func isDigit(b byte) bool { return b >= '0' && b <= '9' }

func isLetter(b byte) bool { return b|0x20 >= 'a' && b|0x20 <= 'z' || b == '_' || b >= utf8.RuneSelf }

// wordSize counts the letters, digits and bytes of also that start text.
func wordSize(text, also string) (size int) {
	for size < len(text) && (isLetter(text[size]) || isDigit(text[size]) || strings.IndexByte(also, text[size]) >= 0) {
		size++
	}
	return size
}

// shellToken finds escapes, variables, here-documents and the names of commands.
func shellToken(l *lexer, before, rest string) (size int, kind token) {
	switch {
	case rest[0] == '\\':
		return min(len(rest), 2), ordinary
	case strings.HasPrefix(rest, "${"):
		return strings.IndexByte(rest, '}') + 1, typeName
	case strings.HasPrefix(rest, "<<") && !strings.HasSuffix(before, "<"):
		name := strings.TrimLeft(rest[2:], `- '"`)
		if size = wordSize(name, ""); size == 0 || isDigit(name[0]) {
			return 0, ordinary
		}
		l.heredoc = name[:size]
		return len(rest) - len(strings.TrimLeft(name[size:], `'"`)), literal
	}
	size = wordSize(rest, l.language.inWords)
	if _, known := l.language.words[rest[:size]]; known || size == 0 || strings.HasPrefix(rest[size:], "=") && rest[0] != '-' {
		return 0, ordinary
	}
	switch before = strings.TrimRight(before, " "); {
	case rest[0] == '-':
		return size, ordinary
	case before == "" || before == "$" || endsWithAny(before, "|&;(") && !isDigit(rest[0]):
		return size, function
	}
	return 0, ordinary
}

// markupToken finds the tags of HTML and XML, and leaves the text between them alone.
func markupToken(l *lexer, _, rest string) (size int, kind token) {
	const inNames = "-:."
	if l.inTag {
		if strings.HasPrefix(strings.TrimLeft(rest[:min(len(rest), 2)], "/?"), ">") {
			l.inTag = false
			return strings.IndexByte(rest, '>') + 1, function
		}
		return wordSize(rest, inNames), constant
	}
	if strings.HasPrefix(rest, "<!--") {
		return 0, ordinary
	}
	if name := strings.TrimLeft(rest[1:], "/?!"); rest[0] == '<' && wordSize(name, "") > 0 {
		l.inTag = true
		return len(rest) - len(name) + wordSize(name, inNames), function
	}
	if next := strings.IndexByte(rest[1:], '<'); next >= 0 {
		return 1 + next, ordinary
	}
	return len(rest), ordinary
}

// scriptToken finds JavaScript's /patterns/, whose quotes open no string.
func scriptToken(_ *lexer, before, rest string) (size int, kind token) {
	if len(rest) < 3 || rest[0] != '/' || startsWithAny(rest[1:], "/*>") {
		return 0, ordinary
	}
	before = strings.TrimRight(before, " ")
	if before == "" || endsWithAny(before, "(,=:[!&|?") || strings.HasSuffix(before, "return") {
		if size, closed := (region{end: "/"}).extent(rest[1:]); closed {
			return 1 + size, literal
		}
	}
	return 0, ordinary
}

// sectionToken finds the [sections] of TOML and INI.
func sectionToken(_ *lexer, before, rest string) (size int, kind token) {
	if before == "" && rest[0] == '[' {
		return strings.LastIndexByte(rest, ']') + 1, keyword
	}
	return 0, ordinary
}

func diffToken(_ *lexer, _, line string) (size int, kind token) {
	switch line[0] {
	case '+':
		kind = literal
	case '-':
		kind = removed
	case '@':
		kind = typeName
	}
	return len(line), kind
}
