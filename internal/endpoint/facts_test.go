package endpoint

import (
	"testing"

	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/store"
	"ambit/internal/vault"
)

func bookWith(t *testing.T, environ ...string) Registry {
	t.Parallel()
	dir := t.TempDir()
	records, err := store.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { records.Close() })
	return Registry{Store: records, Vault: vault.Open(vault.Config{Dir: dir}), Environ: environ}
}

func TestAKeyVariableAloneGivesAModelWithItsWindowAndPrice(t *testing.T) {
	registry := bookWith(t, "ANTHROPIC_API_KEY=dummy")
	var choice event.ModelChoice
	if _, err := registry.Choose(t.Context(), &choice, event.ModelChoice{}); err != nil {
		t.Fatal(err)
	}
	if facts := registry.Facts(t.Context(), choice); llm.FamilyOf(choice.Model) != llm.Claude || facts.WorkingWindow() == 0 || facts.Price == nil {
		t.Errorf("%+v has the facts %+v", choice, facts)
	}
}

func TestTheUsersFiguresWinOverTheListingWhichWinsOverTheTable(t *testing.T) {
	registry := bookWith(t)
	choice := event.ModelChoice{Provider: "openrouter", Model: "anthropic/claude-haiku-5.5"}
	want := func(window, output int, input float64, source llm.Source) {
		t.Helper()
		got := registry.Facts(t.Context(), choice)
		if got.WorkingWindow() != window || got.MaxOutput != output || got.Price.Input != input || got.Source != source || got.Price.Source != source || !got.CanReason() {
			t.Errorf("got %+v at %+v, want a window of %d, an output of %d and $%v from the %s", got, got.Price, window, output, input, source)
		}
	}
	want(100_000, 128_000, 0.1, llm.FromTable)

	listed := llm.ModelInfo{ID: choice.Model, ContextWindow: 900_000, MaxOutput: 9000, Price: &llm.Price{
		Rates: llm.Rates{Input: 3}, Tiers: []llm.Tier{{Above: 150_000, Rates: llm.Rates{Input: 6}}}, Source: llm.FromListing,
	}}
	if err := registry.Store.SaveModelInfo(t.Context(), "https://openrouter.ai/api/v1", []llm.ModelInfo{listed}); err != nil {
		t.Fatal(err)
	}
	// Saving a provider does not make the listed window the user's own.
	p, err := registry.WithDefaults(t.Context(), store.Provider{Name: choice.Provider, Model: choice.Model})
	if err != nil || registry.Save(t.Context(), p, Credentials{}) != nil {
		t.Fatal(err)
	}
	want(150_000, 9000, 3, llm.FromListing)

	if err := registry.Store.SavePrice(t.Context(), store.Price{Provider: choice.Provider, Model: choice.Model, Input: 7}); err != nil {
		t.Fatal(err)
	}
	choice.ContextWindow, choice.MaxOutput = 900_000, 500
	want(900_000, 500, 7, llm.FromUser)
}

func TestAChatGPTPlanHasLimitsButNoPrice(t *testing.T) {
	got := bookWith(t).Facts(t.Context(), event.ModelChoice{Provider: "chatgpt", BaseURL: "https://api.openai.com/v1"})
	if got.ContextWindow == 0 || got.Price != nil {
		t.Errorf("got %+v", got)
	}
}

func TestAModelThatALocalProgramRunsTakesNothingFromTheTable(t *testing.T) {
	registry := bookWith(t)
	choice := event.ModelChoice{Provider: "ollama", Model: "gpt-4o"} // as `ollama cp` names one
	if err := registry.Store.SaveModelInfo(t.Context(), "http://localhost:11434/v1", []llm.ModelInfo{{ID: choice.Model, Server: "ollama"}}); err != nil {
		t.Fatal(err)
	}
	if got := registry.Facts(t.Context(), choice); got.ContextWindow != 0 || got.Price != nil || got.Efforts != nil {
		t.Errorf("got %+v", got)
	}
}
