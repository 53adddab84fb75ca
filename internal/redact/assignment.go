package redact

import "strings"

// maxValue is the longest assigned value that is taken for a secret.
const maxValue = 4096

// assignedSecret finds the secret that the = or : at op gives to a secret-sounding name. above is the line before text.
func assignedSecret(text string, op int, above string) Span {
	start := op + 1
	if start < len(text) && (text[op] == ':' && text[start] == '=' || text[op] == '=' && text[start] == '>') {
		start++
	}
	if start < len(text) && (text[start] == '=' || text[start] == ':') {
		return Span{} // a comparison or a scope
	}
	before := text[max(0, op-maxName):op]
	name := nameBefore(before)
	switch {
	case endsIn(name, "value"):
		name = pairedName(text, op, above)
	case name == "default":
		name = blockName(text, op, above)
	}
	rank := rankName(name)
	if name == "KEY" || strings.EqualFold(name, "key") && isCredentialKey(text, op, above) {
		rank = vague
	}
	if rank == ordinary {
		return Span{}
	}
	tight := start == op+1 && start < len(text) && !isBlank(text[start]) && isAlnum(text[op-1])
	if tight && text[op] == ':' && strings.HasSuffix(before, ":"+name) {
		return Span{} // part of a resource's name, as in an ARN
	}
	style := spaced
	if tight && text[op] == '=' && count(name, isLower) == 0 {
		style = variable
	} else if tight && text[op] == '=' {
		style = parameter
	}
	return valueAt(text, start, name, rank, style)
}

// assignmentStyle says what an unquoted value can be.
type assignmentStyle int

const (
	// spaced is name = value or name: value, which in source code is an expression.
	spaced assignmentStyle = iota
	// parameter is name=value, as in a URL, an option or a call.
	parameter
	// variable is NAME=value, which is always a literal.
	variable
)

// valueAt returns the value that begins at start, or after blanks, if it is a secret.
func valueAt(text string, start int, name string, rank strength, style assignmentStyle) Span {
	text = text[:min(len(text), start+maxValue)]
	start = forward(text, start, isBlank)
	span, quoted := quotedValue(text, start)
	if !quoted {
		return bareSecret(text, start, name, rank, style)
	}
	if !isSecret(text[span.Start:span.End], name, rank) {
		return Span{}
	}
	return span
}

// quotedValue returns the inside of the string that opens at start, also where
// its quotes are escaped. The span is empty if the string does not end on its line.
func quotedValue(text string, start int) (span Span, quoted bool) {
	from := start
	if from < len(text) && text[from] == '\\' {
		from++
	}
	if from >= len(text) || !isQuote(text[from]) {
		return Span{}, false
	}
	quote := text[start : from+1]
	for i := from + 1; i < len(text) && text[i] != '\n' && text[i] != '\r'; i++ {
		if strings.HasPrefix(text[i:], quote) {
			return Span{Start: from + 1, End: i}, true
		}
		if text[i] == '\\' && i+1 < len(text) && text[i+1] > ' ' {
			i++
		}
	}
	return Span{}, true
}

func bareSecret(text string, start int, name string, rank strength, style assignmentStyle) Span {
	end := forward(text, start, func(c byte) bool {
		return c > ' ' && !isQuote(c) && c != '\\' && (style == variable || c != ',' && c != ';' && c != '&')
	})
	value := text[start:end]
	if strings.ContainsAny(value, "()[]{}<>") && (style != variable || !looksRandom(value)) {
		return Span{}
	}
	secret := isSecret(value, name, rank)
	switch rest := text[forward(text, end, isBlank):]; {
	case style == variable:
		// Here the value is no code, so less will do: some digits, or for a password a plain word.
		isName := len(value) < 24 && (rankName(value) > vague || endsIn(name, "secret") && mentionsSecret(value)) || strings.Contains(value, "/")
		secret = secret || len(value) >= 12 && all(value, isWord) && (count(value, isDigit) >= 3 || generated(value)) && !isReference(value)
		secret = secret || rank == strong && len(value) >= 8 && !isName && !isReference(value) && count(value, isLetter) > 0
	case !secret || len(value) >= 16 && generated(value) && !strings.Contains(value, "."):
	case isExpression(value):
		secret = false
	case style == spaced:
		secret = rest == "" || strings.ContainsRune("\r\n#", rune(rest[0]))
	default:
		secret = !strings.HasPrefix(rest, ",")
	}
	if !secret {
		return Span{}
	}
	return Span{Start: start, End: end}
}

// isExpression reports whether an unquoted value is more likely a number, a variable or a type than a password.
func isExpression(value string) bool {
	o := outlineOf(value)
	qualified := strings.Contains(value, ".") && all(value, isDotted)
	snakeCase := strings.Contains(value, "_") && o.numbers <= 1 && o.odd <= 3
	camelCase := o.numbers == 0 && mentionsSecret(value)
	number := o.letters == 0 || strings.HasPrefix(value, "0x")
	if number || !isAlnum(value[0]) || qualified || snakeCase || camelCase {
		return true
	}
	stem := strings.TrimRight(value, "0123456789")
	return rankName(stem) > vague || containsAny(" string bytes uint int float bool ", " "+strings.ToLower(stem)+" ")
}
