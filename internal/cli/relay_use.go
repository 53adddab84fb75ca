package cli

import (
	"context"
	"fmt"

	"ambit/internal/egress"
	"ambit/internal/endpoint"
	"ambit/internal/event"
	"ambit/internal/relay"
)

// SetRelay implements server.Machine.
func (a *app) SetRelay(ctx context.Context, address, token string) error {
	_, err := a.useRelay(ctx, address, token)
	return err
}

// useRelay saves a relay once it has answered. Without a token, this process's or the saved one is tried.
func (a *app) useRelay(ctx context.Context, address, token string) (offer relay.Offer, _ error) {
	origin, err := endpoint.RelayOrigin(address)
	if err != nil {
		return offer, err
	}
	if token, err = endpoint.CleanKey(token); err != nil {
		return offer, err
	}
	if offer, err = a.tryRelay(ctx, origin, token); err != nil {
		return offer, fmt.Errorf("nothing was saved: %w", err)
	}
	return offer, a.providers.SetRelay(ctx, origin, token)
}

func (a *app) tryRelay(ctx context.Context, origin, token string) (none relay.Offer, err error) {
	if token == "" {
		if token, err = a.providers.RelayToken(ctx, origin); err != nil {
			return none, err
		}
	}
	candidate := &egress.Relay{Origin: origin, Token: func(context.Context) (string, error) { return token, nil }}
	client := egress.New(egress.Config{
		Audit: func(ctx context.Context, r egress.Record) { _ = a.store.Note(ctx, (*event.Request)(&r)) }, // the answer matters more
		Relay: func(context.Context) (*egress.Relay, error) { return candidate, nil },
	})
	defer client.Close()
	return relay.Caller{Origin: origin, HTTP: client.For("relay test")}.Check(ctx)
}
