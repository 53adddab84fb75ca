package cli

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"ambit/internal/event"
)

func (a *app) modelsCommand() *cobra.Command {
	var choice event.ModelChoice
	command := a.command("models", "List a provider's models with their context sizes", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		found, err := a.providers.Find(ctx, choice.Provider, choice.BaseURL)
		if err != nil {
			return err
		}
		models, err := a.providers.Models(ctx, found, "")
		if err != nil {
			return err
		}
		var rows [][]string
		for _, model := range models {
			window := "unknown"
			if model.ContextWindow > 0 {
				window = strconv.Itoa(model.ContextWindow)
			}
			rows = append(rows, []string{model.ID, window})
		}
		a.table(found.Name+" lists no models.", []string{"MODEL", "CONTEXT"}, rows)
		return nil
	})
	endpointFlags(command, &choice)
	return command
}
