package cli

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ambit/internal/app"
	"ambit/internal/terminal"
	"ambit/internal/truncate"
)

const (
	// completionTimeout keeps a locked data folder from holding up the shell for good.
	completionTimeout = 10 * time.Second
	descriptionLength = 70
)

// candidate is a word that a shell may offer.
type candidate struct{ word, description string }

// typed is the command line that is being completed.
type typed struct {
	command *cobra.Command
	args    []string
	// prefix is the start of the word under the cursor.
	prefix string
}

// flag returns the value of a flag, or "" if the command has none of that name.
func (t typed) flag(name string) string {
	if flag := t.command.Flag(name); flag != nil {
		return flag.Value.String()
	}
	return ""
}

// completer lists candidates, the likeliest first. It makes no request and asks nothing, and offers
// nothing of what it cannot read. The commandLine's App is nil if there is no data folder yet.
type completer func(context.Context, typed) []candidate

// argumentCompleters has a completer for each argument of a command.
func (cl *commandLine) argumentCompleters(command *cobra.Command) []completer {
	switch path := strings.TrimPrefix(command.CommandPath(), "ambit "); {
	case path == "history show" || path == "history export" || path == "audit":
		return []completer{cl.completeConversations}
	case path == "undo" || path == "redo" || path == "changes":
		return []completer{cl.completeRuns}
	case path == "models":
		return []completer{cl.completeProviders}
	case path == "provider remove" || path == "provider default":
		return []completer{cl.completeSavedProviders}
	case strings.HasSuffix(command.Use, " PROVIDER MODEL"):
		return []completer{cl.completeProviders, cl.completeModels}
	case strings.HasPrefix(path, "worktree ") && strings.Contains(command.Use, "ID"):
		return []completer{cl.completeWorktrees}
	case strings.HasPrefix(path, "goal ") && strings.Contains(command.Use, "ID"):
		return []completer{cl.completeGoals}
	}
	return nil
}

func (cl *commandLine) flagCompletion(command *cobra.Command, flag *pflag.Flag) cobra.CompletionFunc {
	if choice, is := flag.Value.(interface{ words() []string }); is {
		return cobra.FixedCompletions(choice.words(), cobra.ShellCompDirectiveNoFileComp)
	}
	switch {
	case flag.Name == "provider":
		return cl.completion(cl.completeProviders)
	case flag.Name == "model" || flag.Name == "attempt-model":
		return cl.completion(cl.completeModels)
	case flag.Name == "resume" && command.Parent().Name() == "goal":
		return cl.completion(cl.completeGoals)
	case flag.Name == "resume":
		return cl.completion(cl.completeResumable)
	}
	return nil
}

// addCompletions tells shells what to offer for a command and those under it.
func (cl *commandLine) addCompletions(command *cobra.Command) {
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if complete := cl.flagCompletion(command, flag); complete != nil {
			_ = command.RegisterFlagCompletionFunc(flag.Name, complete) // the flag exists
		}
	})
	if completers := cl.argumentCompleters(command); completers != nil {
		command.ValidArgsFunction = func(command *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
			if len(args) >= len(completers) {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return cl.completion(completers[len(args)])(command, args, prefix)
		}
	}
	for _, inner := range command.Commands() {
		cl.addCompletions(inner)
	}
}

// completion opens the data folder for a completer, if there is one, and makes its candidates safe for a shell.
func (cl *commandLine) completion(complete completer) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, prefix string) (lines []string, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(command.Context(), completionTimeout)
		defer cancel()
		if config := (app.Config{Version: version(), Environ: cl.environ}); app.Exists(config) {
			var err error
			if cl.App, err = app.Open(ctx, config); err == nil {
				defer cl.Close()
			}
		}
		// A shell puts the word on the command line as it is, and a provider chooses the names of its models.
		plain, seen := regexp.MustCompile(`^[\pL\d][\pL\d._:/@+-]*$`), map[string]bool{}
		for _, c := range complete(ctx, typed{command, args, prefix}) {
			if strings.HasPrefix(c.word, prefix) && plain.MatchString(c.word) && !seen[c.word] {
				seen[c.word] = true
				lines = append(lines, cobra.CompletionWithDesc(c.word, truncate.End(terminal.Name(c.description), descriptionLength)))
			}
		}
		return lines, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}
