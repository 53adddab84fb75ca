package cli

import (
	"context"
	"errors"
	"math"
	"strconv"

	"github.com/spf13/cobra"

	"ambit/internal/store"
)

func (a *app) priceCommand() *cobra.Command {
	remove := a.command("remove PROVIDER MODEL", "Forget a model's price", cobra.ExactArgs(2), func(ctx context.Context, args []string) error {
		err := a.store.RemovePrice(ctx, args[0], args[1])
		if errors.Is(err, store.ErrNotFound) {
			return usageError("no price is set for %s of %s; `ambit price` lists them", args[1], args[0])
		}
		return err
	})
	return a.withList("price", "Set what models cost, for usage and budgets in money", a.listPrices, a.setPriceCommand(), remove)
}

func (a *app) setPriceCommand() *cobra.Command {
	var (
		price              store.Price
		cached, cacheWrite float64
		command            *cobra.Command
	)
	command = a.command("set PROVIDER MODEL", "Set a model's price, in US dollars for a million tokens", cobra.ExactArgs(2), func(ctx context.Context, args []string) error {
		flags := command.Flags()
		for _, rate := range []float64{price.Input, price.Output, cached, cacheWrite} {
			if rate < 0 || math.IsNaN(rate) || math.IsInf(rate, 0) {
				return usageError("a price is a number of dollars, zero or more")
			}
		}
		if price.Provider, price.Model = args[0], args[1]; flags.Changed("cached") {
			price.Cached = &cached
		}
		if flags.Changed("cache-write") {
			price.CacheWrite = &cacheWrite
		}
		return a.store.SavePrice(ctx, price)
	})
	flags := command.Flags()
	flags.Float64Var(&price.Input, "input", 0, "`dollars` for tokens read")
	flags.Float64Var(&price.Output, "output", 0, "`dollars` for tokens written")
	flags.Float64Var(&cached, "cached", 0, "`dollars` for tokens read from the cache (default: as input)")
	flags.Float64Var(&cacheWrite, "cache-write", 0, "`dollars` for tokens written to the cache (default: as input)")
	command.MarkFlagsOneRequired("input", "output")
	command.MarkFlagsRequiredTogether("input", "output")
	return command
}

func (a *app) listPrices(ctx context.Context, _ []string) error {
	prices, err := a.store.Prices(ctx)
	var rows [][]string
	for _, p := range prices {
		row := []string{p.Provider, p.Model}
		for _, rate := range []*float64{&p.Input, &p.Output, p.Cached, p.CacheWrite} {
			if rate == nil {
				rate = &p.Input
			}
			row = append(row, "$"+strconv.FormatFloat(*rate, 'f', -1, 64))
		}
		rows = append(rows, row)
	}
	a.table("No price is set. `ambit price set --help` says how.", []string{"PROVIDER", "MODEL", "INPUT", "OUTPUT", "CACHED", "CACHE WRITE"}, rows)
	return err
}
