package screen

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Key is a key as xterm sends it.
type Key string

// keys has a line for each: what it sends, and its names.
const keys = "\r enter return cr\n\t tab\n\x1b escape esc\n\x7f backspace bs\n\x1b[Z shift-tab backtab\n" +
	"\x1b[A up arrowup\n\x1b[B down arrowdown\n\x1b[C right arrowright\n\x1b[D left arrowleft\n\x1b[H home\n\x1b[F end\n" +
	"\x1b[2~ insert\n\x1b[3~ delete del\n\x1b[5~ pageup pgup\n\x1b[6~ pagedown pgdn\n" +
	"\x1bOP f1\n\x1bOQ f2\n\x1bOR f3\n\x1bOS f4\n\x1b[15~ f5\n\x1b[17~ f6\n\x1b[18~ f7\n\x1b[19~ f8\n\x1b[20~ f9\n\x1b[21~ f10\n\x1b[23~ f11\n\x1b[24~ f12"

// ParseKey reads a key's name, such as Enter, Ctrl-C, Alt-b or q.
func ParseKey(name string) (Key, error) {
	if r, size := utf8.DecodeRuneInString(name); size == len(name) && size > 0 && unicode.IsPrint(r) {
		return Key(name), nil
	}
	folded := strings.ToLower(strings.Replace(name, "+", "-", 1))
	if folded == "space" {
		return " ", nil
	}
	for line := range strings.SplitSeq(keys, "\n") {
		if sent, names, _ := strings.Cut(line, " "); strings.Contains(" "+names+" ", " "+folded+" ") {
			return Key(sent), nil
		}
	}
	for _, prefix := range []string{"ctrl-", "control-", "c-", "^"} {
		if rest, found := strings.CutPrefix(folded, prefix); found && len(rest) == 1 && strings.ContainsAny(rest, `@abcdefghijklmnopqrstuvwxyz[\]^_`) {
			return Key(rune(rest[0] & 0x1f)), nil
		}
	}
	if strings.HasPrefix(folded, "alt-") {
		if key, err := ParseKey(name[len("alt-"):]); err == nil {
			return "\x1b" + key, nil
		}
	}
	return "", fmt.Errorf("there is no key %.40q. Use single characters, Enter, Tab, Space, Escape, Backspace, Delete, Up, Down, Left, Right, "+
		"Home, End, PageUp, PageDown, Shift-Tab, F1 to F12, Ctrl-X or Alt-X, with spaces between them. Text goes in stdin", name)
}

// Encode returns what a key sends in the mode that the program has set.
func (s *Screen) Encode(key Key) string {
	if s.applicationKeys && len(key) == 3 && key[:2] == "\x1b[" && strings.ContainsAny(string(key[2:]), "ABCDHF") {
		return "\x1bO" + string(key[2:])
	}
	return string(key)
}
