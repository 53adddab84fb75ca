package policy

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"ambit/internal/tool"
)

// historyExpansion matches what an interactive shell replaces by a part of an earlier line.
var historyExpansion = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\s*(\^|fc\b)|(^|[^$\\{\[])![^\s=("']`) })

// typedLines returns input for a terminal as the lines that it is part of, without the keys that only end something.
func typedLines(input *tool.Input) string {
	text := strings.ReplaceAll(input.Earlier+input.Sent, "\x03", "\n")
	return strings.TrimRight(text, "\x04\x1a")
}

// asShellInput is what a shell makes of typed lines. Keys that edit, complete or recall a line could make it anything.
func asShellInput(lines string) string {
	if strings.ContainsFunc(lines, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) || historyExpansion().MatchString(lines) {
		return unknownWords
	}
	return lines
}

// typed adds the commands that typed lines plainly spell. Any program may have started a shell, or pass a line to one.
func (c *commandLines) typed(lines string) {
	for line := range strings.Lines(lines) {
		var found commandLines
		found.script(strings.TrimPrefix(strings.TrimLeft(line, " :!"), "shell "), "")
		for _, spelled := range found.lines {
			if !strings.ContainsAny(spelled, unknownWord+unknownWords) {
				c.lines = append(c.lines, spelled)
			}
		}
	}
}
