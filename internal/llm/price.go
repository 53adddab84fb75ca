package llm

import "cmp"

// Rates are US dollars for a million tokens. Where Cached or CacheWrite is nil, Input holds.
type Rates struct {
	Input      float64  `json:"input"`
	Output     float64  `json:"output"`
	Cached     *float64 `json:"cached,omitempty"`
	CacheWrite *float64 `json:"cache_write,omitempty"`
}

// All returns the rates of input, output, cache reads and cache writes.
func (r Rates) All() (input, output, cached, cacheWrite float64) {
	return r.Input, r.Output, *cmp.Or(r.Cached, &r.Input), *cmp.Or(r.CacheWrite, &r.Input)
}

// Tier holds the rates of a whole request whose prompt has more than Above tokens.
type Tier struct {
	Above int `json:"above"`
	Rates
}

// Price is what a model costs.
type Price struct {
	Rates
	// Tiers are in rising order of Above.
	Tiers  []Tier `json:"tiers,omitempty"`
	Source Source `json:"source,omitempty"`
}

// Cost returns what one request comes to, in US dollars.
func (p Price) Cost(u Usage) float64 {
	rates := p.Rates
	for _, tier := range p.Tiers {
		if u.Input > tier.Above {
			rates = tier.Rates
		}
	}
	input, output, cached, cacheWrite := rates.All()
	uncached := max(u.Input-u.Cached-u.CacheWrite, 0)
	return u.Fees + (float64(uncached)*input+float64(u.Cached)*cached+float64(u.CacheWrite)*cacheWrite+float64(u.Output)*output)/1e6
}

// HigherRateAbove returns the prompt size above which a higher rate first applies, or zero. p may be nil.
func (p *Price) HigherRateAbove() int {
	if p == nil {
		return 0
	}
	for _, tier := range p.Tiers {
		if tier.Input > p.Input || tier.Output > p.Output {
			return tier.Above
		}
	}
	return 0
}

// Plausible reports whether every rate could be a real one, and the tiers rise.
func (p Price) Plausible() bool {
	above := 0
	for _, tier := range p.Tiers {
		if tier.Above <= above || !tier.plausible() {
			return false
		}
		above = tier.Above
	}
	return p.plausible()
}

func (r Rates) plausible() bool {
	const dearest = 10_000
	input, output, cached, cacheWrite := r.All()
	return min(input, output, cached, cacheWrite) >= 0 && max(input, output, cached, cacheWrite) <= dearest
}
