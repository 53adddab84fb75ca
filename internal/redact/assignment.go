package redact

import "strings"

const (
	// maxName is how far before its operator a name is looked for.
	maxName = 128
	// maxValue is the longest assigned value that is taken for a secret.
	maxValue = 4096
)

// strength is how surely a name stands for a secret.
type strength int

const (
	ordinary strength = iota
	// weak names are common in other senses, as a parser's token is.
	weak
	strong
)

// assignedSecret finds the secret that the = or : at op gives to a secret-sounding name.
func assignedSecret(text string, op int) Span {
	name := nameBefore(text[max(0, op-maxName):op])
	rank := rankName(name)
	if rank == ordinary {
		return Span{}
	}
	text = text[:min(len(text), op+maxValue)]
	start := op + 1
	if start < len(text) && (text[op] == ':' && text[start] == '=' || text[op] == '=' && text[start] == '>') {
		start++
	}
	if start < len(text) && (text[start] == '=' || text[start] == ':') {
		return Span{} // a comparison or a scope
	}
	start = forward(text, start, isBlank)
	if span, quoted := quotedValue(text, start); quoted {
		if !secretLiteral(text[span.Start:span.End], rank) {
			return Span{}
		}
		return span
	}
	tight := text[op] == '=' && start == op+1 && isAlnum(text[op-1])
	return bareSecret(text, start, rank, tight && count(name, isLower) == 0, tight)
}

// nameBefore returns the name that text ends in, past quotes and a string type.
func nameBefore(text string) string {
	end := backward(text, len(text), func(c byte) bool { return isBlank(c) || isQuote(c) || c == ']' || c == '\\' })
	start := backward(text, end, isWord)
	if name := text[start:end]; name != "string" && name != "String" && name != "str" {
		return name
	}
	end = backward(text, start, func(c byte) bool { return isBlank(c) || c == ':' || c == '&' })
	return text[backward(text, end, isWord):end]
}

func rankName(name string) strength {
	if len(name) < 4 {
		return ordinary
	}
	switch name[len(name)-1] | 0x20 {
	case 'd', 'e', 't':
		if endsIn(name, "password", "passwd", "passphrase", "secret", "secretkeybase") {
			return strong
		}
	case 'y':
		if endsIn(name, "apikey", "secretkey", "accesskey", "accountkey", "authkey", "masterkey") {
			return strong
		}
		if endsIn(name, "privatekey", "signingkey", "encryptionkey", "licensekey", "appkey") {
			return weak
		}
	case 'n':
		if endsIn(name, "accesstoken", "authtoken", "apitoken", "refreshtoken", "bottoken") {
			return strong
		}
		if endsIn(name, "token") && !endsIn(name, "nexttoken", "pagetoken", "paginationtoken", "continuationtoken", "requesttoken") {
			return weak
		}
	case 'a', 'h', 'l', 's':
		if endsIn(name, "clientkeydata", "credential", "credentials") || name == "auth" || name == "_auth" {
			return weak
		}
	}
	if strings.HasSuffix(name, "_PASS") || strings.HasSuffix(name, "_PWD") {
		return weak
	}
	return ordinary
}

// endsIn compares without regard to case, _ or -.
func endsIn(name string, words ...string) bool {
	for _, word := range words {
		i, j := len(name)-1, len(word)-1
		for ; i >= 0 && j >= 0; i-- {
			if name[i]|0x20 == word[j] {
				j--
			} else if name[i] != '_' && name[i] != '-' {
				break
			}
		}
		if j < 0 {
			return true
		}
	}
	return false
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

// secretLiteral judges a string that is given to a name of the given rank.
func secretLiteral(value string, rank strength) bool {
	if len(value) < 6 || isReference(value) || !all(value, func(c byte) bool { return ' ' < c && c < 0x7f }) {
		return false
	}
	digits := count(value, isDigit)
	if rank == weak {
		return len(value) >= 12 && !strings.ContainsAny(value, `\#`) && (digits >= 3 || len(value) >= 20 && looksRandom(value))
	}
	if digits > 0 {
		return true
	}
	// What is left is often the name of a field or a variable, or a label.
	constant := count(value, isLower) == 0 && strings.Contains(value, "_")
	return !constant && rankName(value) == ordinary && (len(value) >= 16 || len(value) >= 10 && !all(value, isLetter))
}

// bareSecret judges an unquoted value, which in source code is an expression.
// tight means name=value without spaces, and variable that NAME is in capitals too.
func bareSecret(text string, start int, rank strength, variable, tight bool) Span {
	end := forward(text, start, func(c byte) bool {
		return c > ' ' && !isQuote(c) && c != '\\' && (variable || c != ',' && c != ';' && c != '&')
	})
	value := text[start:end]
	if strings.ContainsAny(value, "()[]{}<>") && (!variable || !looksRandom(value)) {
		return Span{}
	}
	secret := secretLiteral(value, rank)
	switch rest := text[forward(text, end, isBlank):]; {
	case variable:
		secret = secret || len(value) >= 8 && !isReference(value) && !all(value, isDigit) && rankName(value) == ordinary
	case !secret || len(value) >= 20 && looksRandom(value):
	case all(value, isDigit) || count(value, isDigit) == 0 || all(value, isDotted) && strings.Contains(value, "."):
		secret = false
	case rankName(strings.TrimRight(value, "0123456789")) != ordinary || !isAlnum(value[0]):
		secret = false
	case !tight:
		secret = rest == "" || strings.ContainsRune("\r\n#", rune(rest[0]))
	}
	if !secret {
		return Span{}
	}
	return Span{Start: start, End: end}
}

// isReference reports whether a value refers to a secret, or marks where one goes.
func isReference(value string) bool {
	if strings.ContainsRune("<[{(", rune(value[0])) || strings.Count(value, value[:1]) == len(value) {
		return true
	}
	if strings.ContainsRune("$%/~.", rune(value[0])) && !looksRandom(value) {
		return true
	}
	lower := strings.ToLower(value)
	for _, mark := range []string{"${", "$(", "{{", "#{", "://", "arn:", "...", "***", "redacted", "changeme", "change-me", "change_me", "placeholder", "your-", "your_"} {
		if strings.Contains(lower, mark) {
			return true
		}
	}
	return lower == "password" || lower == "secret"
}
