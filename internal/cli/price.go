package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/spf13/cobra"

	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/store"
)

func (cl *commandLine) priceCommand() *cobra.Command {
	remove := cl.command("remove PROVIDER MODEL", "Remove a price that you set", cobra.ExactArgs(2), func(ctx context.Context, args []string) error {
		err := cl.Store.RemovePrice(ctx, args[0], args[1])
		if errors.Is(err, store.ErrNotFound) {
			return usageError("no price is set for %s of %s; `ambit price` lists them", args[1], args[0])
		}
		return err
	})
	show := cl.command("show PROVIDER MODEL", "Show a model's price, and where it comes from", cobra.ExactArgs(2), cl.showPrice)
	return cl.withList("price", "Show or set the model prices used for costs and budgets", cl.listPrices, show, cl.setPriceCommand(), remove)
}

func (cl *commandLine) setPriceCommand() *cobra.Command {
	var (
		price              store.Price
		cached, cacheWrite float64
		command            *cobra.Command
	)
	command = cl.command("set PROVIDER MODEL", "Set a model's price, in US dollars per million tokens", cobra.ExactArgs(2), func(ctx context.Context, args []string) error {
		flags := command.Flags()
		for _, dollars := range []float64{price.Input, price.Output, cached, cacheWrite} {
			if dollars < 0 || math.IsNaN(dollars) || math.IsInf(dollars, 0) {
				return usageError("a price must be a number of dollars, zero or more")
			}
		}
		if price.Provider, price.Model = args[0], args[1]; flags.Changed("cached") {
			price.Cached = &cached
		}
		if flags.Changed("cache-write") {
			price.CacheWrite = &cacheWrite
		}
		return cl.setPrice(ctx, price)
	})
	flags := command.Flags()
	flags.Float64Var(&price.Input, "input", 0, "`dollars` per million input tokens")
	flags.Float64Var(&price.Output, "output", 0, "`dollars` per million output tokens")
	flags.Float64Var(&cached, "cached", 0, "`dollars` per million tokens read from the cache (default: the input price)")
	flags.Float64Var(&cacheWrite, "cache-write", 0, "`dollars` per million tokens written to the cache (default: the input price)")
	command.MarkFlagsOneRequired("input", "output")
	command.MarkFlagsRequiredTogether("input", "output")
	return command
}

func (cl *commandLine) setPrice(ctx context.Context, price store.Price) error {
	saved, err := cl.Store.Prices(ctx)
	for _, old := range saved {
		if old.Provider == price.Provider && old.Model == price.Model {
			input, output, cached, cacheWrite := old.Rates().All()
			err = cl.confirmLoss(ctx, fmt.Sprintf("This replaces the price that you set: input %s, output %s, cached %s, cache write %s.",
				rate(input), rate(output), rate(cached), rate(cacheWrite)))
		}
	}
	if err != nil {
		return err
	}
	return cl.Store.SavePrice(ctx, price)
}

// listPrices shows the user's prices, and those that apply to the providers' own models.
func (cl *commandLine) listPrices(ctx context.Context, _ []string) error {
	prices, err := cl.Store.Prices(ctx)
	if err != nil {
		return err
	}
	saved, err := cl.Store.Providers(ctx)
	if err != nil {
		return err
	}
	if unsaved, err := cl.Providers.Find(ctx, "", ""); err == nil && len(saved) == 0 {
		saved = append(saved, unsaved)
	}
	var rows [][]string
	for _, p := range prices {
		rows = append(rows, priceRows(p.Provider, p.Model, llm.Price{Rates: p.Rates(), Source: llm.FromUser})...)
	}
	for _, p := range saved {
		if facts := cl.Providers.Facts(ctx, event.ModelChoice{Provider: p.Name}); facts.Price != nil && facts.Price.Source != llm.FromUser {
			rows = append(rows, priceRows(p.Name, facts.ID, *facts.Price)...)
		}
	}
	cl.priceTable(rows)
	return nil
}

func (cl *commandLine) showPrice(ctx context.Context, args []string) error {
	if _, err := cl.Providers.Find(ctx, args[0], ""); err != nil {
		return err
	}
	price := cl.Providers.Facts(ctx, event.ModelChoice{Provider: args[0], Model: args[1]}).Price
	if price == nil {
		return usageError("no price is known for %[2]s of %[1]s. Set one with: ambit price set %[1]s %[2]s --input DOLLARS --output DOLLARS", args[0], args[1])
	}
	cl.priceTable(priceRows(args[0], args[1], *price))
	return nil
}

func (cl *commandLine) priceTable(rows [][]string) {
	cl.table("You have set no prices. `ambit price show PROVIDER MODEL` shows a built-in price, and `ambit price set` overrides it.", []string{"PROVIDER", "MODEL", "INPUT", "OUTPUT", "CACHED", "CACHE WRITE", "PROMPT", "SOURCE"}, rows)
}

// priceRows has a row for each tier.
func priceRows(provider, model string, price llm.Price) (rows [][]string) {
	for _, tier := range append([]llm.Tier{{Rates: price.Rates}}, price.Tiers...) {
		prompt := "any"
		if tier.Above > 0 {
			prompt = "over " + strconv.Itoa(tier.Above)
		} else if len(price.Tiers) > 0 {
			prompt = "up to " + strconv.Itoa(price.Tiers[0].Above)
		}
		input, output, cached, cacheWrite := tier.All()
		rows = append(rows, []string{provider, model, rate(input), rate(output), rate(cached), rate(cacheWrite), prompt, string(price.Source)})
	}
	return rows
}

func rate(dollars float64) string { return "$" + strconv.FormatFloat(dollars, 'f', -1, 64) }
