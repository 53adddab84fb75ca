package provider_test

import (
	"slices"
	"testing"

	"ambit/internal/provider"
)

func TestOnlyTheVendorsOwnHostsAreKnownToSearch(t *testing.T) {
	t.Parallel()
	var searching []string
	for _, preset := range provider.Presets() {
		if (provider.Endpoint{Protocol: preset.Protocol, BaseURL: preset.BaseURL, ChatGPTPlan: preset.SignIn == provider.ChatGPT}).OffersSearch() {
			searching = append(searching, preset.Name)
		}
	}
	if !slices.Equal(searching, []string{"openai", "anthropic", "gemini", "openrouter"}) {
		t.Errorf("these search: %v", searching)
	}
}
