package endpoint

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/oauth"
	"ambit/internal/store"
)

// Credentials are what the user gives to be let in at a provider.
type Credentials struct {
	// Key and KeyCommand exclude each other.
	Key, KeyCommand string
	// Header is as ParseHeaders gives it.
	Header http.Header
	// RemoveKey drops a saved key, key command or sign-in.
	RemoveKey bool

	grant *oauth.Grant
}

func (c Credentials) replacesKey() bool {
	return c.Key != "" || c.KeyCommand != "" || c.grant != nil || c.RemoveKey
}

// WithCredentials returns a Registry that prefers the given credentials, at p's origin only. Nothing is saved.
func (r Registry) WithCredentials(p store.Provider, given Credentials) Registry {
	r.given, r.givenFor = given, origin(p.BaseURL)
	return r
}

// The names in the vault. Each entry is bound to the provider's origin. A key command is kept
// there too, so that only somebody who can unlock the vault can set one; an import cannot.
func secretName(provider string) string   { return "provider/" + provider }
func commandName(provider string) string  { return secretName(provider) + "/command" }
func grantName(provider string) string    { return secretName(provider) + "/grant" }
func headerPrefix(provider string) string { return secretName(provider) + "/header/" }

// SavedCredentials says what the vault holds for a provider besides a key.
type SavedCredentials struct {
	KeyCommand, SignedIn bool
	// Headers holds their names.
	Headers []string
}

// SavedCredentials returns nothing if p has been pointed at another origin. It does not unlock the vault.
func (r Registry) SavedCredentials(ctx context.Context, p store.Provider) SavedCredentials {
	providers, _ := r.Store.Providers(ctx) // finding p has reported a failure
	if !slices.ContainsFunc(providers, func(own store.Provider) bool { return own.Name == p.Name && origin(own.BaseURL) == origin(p.BaseURL) }) {
		return SavedCredentials{}
	}
	names := r.Vault.Names(secretName(p.Name) + "/")
	saved := SavedCredentials{KeyCommand: slices.Contains(names, commandName(p.Name)), SignedIn: slices.Contains(names, grantName(p.Name))}
	for _, name := range names {
		if header, ok := strings.CutPrefix(name, headerPrefix(p.Name)); ok {
			saved.Headers = append(saved.Headers, header)
		}
	}
	return saved
}

func (r Registry) savedHeaders(ctx context.Context, p store.Provider, names []string) (http.Header, error) {
	header := http.Header{}
	for _, name := range names {
		value, err := r.Vault.Get(ctx, headerPrefix(p.Name)+name, origin(p.BaseURL))
		if err != nil {
			return nil, msg.New("endpoint.no_header", "cannot get the header {header} of {name}: {cause}", name, p.Name, err)
		}
		header.Set(name, value)
	}
	return header, nil
}

// saveCredentials brings the vault up to date for a provider that is about to be saved. It writes
// before it deletes, so that a locked vault leaves everything as it was.
func (r Registry) saveCredentials(ctx context.Context, p store.Provider, given Credentials) error {
	saved := r.SavedCredentials(ctx, p)
	staying := map[string]bool{}
	if !given.replacesKey() {
		staying = map[string]bool{secretName(p.Name): p.HasKey, commandName(p.Name): saved.KeyCommand, grantName(p.Name): saved.SignedIn}
	}
	for _, name := range saved.Headers {
		_, changed := given.Header[name]
		staying[headerPrefix(p.Name)+name] = !changed
	}
	entries := map[string]string{secretName(p.Name): given.Key, commandName(p.Name): given.KeyCommand}
	for name := range given.Header {
		entries[headerPrefix(p.Name)+name] = given.Header.Get(name)
	}
	for name, value := range entries {
		if value == "" {
			continue
		}
		if err := r.Vault.Set(ctx, name, origin(p.BaseURL), value); err != nil {
			return err
		}
		staying[name] = true
	}
	if given.grant != nil {
		if err := r.grantStore(p, nil).Save(ctx, *given.grant); err != nil {
			return err
		}
		staying[grantName(p.Name)] = true
	}
	return r.deleteCredentials(ctx, p, staying)
}

// deleteCredentials deletes a provider's entries in the vault, but for those that are staying.
func (r Registry) deleteCredentials(ctx context.Context, p store.Provider, staying map[string]bool) error {
	for _, name := range append(r.Vault.Names(secretName(p.Name)+"/"), secretName(p.Name)) {
		var err error
		switch {
		case staying[name]:
		case name == grantName(p.Name):
			err = r.grantStore(p, nil).Forget(ctx)
		default:
			err = r.Vault.Delete(ctx, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
