package cli

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"ambit/internal/event"
)

func (a *app) modelsCommand() *cobra.Command {
	var choice event.ModelChoice
	command := a.command("models [PROVIDER]", "List a provider's models, or download one to this device", cobra.MaximumNArgs(1), func(ctx context.Context, args []string) error {
		found, err := a.providers.Find(ctx, cmp.Or(strings.Join(args, ""), choice.Provider), choice.BaseURL)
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
	command.AddCommand(a.deviceCommands()...)
	return command
}
