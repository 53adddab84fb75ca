package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ambit/internal/extension"
	"ambit/internal/msg"
	"ambit/internal/terminal"
)

// ensureExtensionTrust trusts the hooks and MCP servers with these hashes, and asks about the others if there is somebody to ask.
func (cl *commandLine) ensureExtensionTrust(ctx context.Context, workspace string, hashes []string) error {
	if len(hashes) == 0 && cl.console == nil {
		return nil
	}
	return cl.InLibrary(ctx, workspace, func(l *extension.Library) error {
		all, _ := cl.Runnables(ctx, l)
		for _, hash := range hashes {
			if err := l.TrustHash(ctx, all, hash, true); err != nil {
				return err
			}
		}
		if cl.console == nil || l.Workspace == nil {
			return nil
		}
		return cl.askRunnables(ctx, l, all)
	})
}

// askRunnables asks about those on which the user has not decided.
func (cl *commandLine) askRunnables(ctx context.Context, l *extension.Library, all []extension.Runnable) error {
	trustOf, err := l.TrustStates(ctx)
	if err != nil {
		return err
	}
	waiting := slices.DeleteFunc(all, func(r extension.Runnable) bool { return trustOf(r) != extension.Unreviewed })
	if len(waiting) == 0 {
		return nil
	}
	screen := cl.console.Screen
	screen.Say(msg.New("trust.runnables", "These are new or have changed, and do not run unless you trust them:\n"))
	for _, r := range waiting {
		screen.Line(cl.describeRunnable(ctx, screen, l, r, "") + "\n")
	}
	prompt := screen.Text(msg.New("trust.ask_runnables", "Trust them? [yes/no/each/later]"))
	word, _, err := cl.console.Choose(ctx, prompt, "later", "yes", "no", "each", "later")
	if err != nil || word == "later" {
		return err
	}
	for _, r := range waiting {
		trusted := word == "yes"
		if word == "each" {
			screen.Line(cl.describeRunnable(ctx, screen, l, r, ""))
			if trusted, err = cl.console.Confirm(ctx, screen.Text(msg.New("trust.ask_runnable", "Trust it?"))); err != nil {
				return err
			}
		}
		if err := l.Trust(ctx, r, trusted); err != nil {
			return err
		}
	}
	return nil
}

// describeRunnable shows all that would run. Its lines are marked, so that none can pass for Ambit's own.
func (cl *commandLine) describeRunnable(ctx context.Context, screen *terminal.Screen, l *extension.Library, r extension.Runnable, note string) string {
	heading := msg.New("trust.hook", "Hook {name}, from {path}", r.Name, r.Path)
	if r.Kind == extension.RunsServer {
		heading = msg.New("trust.server", "MCP server {name}, from {path}", r.Name, r.Path)
	}
	lines := []string{terminal.Name(screen.Text(heading) + note)}
	for line := range strings.SplitSeq(r.Runs, "\n") {
		lines = append(lines, "  | "+terminal.Name(line))
	}
	for _, script := range r.Scripts {
		lines = append(lines, "  "+screen.Text(msg.New("trust.script", "with {script} as it is now", terminal.Name(script))))
	}
	if r.Kind == extension.RunsServer {
		if s, err := cl.MCP().Server(ctx, l.Owner(r.Scope), r.Name); err == nil {
			for _, warning := range cl.MCP().Warnings(ctx, s) {
				lines = append(lines, "  "+terminal.Name(screen.Text(warning)))
			}
		}
	}
	return strings.Join(append(lines, "  "+screen.Text(msg.New("trust.hash", "hash {hash}", r.Hash))), "\n")
}

func (cl *commandLine) hooksCommand() *cobra.Command {
	e := &extensionCommand{cli: cl}
	decide := func(trusted bool) libraryAction {
		return func(ctx context.Context, l *extension.Library, hashes []string) error {
			all, _ := cl.Runnables(ctx, l)
			if len(hashes) == 0 && cl.console != nil {
				return cl.askRunnables(ctx, l, all)
			} else if len(hashes) == 0 {
				return usageError("cannot ask without a terminal; pass the hashes that `ambit hooks` shows")
			}
			for _, hash := range hashes {
				if err := l.TrustHash(ctx, all, hash, trusted); err != nil {
					return err
				}
				verb := "Declined "
				if trusted {
					verb = "Trusted "
				}
				cl.out.Line(verb + terminal.Name(hash))
			}
			return nil
		}
	}
	return e.list("hooks", "List, trust or decline hooks and the folder's MCP servers", cl.listRunnables,
		e.sub("trust [HASH...]", "Let hooks or MCP servers run; without a hash, review each new one", cobra.ArbitraryArgs, decide(true)),
		e.sub("decline HASH...", "Block hooks or MCP servers, and stop asking about them", cobra.MinimumNArgs(1), decide(false)))
}

func (cl *commandLine) listRunnables(ctx context.Context, l *extension.Library) (extension.Problems, error) {
	all, problems := cl.Runnables(ctx, l)
	trustOf, err := l.TrustStates(ctx)
	if err != nil {
		return nil, err
	}
	for _, r := range all {
		cl.out.Line(cl.describeRunnable(ctx, cl.out, l, r, ": "+string(trustOf(r))))
	}
	if len(all)+len(problems) == 0 {
		cl.err.Line("There are no hooks. They go in .assistant/hooks.json.")
	}
	return problems, nil
}
