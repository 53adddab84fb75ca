package command

import (
	"regexp"
	"strings"
	"sync"

	"ambit/internal/proc"
)

// wantsTerminal matches how programs say that they had no terminal, or no answer to a question.
var wantsTerminal = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:\bnot|n't|\bno|requires|needs|without) (?:from |to |in |have )?(?:an? |the )?(?:interactive |controlling |real )?(?:tty|terminal)\b|` +
		`non-?interactive (?:mode|terminal|shell|session)|inappropriate ioctl|ENOTTY|/dev/tty\b|raw ?mode|terminal is dumb|dumb terminal|error opening terminal|` +
		`EOFError|EOF when reading|BdbQuit|ExitPromptError|(?:\[y/n\]|\(y/n\))[?: ]*(?:abort\w*\W*)?$`)
})

// endsAtPrompt reports whether the last line is a debugger's prompt or a question. Such programs take the end of their input for an order to quit.
func endsAtPrompt(output string) bool {
	output = strings.TrimSuffix(output, "\n")
	for _, ending := range []string{"(Pdb) ", "(gdb) ", "(lldb) ", "(dlv) ", "> ", "? "} {
		if strings.HasSuffix(output, ending) && !strings.HasSuffix(output, "\n> ") { // that is an empty line of a quotation or a diff
			return true
		}
	}
	return false
}

// explainTerminal returns the note for a command that lacked a terminal or input, or that lacked something because it has a terminal. Otherwise it returns "".
func (e *execution) explainTerminal(output string, failed bool) string {
	wanted := failed && wantsTerminal().MatchString(strings.TrimSpace(output)) || e.stdin == "" && endsAtPrompt(output)
	switch {
	case e.terminal != nil && !failed && strings.Contains(output, ".lock': Read-only file system"):
		return "Sandbox: Git's folder is read-only in a terminal. Run Git without one, with its answers as stdin"
	case e.terminal != nil || e.readOnly || !wanted:
		return ""
	case proc.HasTerminals:
		return "It may have wanted a terminal or input. Pass the answers as stdin, or run it with terminal: true and then type into it"
	}
	return "It may have wanted a terminal or input. Pass the answers as stdin, or use its flags for running without questions"
}
