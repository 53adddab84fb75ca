package relayapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"filippo.io/age"
	"golang.org/x/oauth2"

	"ambit/internal/connect"
	"ambit/internal/egress"
	"ambit/internal/msg"
	"ambit/internal/oauth"
)

const askTimeout = 45 * time.Second

// Client is the app's side of the relay's own routes. It implements connect.Relay.
type Client struct {
	// URL is the relay's origin.
	URL string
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
func (c Client) Check(ctx context.Context) (offer Offer, err error) {
	err = c.ask(ctx, egress.RouteCheck, struct{}{}, &offer)
	return offer, err
}

// Origin returns the relay's address.
func (c Client) Origin() string { return c.URL }

// SignIn begins a sign-in, with a key that is made for it and stays in this process.
func (c Client) SignIn(ctx context.Context, service string, readOnly bool, opener string) (string, func(string) (oauth.Grant, error), error) {
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		return "", nil, err
	}
	var page SignInPage
	if err := c.ask(ctx, RouteStart, SignInRequest{service, identity.Recipient().String(), readOnly, opener}, &page); err != nil {
		return "", nil, err
	} else if !strings.HasPrefix(page.URL, c.URL+RouteStart+"?") {
		return "", nil, &egress.RelayError{Message: "the relay does not know itself as " + c.URL + ". Its operator should give that as --proxy, and have the proxy keep the Host header"}
	}
	return page.URL, func(sealed string) (none oauth.Grant, _ error) {
		ended, err := openResult(sealed, identity)
		if err != nil {
			return none, msg.New("relay.wrong_text", "that is not the text that this sign-in ended with. Copy all of it from the relay's last page")
		} else if ended.Denied != "" {
			return none, connect.Denied(ended.Denied)
		}
		return c.grant(service, ended.Token), nil
	}, nil
}

// grant has no client id or secret: the relay adds them when it is asked to refresh.
func (c Client) grant(service string, reply TokenReply) oauth.Grant {
	token := oauth2.Token{AccessToken: reply.AccessToken, TokenType: reply.TokenType, RefreshToken: reply.RefreshToken}
	if reply.ExpiresIn > 0 {
		token.Expiry = time.Now().Add(time.Duration(reply.ExpiresIn) * time.Second)
	}
	at := oauth2.Endpoint{TokenURL: c.URL + RouteRefresh + "?provider=" + service, AuthStyle: oauth2.AuthStyleInParams}
	return oauth.Grant{Client: oauth2.Config{Endpoint: at}, Token: *token.WithExtra(map[string]any{"scope": reply.Scope})}
}

// Revoke has the relay end a grant, with its app's secret if the service wants that.
func (c Client) Revoke(ctx context.Context, service string, grant oauth.Grant) error {
	return c.ask(ctx, RouteRevoke, Revocation{service, grant.Token.AccessToken, grant.Token.RefreshToken}, &struct{}{})
}

func (c Client) ask(ctx context.Context, route string, in, out any) error {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	body, _ := json.Marshal(in) // strings and booleans always encode
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL+route, bytes.NewReader(body))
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
