package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// commandTree returns the root and every command under it, as a user sees them.
func commandTree() []*cobra.Command {
	root := newCommandLine().root()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	commands := []*cobra.Command{root}
	for i := 0; i < len(commands); i++ {
		commands[i].InitDefaultHelpFlag()
		commands = append(commands, commands[i].Commands()...)
	}
	return commands
}

// manual returns the text of the READMEs and the pages under docs/, by path.
func manual(t *testing.T) map[string]string {
	t.Helper()
	pages := map[string]string{}
	for _, pattern := range []string{"README*.md", "docs/*.md", "docs/*/*.md"} {
		paths, err := filepath.Glob(filepath.Join("..", "..", pattern))
		if err != nil || len(paths) == 0 {
			t.Fatalf("no page matches %s: %v", pattern, err)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			pages[path] = string(text)
		}
	}
	return pages
}

// commandLines returns the arguments of each ambit command in text, without quoted text and the brackets of a synopsis.
func commandLines(text string) [][]string {
	text = strings.NewReplacer("\\\n", "", `\|`, "|").Replace(text)
	quoted := regexp.MustCompile(`"[^"]*"|'[^']*'|[\[\]]`)
	var lines [][]string
	for _, match := range regexp.MustCompile("(?m)(?:^ *|`|\\| |\\$\\()ambit ([^`#\n)]*)").FindAllStringSubmatch(text, -1) {
		own, _, _ := strings.Cut(quoted.ReplaceAllString(match[1], ""), " -- ")
		lines = append(lines, strings.Fields(own))
	}
	return lines
}

// checkCommandLine reports a subcommand or flag that does not exist. A word such as on|off gives alternatives.
func checkCommandLine(command *cobra.Command, words []string) error {
	if len(words) > 0 && command.HasSubCommands() && regexp.MustCompile(`^[a-z][a-z|-]*$`).MatchString(words[0]) {
		for name := range strings.SplitSeq(words[0], "|") {
			i := slices.IndexFunc(command.Commands(), func(c *cobra.Command) bool { return c.Name() == name })
			takesArgument := command.HasParent() && strings.Contains(command.Use, " ")
			if i < 0 && !takesArgument {
				return fmt.Errorf("%s has no subcommand %s", command.CommandPath(), name)
			}
			next := command
			if i >= 0 {
				next = command.Commands()[i]
			}
			if err := checkCommandLine(next, words[1:]); err != nil {
				return err
			}
		}
		return nil
	}
	for _, word := range words {
		word, _, _ = strings.Cut(strings.TrimRight(word, "."), "=")
		if name, isFlag := strings.CutPrefix(word, "--"); isFlag && command.Flag(name) == nil {
			return fmt.Errorf("%s has no flag %s", command.CommandPath(), word)
		}
	}
	return nil
}

func TestCommandsInTheManualAndInExamplesExist(t *testing.T) {
	commands := commandTree()
	texts := manual(t)
	for _, command := range commands {
		texts["the help of "+command.CommandPath()] = command.Example
	}
	checked := 0
	for name, text := range texts {
		for _, words := range commandLines(text) {
			checked++
			if err := checkCommandLine(commands[0], words); err != nil {
				t.Errorf("%s shows `ambit %s`, but %v", name, strings.Join(words, " "), err)
			}
		}
	}
	if checked == 0 {
		t.Error("found no command to check")
	}
}

func TestFlagsInTheManualExist(t *testing.T) {
	otherPrograms := strings.Fields(`jinja port predict offline enable-auto-tool-choice tool-call-parser
		enable-unsafe-webgpu disable-gpu repeats agents`)
	commands := commandTree()
	for path, text := range manual(t) {
		for _, match := range regexp.MustCompile("`--([a-z-]+)").FindAllStringSubmatch(text, -1) {
			exists := slices.ContainsFunc(commands, func(c *cobra.Command) bool { return c.Flag(match[1]) != nil })
			if !exists && !slices.Contains(otherPrograms, match[1]) {
				t.Errorf("%s shows --%s, which no command has", path, match[1])
			}
		}
	}
}

func TestHelpGroupsEveryCommandAndStartsWithRun(t *testing.T) {
	root := newCommandLine().root()
	for _, command := range root.Commands() {
		if command.GroupID == "" {
			t.Errorf("%s is in no group", command.Name())
		}
	}
	if usage := root.UsageString(); !strings.Contains(usage, "Everyday work:\n  run ") {
		t.Errorf("run is not the first command:\n%s", usage)
	}
}
