package catalog

import (
	"cmp"
	"encoding/json"
	"slices"

	"ambit/internal/llm"
	"ambit/internal/msg"
)

type devRates struct {
	Input, Output float64
	CacheRead     *float64 `json:"cache_read"`
	CacheWrite    *float64 `json:"cache_write"`
}

func (r devRates) rates() llm.Rates {
	return llm.Rates{Input: r.Input, Output: r.Output, Cached: r.CacheRead, CacheWrite: r.CacheWrite}
}

type devModel struct {
	Tools     bool `json:"tool_call"`
	Reasoning bool
	Options   []struct {
		Type   string
		Values []llm.Effort
	} `json:"reasoning_options"`
	Modalities struct{ Input []string }
	Limit      struct{ Context, Input, Output int }
	Cost       *struct {
		devRates
		Tiers []struct {
			devRates
			Tier struct{ Size int }
		}
	}
}

// ReadModelsDev takes the services' models that can call tools from the api.json of models.dev.
func ReadModelsDev(content []byte) (Table, error) {
	var providers map[string]json.RawMessage
	if err := json.Unmarshal(content, &providers); err != nil {
		return nil, msg.New("catalog.not_json", "it is not a list of providers in JSON: {cause}", err)
	}
	table := Table{}
	for _, service := range Services() {
		var listed struct{ Models map[string]devModel }
		if raw, ok := providers[service.ModelsDev]; ok {
			if err := json.Unmarshal(raw, &listed); err != nil {
				return nil, msg.New("catalog.models_unreadable", "its models of {name} cannot be read: {cause}", service.Name, err)
			}
		}
		table[service.Name] = map[string]llm.ModelInfo{}
		for id, model := range listed.Models {
			if model.Tools && model.Limit.Context != 0 {
				table[service.Name][id] = model.info(id)
			}
		}
	}
	return table, nil
}

func (m devModel) info(id string) llm.ModelInfo {
	// Where the prompt has a limit of its own, that is the one that a conversation meets.
	info := llm.ModelInfo{ContextWindow: cmp.Or(m.Limit.Input, m.Limit.Context), MaxOutput: m.Limit.Output}
	if m.Modalities.Input != nil {
		info.Images = new(slices.Contains(m.Modalities.Input, "image"))
	}
	info.Efforts, info.ThinkingBudget = m.efforts(llm.FamilyOf(id))
	if m.Cost != nil {
		price := llm.Price{Rates: m.Cost.rates()}
		for _, tier := range m.Cost.Tiers {
			price.Tiers = append(price.Tiers, llm.Tier{Above: tier.Tier.Size, Rates: tier.rates()})
		}
		slices.SortFunc(price.Tiers, func(a, b llm.Tier) int { return a.Above - b.Above })
		info.Price = KnownPrice(id, price)
	}
	return info
}

// efforts are unknown for a model that reasons but takes neither a level nor a budget.
func (m devModel) efforts(family llm.Family) (levels []llm.Effort, budgeted bool) {
	if !m.Reasoning {
		return []llm.Effort{llm.EffortNone}, false
	}
	var toggle, budget bool
	for _, option := range m.Options {
		levels = append(levels, option.Values...)
		toggle = toggle || option.Type == "toggle"
		budget = budget || option.Type == "budget_tokens"
	}
	if budgeted = budget && levels == nil; budgeted {
		levels = []llm.Effort{llm.EffortLow, llm.EffortMedium, llm.EffortHigh}
	}
	// A Claude that takes a budget thinks only when it is asked to.
	if levels != nil && (toggle || budget && family == llm.Claude) {
		levels = append(levels, llm.EffortNone)
	}
	return llm.KnownEfforts(levels...), budgeted
}
