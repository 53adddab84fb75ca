package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"ambit/internal/store"
)

func (cl *commandLine) lspCommand() *cobra.Command {
	// then shows the servers after a change that has worked.
	then := func(ctx context.Context, err error) error {
		if err != nil {
			return err
		}
		dir, err := os.Getwd()
		for _, finding := range cl.LanguageServerFindings(ctx, dir) {
			cl.out.Line(cl.out.Text(finding.Name) + ": " + cl.out.Text(finding.Detail))
		}
		return err
	}
	turn := func(word string) *cobra.Command {
		return cl.command(word, "Turn language servers "+word, cobra.NoArgs, func(ctx context.Context, _ []string) error {
			return then(ctx, cl.SwitchLanguageServers(ctx, word == "on"))
		})
	}
	var extensions []string
	add := cl.command("add NAME --files EXTENSIONS -- PROGRAM [ARGUMENT...]", "Add a language server that speaks on standard input and output", cobra.MinimumNArgs(2),
		func(ctx context.Context, args []string) error {
			return then(ctx, cl.AddLanguageServer(ctx, store.LanguageServer{Name: args[0], Argv: args[1:], Extensions: extensions}))
		})
	add.Flags().StringSliceVar(&extensions, "files", nil, "the `EXTENSIONS` of its files, such as c,h")
	remove := cl.command("remove NAME", "Remove a language server that you added", cobra.ExactArgs(1), func(ctx context.Context, args []string) error {
		return then(ctx, cl.RemoveLanguageServer(ctx, args[0]))
	})
	command := cl.command("lsp", "List, add and turn off language servers", cobra.NoArgs, func(ctx context.Context, _ []string) error { return then(ctx, nil) })
	command.AddCommand(add, remove, turn("on"), turn("off"))
	return command
}
