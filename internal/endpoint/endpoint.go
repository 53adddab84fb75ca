// Package endpoint keeps the user's model providers and works out, from what
// they asked for, where a request goes and which key goes with it.
//
// A key goes only to the origin that it belongs to: a saved key to the origin
// that it was saved for, and a vendor's variable to that vendor's endpoint.
// The same holds for headers, key commands and sign-ins.
// Only AMBIT_API_KEY, which the user sets for one process, goes wherever that process is pointed.
package endpoint

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/provider"
	"ambit/internal/store"
	"ambit/internal/vault"
)

// ChoiceError is an error that a different choice of provider or URL would fix.
type ChoiceError struct{ error }

// BadChoice makes a ChoiceError.
func BadChoice(cause error) error { return ChoiceError{cause} }

func (e ChoiceError) Unwrap() error { return e.error }

// Registry is the providers that one user can reach.
type Registry struct {
	Store   *store.Store
	Vault   *vault.Vault
	Environ []string
	Device  Device
	// CatalogFile is where a refreshed table of models is kept.
	CatalogFile string
	// PublicHosts, if set, lists hosts that always go through a relay, whatever they resolve to.
	PublicHosts func() []string
	// Dir is a private folder, made when needed, in which key commands run and sign-ins keep their files.
	Dir string
	// Tokens is shared by all the registries of a process. Key commands and sign-ins need it.
	Tokens *TokenCache

	// given holds at the origin givenFor; see WithCredentials.
	given     Credentials
	givenFor  string
	workspace string
}

// Find returns the provider that name means: a saved one, a preset or a
// protocol, or the default if name is empty. A baseURL replaces its own.
func (r Registry) Find(ctx context.Context, name, baseURL string) (store.Provider, error) {
	found, err := r.named(ctx, name, baseURL)
	if err != nil {
		return found, err
	}
	if provider.Protocol(found.Protocol).OnDevice() {
		if baseURL != "" {
			err = BadChoice(msg.New("endpoint.device_takes_no_url", "{name} runs a model on this device, so it takes no base URL. For a server that is already running, use the protocol chat", found.Name))
		}
		return found, err
	}
	own := found.BaseURL
	if found.BaseURL, _, err = provider.CheckURL(cmp.Or(baseURL, own)); err != nil {
		return found, ChoiceError{err}
	}
	found.HasKey = found.HasKey && origin(own) == origin(found.BaseURL)
	return found, nil
}

func (r Registry) named(ctx context.Context, name, baseURL string) (store.Provider, error) {
	saved, err := r.Store.Providers(ctx)
	if err != nil {
		return store.Provider{}, err
	}
	if name == "" && baseURL != "" {
		return store.Provider{}, BadChoice(msg.New("endpoint.url_needs_protocol", "--base-url needs --provider to name its protocol: {protocols}", protocolNames()))
	}
	if name == "" {
		if name, err = r.DefaultName(ctx); err != nil {
			return store.Provider{}, err
		}
	}
	if i := slices.IndexFunc(saved, func(p store.Provider) bool { return p.Name == name }); i >= 0 {
		return saved[i], nil
	}
	for _, preset := range r.Presets() {
		// A protocol's name means its vendor. Chat Completions has none.
		if preset.Name == name || string(preset.Protocol) == name && preset.Protocol != provider.Chat {
			if preset.BaseURL == "" && baseURL == "" {
				_, err = r.cloudURL(preset, nil) // it names what is missing
			}
			return store.Provider{Name: name, Protocol: string(preset.Protocol), BaseURL: preset.BaseURL}, err
		}
	}
	switch {
	case provider.Protocol(name).OnDevice():
	case name != string(provider.Chat):
		return store.Provider{}, BadChoice(msg.New("endpoint.unknown_provider", "there is no provider {name:q}. Use a saved one (`ambit provider list`), local, a protocol ({protocols}) or a preset ({presets})", name, protocolNames(), PresetNames()))
	case baseURL == "":
		return store.Provider{}, BadChoice(msg.New("endpoint.chat_needs_url", "--provider chat needs --base-url, such as http://127.0.0.1:11434/v1"))
	}
	return store.Provider{Name: name, Protocol: name}, nil
}

// DefaultName names the provider used when none is asked for: the user's
// choice, else the oldest saved, else the first vendor whose key variable is set.
func (r Registry) DefaultName(ctx context.Context) (string, error) {
	saved, err := r.Store.Providers(ctx)
	if err != nil {
		return "", err
	}
	settings, err := r.Store.Settings(ctx)
	if err != nil {
		return "", err
	}
	if len(saved) > 0 {
		chosen := slices.IndexFunc(saved, func(p store.Provider) bool { return p.Name == settings.DefaultProvider })
		return saved[max(chosen, 0)].Name, nil
	}
	for _, preset := range r.Presets() {
		if preset.BaseURL != "" && r.PresetKeyVariable(preset) != "" {
			return preset.Name, nil
		}
	}
	return "", BadChoice(msg.New("endpoint.nothing_set_up", "no model is set up yet. Type one of:\n  ambit provider add anthropic    save a key and pick a model (or openai, gemini, openrouter, deepseek)\n  ambit models pull               download a model that fits this machine: no key, and it works offline\n  ambit provider add ollama       use a model server that runs here (or llamacpp, lmstudio, vllm)\nOr, saving nothing, set a key variable such as OPENAI_API_KEY"))
}

func (r Registry) getenv(name string) string { return strings.TrimSpace(proc.Getenv(r.Environ, name)) }

// origin is empty for a URL that cannot be used.
func origin(baseURL string) string {
	_, origin, _ := provider.CheckURL(baseURL)
	return origin
}

func protocolNames() string {
	var names []string
	for _, protocol := range provider.Protocols() {
		names = append(names, string(protocol))
	}
	return strings.Join(names, ", ")
}
