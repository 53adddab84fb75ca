package catalog

import (
	"cmp"

	"ambit/internal/llm"
)

// HigherPrice settles two sources' prices on the safe side for a budget: each rate is the higher one, and
// the tiers are other's where price has none. Either may be nil, and a nil price stays so.
func HigherPrice(price, other *llm.Price) *llm.Price {
	if price == nil || other == nil {
		return price
	}
	settled := *price
	settled.Rates = higher(price.Rates, other.Rates)
	settled.Tiers = nil
	for _, tier := range price.Tiers {
		for _, theirs := range other.Tiers {
			if theirs.Above == tier.Above {
				tier.Rates = higher(tier.Rates, theirs.Rates)
			}
		}
		settled.Tiers = append(settled.Tiers, tier)
	}
	return withTiers(&settled, other)
}

// withTiers gives a price that says nothing of tiers those of other, at no less than its own rates. Either may be nil.
func withTiers(price, other *llm.Price) *llm.Price {
	if price == nil || other == nil || len(price.Tiers) > 0 {
		return price
	}
	tiered := *price
	for _, tier := range other.Tiers {
		tiered.Tiers = append(tiered.Tiers, llm.Tier{Above: tier.Above, Rates: higher(tier.Rates, price.Rates)})
	}
	return &tiered
}

func higher(a, b llm.Rates) llm.Rates {
	return llm.Rates{
		Input: max(a.Input, b.Input), Output: max(a.Output, b.Output),
		Cached: higherGiven(a.Cached, b.Cached), CacheWrite: higherGiven(a.CacheWrite, b.CacheWrite),
	}
}

func higherGiven(a, b *float64) *float64 {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return new(max(*a, *b))
}

// keepTiers gives a refreshed table the built-in tiers where its source has none.
func (t Table) keepTiers() {
	known := Catalog{[]string{builtIn}}
	for service, models := range t {
		for id, info := range models {
			earlier, _ := known.find(service, id) // an unknown model has no price
			info.Price = withTiers(info.Price, earlier.Price)
			models[id] = info
		}
	}
}
