package redact

import (
	"slices"
	"strings"
)

// pairedName returns the name that goes with the field "value" at i: that of a field "name" or "key"
// earlier on the line or, if there is none, on the line before. above is the line before text.
func pairedName(text string, i int, above string) string {
	line, previous := linesBefore(text, i, above)
	if name := lastNamed(line); name != "" {
		return name
	}
	return lastNamed(previous)
}

// linesBefore returns the end of what precedes i on its line and, if that is all of it, the end of the line before.
func linesBefore(text string, i int, above string) (line, previous string) {
	from := max(0, i-2*maxName)
	switch start := from + strings.LastIndexByte(text[from:i], '\n') + 1; start {
	case 0:
		return text[:i], above
	case from:
		return text[start:i], ""
	default:
		return text[start:i], lastLine(text[:start])
	}
}

// blockName returns the name of the block that opens just before the field at i, as in: variable "db_password" {
func blockName(text string, i int, above string) string {
	line, previous := linesBefore(text, i, above)
	if open := strings.LastIndexByte(line, '{'); open >= 0 {
		previous = line[:open+1]
	}
	if name, opens := strings.CutSuffix(strings.TrimSpace(previous), "{"); opens {
		return nameBefore(strings.TrimRight(name, " :="))
	}
	return ""
}

// isCredentialKey reports whether the field at i, which is called only "key", is in a URL or among settings for signing in.
func isCredentialKey(text string, i int, above string) bool {
	line, previous := linesBefore(text, i, above)
	return strings.HasSuffix(line, "?key") || strings.HasSuffix(line, "&key") || containsAny(strings.ToLower(previous+line), "jwt", "api", "auth", "secret", "encrypt")
}

// lastLine returns the end of the last line of text.
func lastLine(text string) string {
	text = strings.TrimSuffix(text, "\n")
	text = text[max(0, len(text)-2*maxName):]
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// lastNamed returns the last word of what the last field called name or key holds, unless a value has followed it.
func lastNamed(line string) string {
	for op := len(line) - 1; op > 0; op-- {
		if line[op] != ':' && line[op] != '=' && line[op] != '>' {
			continue
		}
		switch field := nameBefore(line[:op]); {
		case endsIn(field, "value"):
			return ""
		case endsIn(field, "name", "key") && !strings.HasSuffix(line[:op], "/key"):
			start := forward(line, op+1, func(c byte) bool { return isBlank(c) || isQuote(c) || c == '\\' })
			end := forward(line, start, func(c byte) bool { return isDotted(c) || c == ':' || c == '/' })
			return line[backward(line, end, isWord):end]
		}
	}
	return ""
}

// elementSecret finds the secret in the XML element whose closing tag begins at end.
func elementSecret(text string, end int, above string) Span {
	from := max(0, end-maxValue)
	start := from + backward(text[from:], end-from, func(c byte) bool { return c > ' ' && c != '>' && c != '<' })
	if end-start < 6 || start == 0 || text[start-1] != '>' {
		return Span{}
	}
	tagEnd := forward(text, end+len("</"), func(c byte) bool { return isDotted(c) || c == ':' })
	name := text[backward(text, tagEnd, isWord):tagEnd]
	if name == "string" || name == "property" || name == "entry" || name == "value" || name == "param" {
		name = pairedName(text, start-1, above)
	}
	if rank := rankName(name); rank == ordinary || !isSecret(text[start:end], name, rank) {
		return Span{}
	}
	return Span{Start: start, End: end}
}

// argumentSecret finds the secret in a call such as define('DB_PASSWORD', '…'), whose first string ends at quote.
func argumentSecret(text string, quote int) Span {
	start := forward(text, quote+len(`",`), isBlank)
	if start == len(text) || !isQuote(text[start]) {
		return Span{}
	}
	open := backward(text, quote, isDotted) - 1
	if open < 0 || text[open] != text[quote] || !strings.HasSuffix(text[:backward(text, open, isBlank)], "(") {
		return Span{}
	}
	name := text[backward(text, quote, isWord):quote]
	if rank := rankName(name); rank != ordinary {
		return valueAt(text, start, name, rank, spaced)
	}
	return Span{}
}

// spacedSecret finds the secret that follows a name and a blank, as an option's value does, or a
// directive's. The keyword that begins at i is part of the name.
func spacedSecret(text string, i int) Span {
	from, limit := max(0, i-maxName), min(len(text), i+maxName)
	nameStart, nameEnd := from+backward(text[from:], i-from, isWord), forward(text[:limit], i, isWord)
	if nameEnd+1 >= len(text) || !isBlank(text[nameEnd]) {
		return Span{}
	}
	name, start := text[nameStart:nameEnd], forward(text, nameEnd, isBlank)
	rank := rankName(name)
	if strings.HasSuffix(name, "requirepass") {
		rank = strong
	}
	if rank == ordinary || start == len(text) {
		return Span{}
	}
	before := text[from:nameStart]
	before = strings.TrimLeft(before[strings.LastIndexByte(before, '\n')+1:], " \t+-")
	_, quoted := quotedValue(text, start)
	switch {
	case strings.HasPrefix(name, "--") || strings.Contains(before, "login ") && name == "password":
		return valueAt(text, start, name, rank, parameter)
	case count(name, isLower) == 0 && strings.Contains(name, "_") && isSetter(before):
		return valueAt(text, start, name, rank, parameter)
	case rank == strong && (before == "" || quoted && name == "PASSWORD") && !endsIn(name, "secret", "key", "token"):
		return valueAt(text, start, name, rank, spaced)
	}
	return Span{}
}

// isSetter reports whether the start of a line sets the variable that follows, in a language that needs no = for it.
func isSetter(before string) bool {
	word, _, _ := strings.Cut(strings.ToLower(before), " ")
	return slices.Contains([]string{"env", "set", "setx", "setenv", "#define", "fastcgi_param", "uwsgi_param"}, word) && strings.Count(before, " ") <= 2
}

// loginSecret finds the password of the user:password that begins at start, as curl's -u takes it.
func loginSecret(text string, start int) Span {
	start = forward(text, start, isQuote)
	colon := forward(text, start, func(c byte) bool { return isDotted(c) || c == '@' })
	if colon == len(text) || text[colon] != ':' || !strings.Contains(lastLine(text[:start]), "curl") {
		return Span{}
	}
	return valueAt(text, colon+1, "password", strong, parameter)
}

// optionPassword returns a search for the password that programs take after a short option, whose keyword has length bytes.
func optionPassword(length int, programs ...string) func(string, int) Span {
	return func(text string, start int) Span {
		from := start + length
		if from == len(text) || isBlank(text[from]) || !containsAny(lastLine(text[:start+1]), programs...) {
			return Span{}
		}
		return valueAt(text, from, "password", strong, parameter)
	}
}
