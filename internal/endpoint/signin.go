package endpoint

import (
	"context"
	"time"

	"ambit/internal/egress"
	"ambit/internal/msg"
	"ambit/internal/oauth"
	"ambit/internal/provider"
	"ambit/internal/store"
)

// signInTimeout is how long the user has to finish in the browser.
const signInTimeout = 10 * time.Minute

// SignInError is a sign-in that the user or the service did not see through.
type SignInError struct{ error }

func (e SignInError) Unwrap() error { return e.error }

// flow is one vendor's sign-in, ready for the browser.
type flow struct {
	redirect *oauth.Redirect
	link     string
	redeem   func(context.Context, egress.Doer, oauth.Callback) (Credentials, error)
}

// SignIn is a sign-in under way. It saves its provider when it succeeds.
type SignIn struct {
	// URL is the page to open.
	URL string
	// Cancel gives it up.
	Cancel   func()
	redirect *oauth.Redirect
	done     chan struct{}
	err      error
}

// SignInFor returns the sign-in of a provider's preset or address, if there is one.
func (r Registry) SignInFor(p store.Provider) provider.SignIn {
	for _, preset := range provider.Presets() {
		if preset.SignIn != "" && string(preset.Protocol) == p.Protocol && (preset.Name == p.Name || preset.BaseURL == p.BaseURL) {
			return preset.SignIn
		}
	}
	return ""
}

// SignIn begins a sign-in for a provider from WithDefaults, which is then saved with the given headers. It outlives ctx.
func (r Registry) SignIn(ctx context.Context, p store.Provider, given Credentials) (*SignIn, error) {
	kind := r.SignInFor(p)
	if kind == "" {
		return nil, BadChoice(msg.New("endpoint.no_sign_in", "{name} has no sign-in: only chatgpt and openrouter do", p.Name))
	}
	if err := r.Vault.Probe(ctx); err != nil {
		return nil, err
	}
	begin := r.beginChatGPT
	if kind == provider.OpenRouter {
		begin = beginOpenRouter
	}
	f, err := begin(ctx, p)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), signInTimeout, msg.New("endpoint.sign_in_timeout", "the sign-in was not finished in time: begin again"))
	s := &SignIn{URL: f.link, Cancel: cancel, redirect: f.redirect, done: make(chan struct{})}
	listening := make(chan struct{})
	go func() {
		defer close(s.done)
		defer cancel()
		defer f.redirect.Close()
		s.err = r.finish(ctx, f, p, given, func() { close(listening) })
	}()
	select {
	case <-listening:
		return s, nil
	case <-s.done:
		return nil, s.err
	}
}

func (r Registry) finish(ctx context.Context, f flow, p store.Provider, given Credentials, listening func()) error {
	answer, err := f.redirect.Await(ctx, f.link, listening)
	if err != nil {
		return SignInError{err}
	}
	var got Credentials
	r.withSignInClient(func(client egress.Doer) { got, err = f.redeem(ctx, client, answer) })
	if err != nil {
		return SignInError{err}
	}
	got.Header = given.Header
	return r.Save(context.WithoutCancel(ctx), p, got)
}

// Paste takes the address at which a browser on another machine ended.
func (s *SignIn) Paste(address string) error { return s.redirect.Paste(address) }

// Wait returns the outcome.
func (s *SignIn) Wait(ctx context.Context) error {
	select {
	case <-s.done:
		return s.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// withSignInClient supplies a client for a vendor's sign-in service. A token that has been issued cannot
// be asked for again, so a failure to record the request in the audit trail does not discard it.
func (r Registry) withSignInClient(ask func(egress.Doer)) {
	_ = r.audited(func(client *egress.Client) { ask(client.For("sign-in")) })
}
