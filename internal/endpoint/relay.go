package endpoint

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"ambit/internal/egress"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/provider/wire"
	"ambit/internal/store"
	"ambit/internal/vault"
)

const (
	// RelayVariable holds a relay's token, for the relay itself or for one process that uses it.
	RelayVariable = "AMBIT_RELAY_TOKEN"
	relaySecret   = "relay/token"
)

// RelayOrigin returns the address of a relay in normal form. Without a scheme, it is HTTPS.
func RelayOrigin(address string) (string, error) {
	if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
		address = "https://" + address
	}
	normal, _, err := egress.NormalURL(address)
	if err != nil {
		return "", BadChoice(msg.New("endpoint.relay_url", "a relay's address looks like https://relay.example.com: {cause}", err))
	}
	switch parsed, err := url.Parse(normal); {
	case err != nil || parsed.RequestURI() != "/":
		return "", BadChoice(msg.New("endpoint.relay_path", "a relay's address has no path or query, as in https://relay.example.com"))
	case parsed.Scheme != "https" && !wire.Loopback(parsed.Hostname()):
		return "", BadChoice(msg.New("endpoint.relay_insecure", "a relay's address must use https unless it is on this machine, since keys and tokens go there"))
	}
	return strings.TrimSuffix(normal, "/"), nil
}

// Client returns an outbound HTTP client that follows the relay setting, as it is at each request.
func (r Registry) Client(audit func(context.Context, egress.Record)) *egress.Client {
	return egress.New(egress.Config{Audit: audit, Relay: r.Relay})
}

// Relay returns the relay in use, or nil. It does not open the vault.
func (r Registry) Relay(ctx context.Context) (*egress.Relay, error) {
	settings, err := r.Store.Settings(ctx)
	if err != nil || settings.Relay == "" {
		return nil, err
	}
	relay := &egress.Relay{Origin: settings.Relay, Token: func(ctx context.Context) (string, error) { return r.RelayToken(ctx, settings.Relay) }}
	if r.PublicHosts != nil {
		relay.Public = r.PublicHosts()
	}
	return relay, nil
}

// RelayToken returns this process's token, or else the one that was saved for that origin.
func (r Registry) RelayToken(ctx context.Context, origin string) (string, error) {
	if token := r.getenv(RelayVariable); token != "" {
		return CleanKey(token)
	}
	token, err := r.Vault.Get(ctx, relaySecret, origin)
	if errors.Is(err, vault.ErrNotFound) || errors.Is(err, vault.ErrOrigin) {
		err = BadChoice(msg.New("endpoint.relay_needs_token", "no token is saved for the relay at {origin}. Give one with `ambit relay use {origin}`, or set {variable}", origin, origin, RelayVariable))
	}
	return token, err
}

// HasRelayToken says whether there is a token to try. It does not open the vault.
func (r Registry) HasRelayToken() bool {
	return r.getenv(RelayVariable) != "" || r.Vault.Has(relaySecret)
}

// RelayTokenFor returns the token that a model at baseURL will need, if any. Asked before a run, it keeps the vault's prompt out of the midst of it.
func (r Registry) RelayTokenFor(ctx context.Context, baseURL string) (string, error) {
	settings, err := r.Store.Settings(ctx)
	if parsed, invalid := url.Parse(baseURL); err != nil || settings.Relay == "" || invalid != nil || parsed.Host == "" || wire.Loopback(parsed.Hostname()) {
		return "", err
	}
	token, err := r.RelayToken(ctx, settings.Relay)
	if err != nil {
		return "", msg.New("endpoint.no_relay_token", "cannot get the relay's token: {cause}", err)
	}
	return token, nil
}

// SetRelay chooses a relay, or none if origin is empty. Without a new token, a saved one stays only for the same origin.
func (r Registry) SetRelay(ctx context.Context, origin, token string) error {
	before, err := r.Store.Settings(ctx)
	switch {
	case err != nil:
	case token != "":
		err = r.Vault.Set(ctx, relaySecret, origin, token)
	case origin != before.Relay:
		err = r.Vault.Delete(ctx, relaySecret)
	}
	if err != nil {
		return msg.New("endpoint.not_saved", "nothing was saved: {cause}", err)
	}
	if err := r.Store.UpdateSettings(ctx, func(s *store.Settings) { s.Relay = origin }); err != nil {
		return err
	}
	if origin == "" {
		return r.Store.AppendAudit(ctx, &event.Configured{Change: "relay switched off"})
	}
	return r.Store.AppendAudit(ctx, &event.Configured{Change: "relay set to " + origin})
}
