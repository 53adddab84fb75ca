package relay

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"ambit/internal/egress"
)

const askTimeout = 45 * time.Second

// Caller is the app's side of the relay's own routes.
type Caller struct {
	Origin string
	// HTTP adds the token, as an egress.Client with that relay does.
	HTTP egress.Doer
}

// Offer is what a relay can do.
type Offer struct {
	// Apps names the services that it has an OAuth app for, at the origin that was called.
	Apps []string `json:"apps"`
	// Hosts are those that /api/proxy forwards to.
	Hosts []string `json:"hosts"`
	// Solana says that it has an RPC service of its own.
	Solana bool `json:"solana"`
}

// Check tries the address and the token.
func (c Caller) Check(ctx context.Context) (offer Offer, _ error) {
	return offer, c.ask(ctx, egress.RouteCheck, struct{}{}, &offer)
}

func (c Caller) ask(ctx context.Context, route string, in, out any) error {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	body, _ := json.Marshal(in) // strings and booleans always encode
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.Origin+route, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.HTTP.Do(request)
	if failure, ok := errors.AsType[*egress.RelayError](err); ok {
		return failure
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(out) != nil {
		return &egress.RelayError{Message: "the relay's reply is not understood. Use the same version of Ambit on both sides"}
	}
	return nil
}
