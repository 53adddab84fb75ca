package endpoint

import (
	"context"
	"slices"
	"strings"

	"ambit/internal/provider"
)

// Presets lists the well-known services. Where a vendor's own URL variable is
// set, its key variable belongs to that gateway, so the preset points there.
func (b Book) Presets() []provider.Preset {
	gateways := map[string]struct{ variable, version string }{
		"openai":    {"OPENAI_BASE_URL", ""},
		"anthropic": {"ANTHROPIC_BASE_URL", "/v1"},
		"gemini":    {"GOOGLE_GEMINI_BASE_URL", "/v1beta"},
	}
	presets := provider.Presets()
	for i, preset := range presets {
		if gateway, ok := gateways[preset.Name]; ok && b.getenv(gateway.variable) != "" {
			base := strings.TrimRight(b.getenv(gateway.variable), "/")
			presets[i].BaseURL = strings.TrimSuffix(base, gateway.version) + gateway.version
		}
	}
	return presets
}

// PresetNames lists the presets in one line.
func PresetNames() string {
	var names []string
	for _, preset := range provider.Presets() {
		names = append(names, preset.Name)
	}
	return strings.Join(names, ", ")
}

// vendorsAt returns the presets that need a key and share baseURL's origin. A gateway may serve several.
func (b Book) vendorsAt(baseURL string) []provider.Preset {
	return slices.DeleteFunc(b.Presets(), func(preset provider.Preset) bool {
		return len(preset.KeyVariables) == 0 || origin(preset.BaseURL) != origin(baseURL)
	})
}

// vendorAt returns the vendor at baseURL, preferring one whose whole URL it is.
func (b Book) vendorAt(baseURL string) (provider.Preset, bool) {
	vendors := b.vendorsAt(baseURL)
	if len(vendors) == 0 {
		return provider.Preset{}, false
	}
	exact := slices.IndexFunc(vendors, func(preset provider.Preset) bool { return preset.BaseURL == baseURL })
	return vendors[max(exact, 0)], true
}

// KeyVariable names the variable that is set and holds the key for baseURL, if any.
func (b Book) KeyVariable(baseURL string) string {
	vendor, _ := b.vendorAt(baseURL)
	for _, name := range vendor.KeyVariables {
		if b.getenv(name) != "" {
			return name
		}
	}
	return ""
}

// Secrets returns the credentials of Ambit's that the environment holds.
func (b Book) Secrets() []string {
	names := []string{"AMBIT_API_KEY", "AMBIT_PASSPHRASE", "AMBIT_TOKEN", "HF_TOKEN", RelayVariable}
	for _, preset := range provider.Presets() {
		names = append(names, preset.KeyVariables...)
	}
	var secrets []string
	for _, name := range names {
		if value := b.getenv(name); value != "" {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// AllSecrets is Secrets with the saved keys, as far as the vault gives them.
func (b Book) AllSecrets(ctx context.Context) []string {
	secrets := b.Secrets()
	add := func(name, origin string) {
		if key, err := b.Vault.Get(ctx, name, origin); err == nil {
			secrets = append(secrets, key)
		}
	}
	saved, _ := b.Store.Providers(ctx)
	for _, p := range saved {
		add(secretName(p.Name), origin(p.BaseURL))
	}
	settings, _ := b.Store.Settings(ctx)
	if settings.Search.HasKey {
		add(SearchSecret, settings.Search.BaseURL)
	}
	add(relaySecret, settings.Relay)
	return secrets
}
