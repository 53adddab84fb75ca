package connect

import (
	"context"
	"net/http"
	"slices"

	"ambit/internal/egress"
	"ambit/internal/msg"
)

// Stream connects to one of the service's hosts, given with its port, for a protocol other than HTTP.
func (c *Client) Stream(ctx context.Context, host string) (*egress.Stream, error) {
	if !slices.Contains(c.service.Hosts(c.Settings), host) {
		return nil, msg.New("connect.foreign_host", "the request was not sent, since its host is not one of the connection's")
	}
	return c.egress.Stream(ctx, c.service.Title, host)
}

// Explain names the service in the failure of a Stream, and masks it. With unsure, a write may have gone through.
func (c *Client) Explain(reason *msg.Message, unsure bool) error {
	return c.finalError(Request{Method: http.MethodPost}, &Failure{Reason: reason, Transient: unsure})
}

// PasswordAccepted records that the service let the connection sign in.
func (c *Client) PasswordAccepted(ctx context.Context) { c.setNeedsSignIn(ctx, false) }

// PasswordRefused records that it did not, and returns the error for that.
func (c *Client) PasswordRefused(ctx context.Context, host, said string) error {
	c.setNeedsSignIn(ctx, true)
	return msg.New("connect.password_refused", "{host} does not accept the user name and password: {cause}. Most providers want an app password, and some need IMAP switched on. "+
		"Connect again on the Connections page, or with `ambit connect {name}`", host, Quote(c.masker.Mask(said)), c.Name).Wrapping(ErrInvalid)
}
