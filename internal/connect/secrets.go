package connect

import (
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/egress"
	"ambit/internal/oauth"
	"ambit/internal/redact"
	"ambit/internal/store"
)

// A connection has up to two entries in the vault: its grant, and its secret fields.

func fieldsName(service Service) string { return "connection/" + service.Name + "/fields" }

// origin binds a grant to its hosts, so that changed settings cannot lead it elsewhere.
func origin(service Service, settings Values) string {
	return strings.Join(service.Hosts(settings), " ")
}

func (m *Manager) locks() string { return filepath.Join(m.config.Home, "locks") }

func (m *Manager) grantStore(service Service, saved store.Connection, http *egress.Client) oauth.GrantStore {
	grants := oauth.GrantStore{
		Vault: m.config.Vault, Name: "connection/" + service.Name + "/grant", Origin: origin(service, saved.Settings),
		Locks: m.locks(), HTTP: http.For(service.Title + " sign-in"),
	}
	if saved.Method == string(Relayed) {
		grants.HTTP = onlyToRelay{m, grants.HTTP} // which speaks the standard
	} else if service.OAuth != nil {
		grants.HTTP = service.OAuth(saved.Settings).TokenClient(grants.HTTP)
	}
	return grants
}

func (m *Manager) secrets(ctx context.Context, service Service, saved store.Connection) (Values, error) {
	secrets := Values{}
	if len(saved.Secrets) == 0 {
		return secrets, nil
	}
	text, err := m.config.Vault.Get(ctx, fieldsName(service), "")
	if err != nil {
		return nil, err
	}
	return secrets, json.Unmarshal([]byte(text), &secrets)
}

func (m *Manager) saveSecrets(ctx context.Context, service Service, secrets Values) error {
	if len(secrets) > 0 {
		return m.config.Vault.Set(ctx, fieldsName(service), "", encoded(secrets))
	} else if m.config.Vault.Has(fieldsName(service)) {
		return m.config.Vault.Delete(ctx, fieldsName(service))
	}
	return nil
}

// client returns a Client that takes its credentials from the vault.
func (m *Manager) client(service Service, saved store.Connection, http *egress.Client, masker *redact.Masker) *Client {
	return &Client{
		Connection: saved, service: service, manager: m, egress: http, http: http.For(service.Title), masker: masker,
		token: func(ctx context.Context, refused string) (string, error) {
			grant, err := m.grantStore(service, saved, http).Fresh(ctx, refused)
			masker.Add(grant.Secrets()...)
			return grant.Token.AccessToken, err
		},
		secrets: func(ctx context.Context) (Values, error) { return m.secrets(ctx, service, saved) },
	}
}

// candidate returns a Client with secret fields, and perhaps a grant, that are not saved yet.
func (m *Manager) candidate(service Service, c store.Connection, secrets Values, grant *oauth.Grant) *Client {
	client := m.client(service, c, m.config.HTTP, redact.New(nil))
	client.masker.Add(slices.Collect(maps.Values(secrets))...)
	client.secrets = func(context.Context) (Values, error) { return secrets, nil }
	if grant != nil {
		client.masker.Add(grant.Secrets()...)
		client.token = func(_ context.Context, refused string) (string, error) {
			if refused != "" {
				return "", oauth.ErrSignIn
			}
			return grant.Token.AccessToken, nil
		}
	}
	return client
}
