package endpoint

import (
	"context"
	"slices"
	"strings"

	"ambit/internal/provider"
	"ambit/internal/provider/wire"
)

// Presets lists the well-known services. Where a vendor's own URL variable is
// set, its key variable belongs to that gateway, so the preset points there.
func (r Registry) Presets() []provider.Preset {
	gateways := map[string]struct{ variable, version string }{
		"openai":    {"OPENAI_BASE_URL", ""},
		"anthropic": {"ANTHROPIC_BASE_URL", "/v1"},
		"gemini":    {"GOOGLE_GEMINI_BASE_URL", "/v1beta"},
		"azure":     {"AZURE_OPENAI_ENDPOINT", "/openai/v1"},
	}
	presets := provider.Presets()
	for i, preset := range presets {
		if preset.Cloud != nil {
			presets[i].BaseURL, _ = r.cloudURL(preset, nil) // empty while the variables do not say where
		}
		if gateway, ok := gateways[preset.Name]; ok && r.getenv(gateway.variable) != "" {
			base := strings.TrimRight(r.getenv(gateway.variable), "/")
			presets[i].BaseURL = strings.TrimSuffix(base, gateway.version) + gateway.version
		}
	}
	return presets
}

// Preset returns the preset of that name, or the zero value.
func (r Registry) Preset(name string) provider.Preset {
	for _, preset := range r.Presets() {
		if preset.Name == name {
			return preset
		}
	}
	return provider.Preset{}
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
func (r Registry) vendorsAt(baseURL string) []provider.Preset {
	at := origin(baseURL)
	return slices.DeleteFunc(r.Presets(), func(preset provider.Preset) bool {
		return !preset.NeedsKey() || at == "" || origin(preset.BaseURL) != at && !preset.Cloud.OwnsURL(at)
	})
}

// vendorAt returns the vendor at baseURL, preferring one whose whole URL it is.
func (r Registry) vendorAt(baseURL string) (provider.Preset, bool) {
	vendors := r.vendorsAt(baseURL)
	if len(vendors) == 0 {
		return provider.Preset{}, false
	}
	exact := slices.IndexFunc(vendors, func(preset provider.Preset) bool { return preset.BaseURL == baseURL })
	return vendors[max(exact, 0)], true
}

// KeyVariable names the variable that is set and holds the key for baseURL, if any.
func (r Registry) KeyVariable(baseURL string) string {
	vendor, _ := r.vendorAt(baseURL)
	return r.firstSet(vendor.KeyVariables)
}

// PresetKeyVariable is KeyVariable for a preset, whose URL may not be known yet.
func (r Registry) PresetKeyVariable(preset provider.Preset) string {
	return r.firstSet(preset.KeyVariables)
}

func (r Registry) firstSet(variables []string) string {
	for _, name := range variables {
		if r.getenv(name) != "" {
			return name
		}
	}
	return ""
}

// Secrets returns the credentials of Ambit's that the environment and the flags hold, and its short-lived tokens so far.
func (r Registry) Secrets() []string {
	names := []string{"AMBIT_API_KEY", "AMBIT_PASSPHRASE", "AMBIT_TOKEN", "HF_TOKEN", RelayVariable}
	for _, preset := range provider.Presets() {
		names = append(names, preset.KeyVariables...)
	}
	secrets := append(wire.HeaderSecrets(r.given.Header), r.Tokens.Secrets()...)
	for _, variable := range headerVariables() {
		header, _ := r.readHeaders(variable) // a run that would send it says what is wrong
		secrets = append(secrets, wire.HeaderSecrets(header)...)
		names = append(names, variable.name)
	}
	for _, name := range names {
		if value := r.getenv(name); value != "" {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// AllSecrets is Secrets with the saved credentials, as far as the vault gives them.
func (r Registry) AllSecrets(ctx context.Context) []string {
	secrets := r.Secrets()
	add := func(name, origin string) {
		if key, err := r.Vault.Get(ctx, name, origin); err == nil {
			secrets = append(secrets, key)
		}
	}
	saved, _ := r.Store.Providers(ctx)
	for _, p := range saved {
		add(secretName(p.Name), origin(p.BaseURL))
		header, _ := r.savedHeaders(ctx, p, r.SavedCredentials(ctx, p).Headers)
		secrets = append(secrets, wire.HeaderSecrets(header)...)
		if grant, err := r.grantStore(p, nil).Load(ctx); err == nil {
			secrets = append(secrets, grant.Token.AccessToken, grant.Token.RefreshToken)
		}
	}
	settings, _ := r.Store.Settings(ctx)
	if settings.Search.HasKey {
		add(SearchSecret, settings.Search.BaseURL)
	}
	add(relaySecret, settings.Relay)
	return secrets
}
