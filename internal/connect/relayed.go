package connect

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"ambit/internal/egress"
	"ambit/internal/msg"
	"ambit/internal/oauth"
	"ambit/internal/redact"
	"ambit/internal/store"
)

// Relay signs in with a team's app, whose secret it alone has.
type Relay interface {
	// Origin is its address, at which its grants are refreshed.
	Origin() string
	// SignIn returns the page to open, and a function that opens the answer which that page
	// ends with. The answer is sealed, so the browser that carries it learns no token.
	// An error from open leaves the sign-in waiting, unless it is Denied.
	SignIn(ctx context.Context, service string, readOnly bool, opener string) (page string, open func(sealed string) (oauth.Grant, error), _ error)
	// Revoke ends a grant that it gave.
	Revoke(ctx context.Context, service string, grant oauth.Grant) error
}

// Denied is a relay's answer that there is no grant, and why.
type Denied string

func (d Denied) Error() string { return string(d) }

func (a *attempt) throughRelay(ctx context.Context, signIn *SignIn, show func()) (none oauth.Grant, _ error) {
	relay := a.config.Relay(ctx)
	if relay == nil || origin(a.service, a.values) != origin(a.service, nil) {
		return none, msg.New("connect.relay_other_host", "a relay signs in only to {service}; use another method", origin(a.service, nil)).Wrapping(ErrInvalid)
	}
	page, open, err := relay.SignIn(ctx, a.service.Kind(), a.choice.ReadOnly, a.choice.Opener)
	if err != nil {
		return none, err
	}
	ctx, deny := context.WithCancelCause(ctx)
	defer deny(nil)
	grants := make(chan oauth.Grant, 1)
	signIn.URL, signIn.paste = page, func(sealed string) error {
		grant, err := open(sealed)
		if errors.As(err, new(Denied)) {
			deny(err)
			return nil
		} else if err == nil {
			select {
			case grants <- grant:
			default: // the first answer counts
			}
		}
		return err
	}
	show()
	select {
	case grant := <-grants:
		return grant, nil
	case <-ctx.Done():
		return none, msg.New("connect.sign_in_failed", "the sign-in to {service} failed: {cause}", a.service.Title, context.Cause(ctx))
	}
}

// issuer returns the relay in use if that is where tokenURL leads, and else nil.
func (m *Manager) issuer(ctx context.Context, tokenURL string) Relay {
	if relay := m.config.Relay(ctx); relay != nil && strings.HasPrefix(tokenURL, relay.Origin()+"/") {
		return relay
	}
	return nil
}

// onlyToRelay keeps a refresh token from a relay that the user has stopped using.
type onlyToRelay struct {
	manager *Manager
	next    egress.Doer
}

func (o onlyToRelay) Do(request *http.Request) (*http.Response, error) {
	if o.manager.issuer(request.Context(), request.URL.String()) == nil {
		return nil, oauth.ErrSignIn
	}
	return o.next.Do(request)
}

// revoke leaves a relay's grant to that relay, since the service may want the app's secret.
func (m *Manager) revoke(ctx context.Context, service Service, saved store.Connection, grant oauth.Grant) error {
	relay := m.issuer(ctx, grant.Client.Endpoint.TokenURL)
	if relay == nil {
		return service.Revoke(ctx, m.client(service, saved, m.config.HTTP, redact.New(nil)), grant)
	}
	grant, err := m.grantStore(service, saved, m.config.HTTP).Fresh(ctx, "") // an expired token may end nothing
	if err != nil {
		return err
	}
	return relay.Revoke(ctx, service.Kind(), grant)
}

// RevokeUnsaved ends a grant that is saved nowhere, as a relay does. It needs neither a store nor a vault.
func (s Service) RevokeUnsaved(ctx context.Context, http *egress.Client, grant oauth.Grant) error {
	alone := store.Connection{Name: s.Name, Method: string(Relayed)}
	if err := s.Revoke(ctx, New(Config{HTTP: http}).candidate(s, alone, nil, &grant), grant); !errors.Is(err, oauth.ErrSignIn) {
		return err
	}
	return nil
}

// unanswered describes a request that got no reply from the service.
func unanswered(err error, connected bool) *Failure {
	if relay, ok := errors.AsType[*egress.RelayError](err); ok {
		return &Failure{Reason: relay.Reason(), Wait: relay.Wait, Transient: relay.Transient, unsent: relay.Unsent}
	}
	return &Failure{Reason: msg.New("connect.no_answer", "it did not answer ({cause})", egress.FailureReason(err)), Transient: true, unsent: !connected}
}
