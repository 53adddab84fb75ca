package redact

import "strings"

const (
	keyWord = "PRIVATE KEY"
	// minKeyLine is the shortest run of base64 that counts as a full line of a key.
	minKeyLine = 20
)

// keyState follows PEM, OpenSSH and PGP private keys from line to line. A key
// ends at its END line, or at the first line that cannot be part of one, so
// source code that merely mentions a BEGIN line is left alone.
type keyState struct {
	open bool
	// inBody says that the line before was base64, so a short line may be the last of it.
	inBody bool
}

func (k *keyState) scan(text string) (spans []Span) {
	for at := 0; at < len(text); {
		if !k.open {
			i := strings.Index(text[at:], keyWord)
			if i < 0 {
				break
			}
			at += i
			*k = keyState{open: beginsKey(text[:at])}
			at = forward(text, forward(text, at, isLabel), func(c byte) bool { return c == '-' })
			continue
		}
		line, length := keyLine(text[at:])
		if span := k.body(line); span.End > span.Start {
			spans = append(spans, Span{Start: at + span.Start, End: at + span.End})
		}
		if at += length; length == len(line) && at < len(text) {
			k.open = false // at a marker, which is looked at next
		}
	}
	return spans
}

func isLabel(c byte) bool { return isUpper(c) || isDigit(c) || c == ' ' }

// beginsKey reports whether the keyword after text is part of a BEGIN marker.
func beginsKey(text string) bool {
	label := backward(text, len(text), isLabel)
	return strings.HasSuffix(text[:label], "-") && strings.HasPrefix(strings.TrimLeft(text[label:], " "), "BEGIN ")
}

// keyLine returns text up to its first line end or marker, and the length with that line end.
func keyLine(text string) (line string, length int) {
	for i := range len(text) {
		if text[i] == '\n' {
			return text[:i], i + 1
		}
		if text[i] == '-' && strings.HasPrefix(text[i:], "----") {
			return text[:i], i
		}
	}
	return text, len(text)
}

// body returns the key material of a line, which may be quoted, commented,
// numbered, part of a diff, or many lines joined by escapes.
func (k *keyState) body(line string) Span {
	var long, last Span
	for i := 0; i < len(line); i++ {
		if line[i] == '\\' {
			i++
			continue
		}
		// A leading + is more likely a diff's mark than part of the key.
		if !isBase64(line[i]) || i == 0 && line[i] == '+' {
			continue
		}
		run := Span{Start: i, End: forward(line, i, isBase64)}
		if i = run.End - 1; count(line[run.Start:run.End], isAlnum) == 0 {
			continue
		}
		if last = run; long.End == 0 && run.End-run.Start >= minKeyLine {
			long = run
		}
	}
	switch {
	case long.End > 0:
		k.inBody = true
		return Span{Start: long.Start, End: last.End}
	case last.End == 0 || isKeyHeader(line):
		return Span{}
	case k.inBody && (count(line[:last.Start], isLetter) == 0 || strings.ContainsRune(":-", rune(line[last.Start-1]))):
		k.inBody = false
		return last
	case count(line, isLetter) == 0:
		return Span{} // a blank line with its number
	}
	k.open = false
	return Span{}
}

func isKeyHeader(line string) bool {
	for _, name := range []string{"Proc-Type: ", "DEK-Info: ", "Version: ", "Comment: "} {
		if strings.Contains(line, name) {
			return true
		}
	}
	return false
}
