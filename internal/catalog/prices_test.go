package catalog

import (
	"reflect"
	"testing"

	"ambit/internal/llm"
)

func TestOfTwoPricesTheHigherRatesAndTheTiersHold(t *testing.T) {
	tiers := []llm.Tier{{Above: 200, Rates: llm.Rates{Input: 4, Output: 15, Cached: new(0.4)}}}
	flat := &llm.Price{Rates: llm.Rates{Input: 2, Output: 7, Cached: new(0.2)}}
	tiered := &llm.Price{Rates: llm.Rates{Input: 1, Output: 10}, Tiers: tiers}
	want := &llm.Price{Rates: llm.Rates{Input: 2, Output: 10, Cached: new(0.2)}, Tiers: tiers}
	for _, got := range []*llm.Price{HigherPrice(flat, tiered), HigherPrice(tiered, flat)} {
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v", got)
		}
	}
}

func TestGeminiProHasItsTierAtBothOfGooglesServices(t *testing.T) {
	for _, address := range []string{"https://generativelanguage.googleapis.com/v1beta", "https://aiplatform.googleapis.com/v1"} {
		for _, id := range []string{"gemini-2.5-pro", "gemini-3.1-pro-preview", "gemini-3.1-pro-preview-customtools"} {
			if got := Open("").Lookup(address, id).HigherRateAbove; got != 200_000 {
				t.Errorf("%s at %s is dearer above %d", id, address, got)
			}
		}
	}
}

func TestARefreshThatSaysNothingOfATierKeepsIt(t *testing.T) {
	table := Table{"gemini": {"gemini-2.5-pro": {Price: &llm.Price{Rates: llm.Rates{Input: 1, Output: 2}}}}}
	table.keepTiers()
	if got := table["gemini"]["gemini-2.5-pro"].Price; got.Input != 1 || got.HigherRateAbove() != 200_000 {
		t.Errorf("got %+v", got)
	}
}
