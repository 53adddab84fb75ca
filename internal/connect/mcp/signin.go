package mcp

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"ambit/internal/egress"
	"ambit/internal/msg"
	"ambit/internal/oauth"
)

const signInTimeout = 10 * time.Minute

// SignIn is a sign-in that waits for the user.
type SignIn struct {
	// URL is the page to open.
	URL      string
	redirect *oauth.Redirect
	cancel   context.CancelFunc
	done     chan struct{}
	err      error
}

// Wait blocks until the sign-in has ended.
func (s *SignIn) Wait(ctx context.Context) error {
	select {
	case <-s.done:
		return s.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Paste takes the address at which the browser ended, for one that cannot reach this machine.
func (s *SignIn) Paste(address string) error {
	if err := s.redirect.Paste(address); err != nil {
		return msg.Mark(err, ErrInvalid)
	}
	return nil
}

// SigningIn returns the server's sign-in under way, or nil.
func (m *Manager) SigningIn(s Server) *SignIn {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.signIns[s.id()]
}

// SignedIn says whether a sign-in is saved for the server.
func (m *Manager) SignedIn(s Server) bool { return m.config.Vault.Has(s.secret("grant")) }

func (m *Manager) cancelSignIn(s Server) {
	if earlier := m.SigningIn(s); earlier != nil {
		earlier.cancel()
		<-earlier.done
	}
}

// SignOut forgets the server's sign-in, and gives up one that is under way.
func (m *Manager) SignOut(ctx context.Context, s Server) error {
	m.cancelSignIn(s)
	m.stop(s)
	return m.grantStoreOf(s, "").Forget(ctx)
}

// SignIn begins a sign-in, in place of any under way. It returns once there is a page for the user to open.
func (m *Manager) SignIn(ctx context.Context, s Server) (*SignIn, error) {
	if s.Usable() && s.Definition.URL == "" {
		return nil, msg.New("mcp.command_no_sign_in", "{name} is a command; only a server with a url has a sign-in", s.Name).Wrapping(ErrInvalid)
	}
	m.cancelSignIn(s)
	in, err := m.prepare(ctx, s)
	if err != nil {
		return nil, err
	}
	// The vault is opened first, so that the user does not sign in for nothing.
	if err := m.config.Vault.Probe(ctx); err != nil {
		return nil, err
	}
	// A refusal says where to sign in, and for what.
	var challenge []string
	if !m.readCache(ctx, s, cachedChallenge, &challenge) {
		if err := m.Test(ctx, s); err != nil && !errors.Is(err, oauth.ErrSignIn) {
			return nil, err
		}
		m.readCache(ctx, s, cachedChallenge, &challenge)
	}
	redirect, err := oauth.Listen(in.definition.OAuth.CallbackPort)
	if err != nil {
		return nil, msg.Mark(err, ErrFailed)
	}
	life, cancel := context.WithTimeoutCause(m.life, signInTimeout, msg.New("mcp.sign_in_timeout", "it was not completed within 10 minutes"))
	signIn, shown := &SignIn{redirect: redirect, cancel: cancel, done: make(chan struct{})}, make(chan struct{})
	m.mu.Lock()
	if other := m.signIns[s.id()]; other != nil {
		other.cancel()
	}
	m.signIns[s.id()] = signIn
	m.work.Go(func() {
		defer cancel()
		in.conclude(signIn, in.authorize(life, challenge, redirect, func(link string) {
			signIn.URL = link
			close(shown)
		}))
	})
	m.mu.Unlock()
	select {
	case <-shown:
		return signIn, nil
	case <-signIn.done:
		return nil, signIn.err
	case <-ctx.Done():
		cancel()
		return nil, ctx.Err()
	}
}

func (in *instance) conclude(signIn *SignIn, err error) {
	signIn.redirect.Close()
	switch {
	case err == nil:
		in.stop(in.server)
		in.writeCache(in.server, cachedFailure, Status{State: Idle})
	case !errors.Is(err, context.Canceled):
		in.writeCache(in.server, cachedFailure, failing(NeedsSignIn, msg.New("mcp.sign_in_failed", "the sign-in failed: {cause}", in.brief(err))))
		fallthrough
	default:
		signIn.err = msg.New("connect.sign_in_failed", "the sign-in to {service} failed: {cause}", in.server.Name, in.brief(err)).Wrapping(ErrFailed)
	}
	in.mu.Lock()
	if in.signIns[in.server.id()] == signIn {
		delete(in.signIns, in.server.id())
	}
	in.mu.Unlock()
	close(signIn.done)
	in.config.Changed()
}

// authorize has the SDK discover the service, register and exchange the code, and saves the grant.
func (in *instance) authorize(ctx context.Context, challenge []string, redirect *oauth.Redirect, show func(link string)) error {
	grants, client := in.grantStore(), in.definition.OAuth
	earlier, _ := grants.Load(ctx) // there may be none
	var grant oauth.Grant
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect.URL, Client: egress.HTTPClient(grants.HTTP), RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		// Signing in for more must not lose what was granted.
		ScopeFilter: func(wanted []string) []string {
			return slices.Compact(slices.Sorted(slices.Values(slices.Concat(earlier.Client.Scopes, wanted))))
		},
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			if before := origin(earlier.Client.Endpoint.AuthURL); client.Secret != "" && before != "" && before != origin(args.URL) {
				return nil, msg.New("mcp.sign_in_moved", "its sign-in service has moved from {before} to {url}, which would get the client secret. If that is right, sign out first", before, origin(args.URL))
			}
			if link, err := url.Parse(args.URL); err == nil {
				grant.Resource = link.Query().Get("resource")
			}
			answer, err := redirect.Await(ctx, args.URL, func() { show(args.URL) })
			return &auth.AuthorizationResult{Code: answer.Code, State: answer.State, Iss: answer.Issuer}, err
		},
		NewTokenSource: func(_ context.Context, registered *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			grant.Client, grant.Token = *registered, *token
			return oauth2.StaticTokenSource(token), nil
		},
	}
	if client.ID == "" {
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "Ambit", RedirectURIs: []string{redirect.URL}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
	} else if config.PreregisteredClient = (&oauthex.ClientCredentials{ClientID: client.ID}); client.Secret != "" {
		config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: client.Secret}
	} else if strings.HasPrefix(client.ID, "https://") {
		config.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: client.ID}
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	request, invalid := http.NewRequestWithContext(ctx, http.MethodPost, in.definition.URL, nil)
	if err = cmp.Or(err, invalid); err != nil {
		return err
	}
	refused := &http.Response{StatusCode: http.StatusUnauthorized, Header: http.Header{"Www-Authenticate": challenge}, Body: http.NoBody}
	if err := handler.Authorize(ctx, request, refused); err != nil {
		if client.ID == "" && strings.Contains(err.Error(), "regist") {
			return msg.New("mcp.not_registered", "the service did not let Ambit register itself, so give a client id that you registered with it ({cause})", err)
		}
		return err
	}
	return grants.Save(ctx, grant)
}
