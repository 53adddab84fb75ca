package policy

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"ambit/internal/tool"
)

// essential reduces a script's needs to what a person would write rules for. A filter that only
// trims the output at its end needs no rule, and a program that cannot use the network needs none for that.
func essential(needs []need) []need {
	for last := len(needs) - 1; last > 0; last-- {
		filter := needs[last].Program
		ownVariables := len(filter.Env) > 0 && !slices.Equal(filter.Env, needs[0].Program.Env)
		if ownVariables || !trimsOutput(filter) {
			break
		}
		needs = needs[:last]
	}
	if !slices.ContainsFunc(needs, func(n need) bool { return !offline(n.Program) }) {
		return needs // the network was asked for, so some rule must allow it
	}
	needs = slices.Clone(needs)
	for i, n := range needs {
		if n.Kind == KindNetwork && offline(n.Program) {
			needs[i].Kind = KindRun
		}
	}
	return needs
}

// systemName returns the name of a shell's builtin or of a program of the system's, and else "".
func systemName(program tool.Program) string {
	if name, builtin := strings.CutPrefix(program.Executable, "builtin:"); builtin {
		return name
	}
	if dir, name := path.Split(program.Executable); dir == "/usr/bin/" || dir == "/bin/" {
		return name
	}
	return ""
}

func offline(program tool.Program) bool {
	const names = "cd pwd echo true false sleep ls cat head tail grep wc cut tr uniq tee mkdir rm mv cp touch"
	return slices.Contains(strings.Fields(names), systemName(program))
}

// trimsOutput reports whether a program only passes on a part of its input, and opens no file.
func trimsOutput(program tool.Program) bool {
	pattern, known := map[string]string{
		"head": `^(-[nc] ?|-)\d+$|^$`,
		"tail": `^(-[nc] ?\+?|-)\d+$|^$`,
		"wc":   `^(-[lwc])?$`,
		"cat":  `^$`,
		"grep": `^(-[viEFcn]+ )*[^- ][^ ]*$`,
	}[systemName(program)]
	if !known {
		return false
	}
	// A space within an argument must not pass for one between two, nor the reverse.
	var arguments []string
	for _, argument := range program.Argv[1:] {
		arguments = append(arguments, strings.ReplaceAll(argument, " ", "_"))
	}
	return regexp.MustCompile(pattern).MatchString(strings.Join(arguments, " "))
}
