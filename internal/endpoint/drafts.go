package endpoint

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/provider"
	"ambit/internal/store"
)

// CheckName refuses what cannot name a provider.
func CheckName(name string) error {
	if name == "" || strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	}) {
		return BadChoice(msg.New("endpoint.name_characters", "a provider's name has only letters, digits, dots, dashes and underscores"))
	}
	return nil
}

// CleanKey returns a key without the space that came with pasting it.
func CleanKey(key string) (string, error) {
	if key = strings.TrimSpace(key); strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", BadChoice(msg.New("endpoint.not_a_key", "that is not a key: it holds a space, a second line or a character that is not ASCII"))
	}
	return key, nil
}

// WithDefaults fills in what the user left out of a provider from the saved one, or
// the preset, of its name. HasKey then says whether a saved key still applies.
func (r Registry) WithDefaults(ctx context.Context, given store.Provider) (store.Provider, error) {
	if err := CheckName(given.Name); err != nil {
		return given, err
	}
	p, err := r.Find(ctx, given.Name, given.BaseURL)
	switch {
	case given.Protocol == "" || err == nil && p.Protocol == given.Protocol:
	case provider.Protocol(given.Protocol).OnDevice() && given.BaseURL == "":
		// A saved server may be called local too, and its URL is not meant.
		p, err = store.Provider{Name: given.Name, Protocol: given.Protocol}, nil
	default:
		p, err = r.Find(ctx, given.Protocol, given.BaseURL)
		p = store.Provider{Name: given.Name, Protocol: given.Protocol, BaseURL: p.BaseURL}
	}
	if model := strings.TrimSpace(given.Model); model != "" && model != p.Model {
		p.Model, p.ContextWindow = model, 0
	}
	p.ContextWindow = cmp.Or(given.ContextWindow, p.ContextWindow)
	return p, err
}

// Save adds or replaces a provider from WithDefaults. Saved credentials that are not replaced stay.
// They cannot follow it to another origin, so such a move must replace or remove the key.
func (r Registry) Save(ctx context.Context, p store.Provider, given Credentials) error {
	listed, err := r.Store.Model(ctx, p.BaseURL, p.Model)
	if runtime := provider.Protocol(p.Protocol); runtime.OnDevice() && (given.Key != "" || len(given.Header) > 0) {
		err = BadChoice(msg.New("endpoint.device_takes_no_key", "{name} runs a model on this device, and takes no key or header", p.Name))
	} else if runtime.OnDevice() && p.Model != "" {
		p.Model, err = r.onDevice(runtime, p.Model)
	}
	if err != nil {
		return err
	}
	// A saved size counts as the user's, which would lift the stop before a dearer tier. Only a local server's is copied.
	listed.ID = p.Model
	if strings.HasPrefix(p.BaseURL, "http://") && r.sources(ctx, p).complete(listed).HigherRateAbove == 0 {
		p.ContextWindow = cmp.Or(p.ContextWindow, listed.ContextWindow)
	}
	if given.replacesKey() {
		p.HasKey = given.Key != ""
	} else if err := r.checkNothingLost(ctx, p); err != nil {
		return err
	}
	if err := r.saveCredentials(ctx, p, given); err != nil {
		return msg.New("endpoint.not_saved", "nothing was saved: {cause}", err)
	}
	if err := r.Store.SaveProvider(ctx, p); err != nil {
		return err
	}
	return r.Store.AppendAudit(ctx, &event.Configured{Change: "provider " + p.Name + " saved for " + cmp.Or(p.BaseURL, "this device")})
}

// checkNothingLost refuses to move a provider away from the origin for which it has credentials.
func (r Registry) checkNothingLost(ctx context.Context, p store.Provider) error {
	providers, err := r.Store.Providers(ctx)
	for _, old := range providers {
		if old.Name == p.Name && origin(old.BaseURL) != origin(p.BaseURL) && (old.HasKey || len(r.Vault.Names(secretName(p.Name)+"/")) > 0) {
			return BadChoice(msg.New("endpoint.would_lose_key", "{name} has a key, sign-in or headers for {url}, and moving it would delete them. "+
				"Give a key for the new host, or agree with --no-key (remove_key in the API)", p.Name, old.BaseURL))
		}
	}
	return err
}

func (r Registry) requireSaved(ctx context.Context, name string) error {
	saved, err := r.Store.Providers(ctx)
	if err == nil && !slices.ContainsFunc(saved, func(p store.Provider) bool { return p.Name == name }) {
		return BadChoice(msg.New("endpoint.not_saved_provider", "no provider {name:q} is saved; `ambit provider list` shows the saved ones", name))
	}
	return err
}

// Remove forgets a provider and deletes its credentials. The warning, if any, says what is left for the user to do.
func (r Registry) Remove(ctx context.Context, name string) (warning string, _ error) {
	if err := r.requireSaved(ctx, name); err != nil {
		return "", err
	}
	p, err := r.named(ctx, name, "")
	if err != nil {
		return "", err
	}
	change := "provider " + name + " removed"
	if r.SavedCredentials(ctx, p).SignedIn && !r.revoke(ctx, p) {
		warning = "OpenAI did not confirm the end of the sign-in: disconnect Ambit in ChatGPT's settings."
		change += ". " + warning
	}
	if err := r.deleteCredentials(ctx, p, nil); err != nil {
		return "", err
	}
	if err := r.Store.RemoveProvider(ctx, name); err != nil {
		return "", err
	}
	return warning, r.Store.AppendAudit(ctx, &event.Configured{Change: change})
}

// SetDefault chooses the saved provider that is used when none is named.
func (r Registry) SetDefault(ctx context.Context, name string) error {
	if err := r.requireSaved(ctx, name); err != nil {
		return err
	}
	return r.Store.UpdateSettings(ctx, func(s *store.Settings) { s.DefaultProvider = name })
}

// SearchSecret names the search service's key in the vault.
const SearchSecret = "web/search"

// SetSearch chooses the web search service, or none if search is empty. Key is called if search.HasKey.
func (r Registry) SetSearch(ctx context.Context, search store.Search, key func() (string, error)) error {
	var err error
	if search.Service != "" {
		if search.BaseURL == "" {
			return BadChoice(msg.New("endpoint.search_needs_url", "{service} needs --base-url, the address of your instance", search.Service))
		}
		if search.BaseURL, _, err = provider.CheckURL(search.BaseURL); err != nil {
			return ChoiceError{err}
		}
	}
	if err := r.keepSearchKey(ctx, search, key); err != nil {
		return err
	}
	if err := r.Store.UpdateSettings(ctx, func(s *store.Settings) { s.Search = search }); err != nil {
		return err
	}
	return r.Store.AppendAudit(ctx, &event.Configured{Change: "search service set to " + cmp.Or(search.Service, "none")})
}

func (r Registry) keepSearchKey(ctx context.Context, search store.Search, ask func() (string, error)) error {
	if !search.HasKey {
		return r.Vault.Delete(ctx, SearchSecret)
	}
	key, err := ask()
	if err != nil || key == "" {
		return cmp.Or(err, BadChoice(msg.New("endpoint.search_needs_key", "{service} needs a key", search.Service)))
	}
	return r.Vault.Set(ctx, SearchSecret, search.BaseURL, key)
}
