// Package dotenv reads .env files, and tells their plainly public values from the rest.
//
// Libraries disagree on the format's corners. Where they do, Parse takes the reading that
// makes a value longest, so that no part of a secret passes for a setting of its own.
package dotenv

import (
	"path/filepath"
	"strings"
)

// Entry is an assignment, or other text: a comment, or whatever is not understood.
type Entry struct {
	// Name is empty for other text.
	Name   string
	Export bool
	// Raw is the value as written, or the other text.
	Raw string
	// Comment says that other text is a comment.
	Comment bool
}

// Value is Raw without its quotes.
func (e Entry) Value() string {
	if e.Name != "" && opensQuote(e.Raw) && closingQuote(e.Raw) == len(e.Raw)-1 {
		return e.Raw[1 : len(e.Raw)-1]
	}
	return e.Raw
}

// String writes the entry in the form that every library and shell reads.
func (e Entry) String() string {
	switch {
	case e.Name == "":
		return e.Raw
	case e.Export:
		return "export " + e.Name + "=" + e.Raw
	}
	return e.Name + "=" + e.Raw
}

// IsFile reports whether a file of this name is written in the format.
func IsFile(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	switch filepath.Ext(name) {
	case ".env", ".envrc", ".flaskenv":
		return true
	case ".json", ".yaml", ".yml", ".toml", ".php", ".js", ".ts", ".gpg", ".enc", ".swp":
		return false
	}
	for _, prefix := range []string{".env.", ".env-", ".env_", ".envrc.", ".dev.vars"} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// Parse splits a decoded file into entries. It leaves out only blank space.
func Parse(text string) (entries []Entry) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for {
		if text = strings.TrimSpace(text); text == "" {
			return entries
		}
		entry, rest := parseEntry(text)
		entries, text = append(entries, entry), rest
	}
}

func parseEntry(text string) (entry Entry, rest string) {
	line, _, _ := strings.Cut(text, "\n")
	if line[0] == '#' {
		return Entry{Raw: line, Comment: true}, text[len(line):]
	}
	entry, start := parseName(line)
	end := start + valueLength(text[start:])
	if entry.Name == "" && end == 0 {
		end = len(line)
	}
	entry.Raw = strings.TrimSpace(text[start:end])
	return entry, text[end:]
}

// parseName also returns where the value starts, which is 0 if the line is no assignment.
func parseName(line string) (entry Entry, start int) {
	rest := line
	if after, found := strings.CutPrefix(line, "export"); found && strings.IndexAny(after, " \t") == 0 {
		entry.Export, rest = true, after
	}
	at := strings.IndexAny(rest, "=:")
	if at < 0 || rest[at] == ':' && !strings.HasPrefix(rest[at:], ": ") {
		return Entry{}, 0
	}
	entry.Name = strings.TrimSpace(rest[:at])
	if !isName(entry.Name) || isPadded(entry.Name, rest[at+1:]) {
		return Entry{}, 0
	}
	return entry, len(line) - len(rest) + at + 1
}

func isName(name string) bool {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
	return name != "" && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789.-") == ""
}

// isPadded reports whether a line may be base64 that ends in its padding, and so only looks like an assignment.
func isPadded(name, value string) bool {
	value, _, _ = strings.Cut(value, "#")
	usual := name == strings.ToUpper(name) && (strings.Contains(name, "_") || len(name) <= 10)
	return strings.Trim(value, "= \t") == "" && (!usual || strings.Contains(value, "="))
}

// valueLength goes to the end of the line or to a comment, and on past line ends that are quoted, escaped,
// or inside a here-document or a PEM block. What is never closed takes the rest of the file.
func valueLength(text string) int {
	for i := 0; i < len(text); i++ {
		rest, length := text[i:], 0
		switch {
		case rest[0] == '\n':
			return i
		case rest[0] == '#' && i > 0 && (text[i-1] == ' ' || text[i-1] == '\t'):
			return i
		case rest[0] == '\\':
			length = 1
		case opensQuote(rest) && (i == 0 || strings.ContainsRune(" \t=({[:", rune(text[i-1]))):
			length = closingQuote(rest)
		case strings.HasPrefix(rest, "-----BEGIN"):
			length = strings.Index(rest, "-----END")
		case strings.HasPrefix(rest, "<<") && (i == 0 || text[i-1] == ' '):
			length = -1
		}
		if length < 0 {
			break
		}
		i += length
	}
	return len(text)
}

func opensQuote(text string) bool { return strings.IndexAny(text, "\"'`") == 0 }

// closingQuote returns the index of the last byte of the string that text begins with, or -1.
func closingQuote(text string) int {
	quote := text[:1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(text, triple) {
		quote = triple
	}
	for i := len(quote); i < len(text); i++ {
		if text[i] == '\\' {
			i++
		} else if strings.HasPrefix(text[i:], quote) {
			return i + len(quote) - 1
		}
	}
	return -1
}
