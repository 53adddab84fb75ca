package git

import (
	"fmt"
	"os"
	"strings"
)

// setting is one configuration entry. As Git lists them, the first and last
// parts of a key are in lower case.
type setting struct {
	key, value string
}

// fixedOverrides apply whatever the configuration holds.
func fixedOverrides() []setting {
	return []setting{
		{"core.fsmonitor", ""},
		{"core.hooksPath", os.DevNull},
		{"core.quotePath", "false"},
		{"color.ui", "false"},
		// Refreshing takes index.lock, even with optional locks off.
		{"diff.autoRefreshIndex", "false"},
		{"diff.submodule", "short"},
		{"status.submoduleSummary", "false"},
		{"submodule.recurse", "false"},
		{"log.showSignature", "false"},
		{"gpg.program", ""},
		{"gpg.x509.program", ""},
		{"gpg.ssh.program", ""},
	}
}

// overridesFor returns what disarms a configuration key, if it names a program.
//
// The user's own filters go too: a repository chooses which of them run, and
// some, such as Git LFS, take further commands from its configuration.
func overridesFor(key string) []setting {
	section, _, _ := strings.Cut(key, ".")
	last := strings.LastIndexByte(key, '.') + 1
	switch stem, name := key[:last], key[last:]; section + " " + name {
	case "filter clean", "filter smudge", "filter process":
		return []setting{{key, ""}, {stem + "required", "false"}}
	case "diff external", "diff command", "diff textconv", "merge driver", "gpg program":
		return []setting{{key, ""}}
	case "hook command":
		return []setting{{stem + "enabled", "false"}}
	}
	return nil
}

// safetyOptions returns the options that a command needs beyond the overrides:
// Git takes an emptied diff program for one that failed, and .gitmodules
// outranks the setting that would keep it out of submodules.
func safetyOptions(command string) []string {
	switch command {
	case "diff", "diff-files", "diff-index", "diff-tree", "log", "show":
		return []string{"--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"}
	case "status":
		return []string{"--ignore-submodules=dirty"}
	case "blame":
		return []string{"--no-textconv"}
	}
	return nil
}

// asVariables passes settings through the environment, which, unlike -c, can
// carry a key with an equals sign in it.
func asVariables(settings []setting) []string {
	variables := []string{fmt.Sprintf("GIT_CONFIG_COUNT=%d", len(settings))}
	for i, s := range settings {
		variables = append(variables, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, s.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, s.value))
	}
	return variables
}
