package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"ambit/internal/acp"
	"ambit/internal/event"
)

func (cl *commandLine) acpCommand() *cobra.Command {
	var choice event.ModelChoice
	command := cl.command("acp", "Run as an editor's agent, using the Agent Client Protocol", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		cl.console = nil // the editor asks
		if cl.access.given() {
			found, err := cl.Providers.Find(ctx, choice.Provider, choice.BaseURL)
			if err == nil {
				err = cl.useAccessFlags(found)
			}
			if err != nil {
				return err
			}
		}
		return acp.Serve(ctx, os.Stdin, os.Stdout, acp.Config{App: cl.App, Choice: choice, Log: os.Stderr})
	})
	modelFlags(command, &choice)
	cl.access.addFlags(command)
	return command
}
