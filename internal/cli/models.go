package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"ambit/internal/catalog"
	"ambit/internal/endpoint"
	"ambit/internal/event"
	"ambit/internal/terminal"
)

func (cl *commandLine) modelsCommand() *cobra.Command {
	var choice event.ModelChoice
	command := cl.command("models [PROVIDER]", "List a provider's models, or download one to this device", cobra.MaximumNArgs(1), func(ctx context.Context, args []string) error {
		found, err := cl.Providers.Find(ctx, cmp.Or(strings.Join(args, ""), choice.Provider), choice.BaseURL)
		if err != nil {
			return err
		}
		if err := cl.useAccessFlags(found); err != nil {
			return err
		}
		models, err := cl.Providers.Models(ctx, found)
		if err != nil {
			return err
		}
		var rows [][]string
		for _, model := range cl.Providers.FactsOfListed(ctx, found, models) {
			rows = append(rows, modelRow(model))
		}
		cl.table(found.Name+" lists no models.", []string{"MODEL", "CONTEXT", "OUTPUT", "PRICE", "REASONING", "IMAGES", "SOURCE"}, rows)
		return nil
	})
	endpointFlags(command, &choice)
	cl.access.addFlags(command)
	command.Long = `List a provider's models, or download one to this device.

PRICE is the cost of a million input and output tokens; ambit price show adds cache rates and tiers.
SOURCE says where the context size comes from, followed by the price's source if that differs:
  user      you set it
  listing   the provider's list of models
  table     Ambit's model table, which ambit models refresh updates
  maker     the table's entry for the same model at the company that makes it`
	command.AddCommand(append(cl.deviceCommands(), cl.refreshCommand())...)
	return command
}

func modelRow(model endpoint.Facts) []string {
	window, output, price, levels, images := "unknown", "-", "-", "-", "-"
	sources := []string{string(model.Source)}
	if model.ContextWindow > 0 {
		window = strconv.Itoa(model.ContextWindow)
	}
	if model.MaxOutput > 0 {
		output = strconv.Itoa(model.MaxOutput)
	}
	if model.Price != nil {
		price = rate(model.Price.Input) + "/" + rate(model.Price.Output)
		sources = append(sources, string(model.Price.Source))
	}
	if model.HigherRateAbove > 0 && model.Price != nil {
		price += " up to " + strconv.Itoa(model.HigherRateAbove)
	}
	if model.Efforts != nil {
		levels = strings.Trim(fmt.Sprint(model.Efforts), "[]")
	}
	if model.NoImages() {
		images = "no"
	} else if model.Images != nil {
		images = "yes"
	}
	source := strings.TrimPrefix(strings.Join(slices.Compact(sources), ", "), ", ")
	return []string{model.ID, window, output, price, levels, images, cmp.Or(source, "-")}
}

func (cl *commandLine) refreshCommand() *cobra.Command {
	var source string
	command := cl.command("refresh", "Update Ambit's table of model limits and prices from models.dev", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		count, err := cl.Providers.RefreshCatalog(ctx, source)
		if err == nil {
			cl.out.Line("Refreshed the limits and prices of " + terminal.Count(count, "model") + ".")
		}
		return err
	})
	command.Flags().StringVar(&source, "from", catalog.Source, "the `URL` of models.dev's data, or of a mirror")
	return command
}
