// Generate prints the built-in table of models. Its sources are the api.json of models.dev, and the data of
// the npm package @earendil-works/pi-ai, which corrects that against the services and so wins.
// Of two prices, though, the table takes the higher rates and keeps every tier.
//
//	go run ./internal/catalog/generate api.json pi-ai/dist/providers/data >internal/catalog/models.tsv
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"ambit/internal/catalog"
	"ambit/internal/llm"
)

func main() {
	if err := generate(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

func generate(args []string) error {
	if len(args) != 2 {
		return errors.New("give the api.json of models.dev, and pi-ai's folder of data")
	}
	content, err := os.ReadFile(args[0])
	if err != nil {
		return err
	}
	table, err := catalog.ReadModelsDev(content)
	if err != nil {
		return err
	}
	for _, service := range catalog.Services() {
		earlier := table[service.Name]
		if service.Name == "openrouter" {
			// pi-ai has all that OpenRouter still offers, at prices that move by the week. Only a tier is worth keeping.
			table[service.Name] = map[string]llm.ModelInfo{}
			earlier = tieredPrices(earlier)
		}
		if err := overlay(table[service.Name], earlier, filepath.Join(args[1], service.Pi+".json")); err != nil {
			return err
		}
	}
	var manifest struct{ GeneratedAt time.Time }
	if err := readJSON(filepath.Join(args[1], ".manifest.json"), &manifest); err != nil {
		return err
	}
	encoded, err := table.Encode(manifest.GeneratedAt)
	if err != nil {
		return err
	}
	_, err = os.Stdout.Write(encoded)
	return err
}

func readJSON(path string, into any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(content, into)
}

func tieredPrices(models map[string]llm.ModelInfo) map[string]llm.ModelInfo {
	tiered := map[string]llm.ModelInfo{}
	for id, info := range models {
		if info.Price.HigherRateAbove() > 0 {
			tiered[id] = llm.ModelInfo{Price: info.Price}
		}
	}
	return tiered
}

func overlay(models, earlier map[string]llm.ModelInfo, path string) error {
	var protocols map[string]map[string]piModel
	if err := readJSON(path, &protocols); err != nil {
		return err
	}
	for _, listed := range protocols {
		for _, model := range listed {
			if model.Type == "chat" {
				models[model.ID] = model.info(earlier[model.ID])
			}
		}
	}
	return nil
}

type piRates struct{ Input, Output, CacheRead, CacheWrite float64 }

// rates takes a cache rate of zero for none.
func (r piRates) rates() llm.Rates {
	rates := llm.Rates{Input: r.Input, Output: r.Output}
	if r.CacheRead > 0 {
		rates.Cached = &r.CacheRead
	}
	if r.CacheWrite > 0 {
		rates.CacheWrite = &r.CacheWrite
	}
	return rates
}

type piModel struct {
	ID, Type, API            string
	Reasoning                bool
	Input                    []string
	ContextWindow, MaxTokens int
	// ThinkingLevelMap has null for a level that the model lacks.
	ThinkingLevelMap map[llm.Effort]*string
	Compat           struct{ ForceAdaptiveThinking bool }
	Cost             struct {
		piRates
		Tiers []struct {
			piRates
			InputTokensAbove int
		}
	}
}

// info keeps of the earlier entry what pi-ai has no field for.
func (m piModel) info(earlier llm.ModelInfo) llm.ModelInfo {
	info := llm.ModelInfo{ContextWindow: m.ContextWindow, MaxOutput: m.MaxTokens, Images: new(slices.Contains(m.Input, "image"))}
	if earlier.ContextWindow+m.MaxTokens == m.ContextWindow && earlier.ContextWindow > 0 {
		info.ContextWindow = earlier.ContextWindow // the prompt's own limit
	}
	switch {
	case !m.Reasoning:
		info.Efforts = []llm.Effort{llm.EffortNone}
	case m.API == "anthropic-messages":
		info.Efforts, info.ThinkingBudget = m.efforts(), !m.Compat.ForceAdaptiveThinking
	case m.ThinkingLevelMap != nil:
		info.Efforts = m.efforts()
	case earlier.CanReason():
		info.Efforts, info.ThinkingBudget = earlier.Efforts, earlier.ThinkingBudget
	}
	price := llm.Price{Rates: m.Cost.rates()}
	for _, tier := range m.Cost.Tiers {
		price.Tiers = append(price.Tiers, llm.Tier{Above: tier.InputTokensAbove, Rates: tier.rates()})
	}
	if price.Input >= 0 { // a router's is negative
		info.Price = catalog.HigherPrice(catalog.KnownPrice(m.ID, price), earlier.Price)
	}
	return info
}

// efforts takes the four usual levels unless the map denies them, and the others only if it has them.
func (m piModel) efforts() (levels []llm.Effort) {
	usual := []llm.Effort{llm.EffortNone, llm.EffortLow, llm.EffortMedium, llm.EffortHigh}
	for _, level := range llm.Efforts() {
		name := level
		if level == llm.EffortNone {
			name = "off"
		}
		if sent, mapped := m.ThinkingLevelMap[name]; sent != nil || !mapped && slices.Contains(usual, level) {
			levels = append(levels, level)
		}
	}
	return levels
}
