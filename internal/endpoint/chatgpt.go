package endpoint

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/google/uuid"
	"golang.org/x/oauth2"

	"ambit/internal/egress"
	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/oauth"
	"ambit/internal/provider"
	"ambit/internal/store"
)

// This file follows https://developers.openai.com/siwc/token-sharing-open-source. Ambit registers
// under its own name at the first sign-in, and is then given a client ID for that one account.

const (
	registeringClient = "dynamic_agent_client"
	planScope         = "chatgpt.tokens.use.direct"
	revokeTimeout     = 10 * time.Second
)

// planIssuer returns who signs users in for an API. Any other API than OpenAI's must do so itself, so that OpenAI's tokens go nowhere else.
func planIssuer(baseURL string) string {
	if origin(baseURL) == origin(provider.OpenAIURL) {
		return "https://auth.openai.com"
	}
	return origin(baseURL)
}

func (r Registry) grantStore(p store.Provider, client egress.Doer) oauth.GrantStore {
	return oauth.GrantStore{Vault: r.Vault, Name: grantName(p.Name), Origin: origin(p.BaseURL), Locks: r.Dir, HTTP: client}
}

// planSignIn is one attempt to sign in with ChatGPT.
type planSignIn struct {
	// grant has the client and the subject of the earlier sign-in, if there was one.
	grant                   oauth.Grant
	issuer, verifier, nonce string
}

func (r Registry) beginChatGPT(ctx context.Context, p store.Provider) (flow, error) {
	earlier, err := r.grantStore(p, nil).Load(ctx)
	if err != nil && !errors.Is(err, oauth.ErrSignIn) {
		return flow{}, err
	}
	host, err := r.hostID(ctx)
	if err != nil {
		return flow{}, err
	}
	redirect, err := oauth.ListenAt("/auth/callback")
	if err != nil {
		return flow{}, err
	}
	s := planSignIn{issuer: planIssuer(p.BaseURL), verifier: oauth2.GenerateVerifier(), nonce: rand.Text()}
	s.grant = oauth.Grant{Resource: p.BaseURL, Subject: earlier.Subject, Client: oauth2.Config{
		ClientID:    cmp.Or(earlier.Client.ClientID, registeringClient),
		RedirectURL: redirect.URL,
		Scopes:      []string{"openid", "profile", "email", "offline_access", "resource.invoke", planScope},
		Endpoint: oauth2.Endpoint{
			AuthURL: s.issuer + "/api/accounts/authorize", TokenURL: s.issuer + "/api/accounts/oauth/token", AuthStyle: oauth2.AuthStyleInParams,
		},
	}}
	options := []oauth2.AuthCodeOption{
		oauth2.S256ChallengeOption(s.verifier), oidc.Nonce(s.nonce),
		oauth2.SetAuthURLParam("resource", p.BaseURL), oauth2.SetAuthURLParam("ext_agent_host_id", host),
	}
	if earlier.Client.ClientID == "" {
		options = append(options, oauth2.SetAuthURLParam("agent_name_hint", "Ambit"))
	}
	return flow{redirect, s.grant.Client.AuthCodeURL(rand.Text(), options...), s.redeem}, nil
}

func (s planSignIn) redeem(ctx context.Context, client egress.Doer, answer oauth.Callback) (Credentials, error) {
	grant := s.grant
	if grant.Client.ClientID == registeringClient {
		grant.Client.ClientID = answer.ClientID
	}
	if id := grant.Client.ClientID; id == "" || id == registeringClient || cmp.Or(answer.ClientID, id) != id {
		return Credentials{}, msg.New("endpoint.chatgpt_unregistered", "ChatGPT did not register Ambit for this account: begin again")
	}
	ctx = oidc.ClientContext(ctx, egress.HTTPClient(client))
	token, err := grant.Client.Exchange(ctx, answer.Code, oauth2.VerifierOption(s.verifier), oauth2.SetAuthURLParam("resource", grant.Resource))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return Credentials{}, msg.New("endpoint.chatgpt_refused", "ChatGPT refused the sign-in with status {status}: begin again", refusal.Response.StatusCode)
	} else if err != nil {
		return Credentials{}, msg.New("endpoint.sign_in_unfinished", "cannot finish the sign-in: {cause}", egress.FailureReason(err))
	}
	subject, err := s.identify(ctx, grant.Client.ClientID, token)
	scopes, _ := token.Extra("scope").(string)
	switch {
	case err != nil:
		return Credentials{}, msg.New("endpoint.sign_in_unverified", "the sign-in could not be verified: {cause}", err)
	case cmp.Or(grant.Subject, subject) != subject:
		return Credentials{}, msg.New("endpoint.chatgpt_other_account", "that is a different ChatGPT account from before. To change accounts, remove the provider first")
	case !slices.Contains(strings.Fields(scopes), planScope):
		return Credentials{}, msg.New("endpoint.chatgpt_plan_not_granted", "the use of your ChatGPT plan was not granted. Begin again and allow it, with an account whose plan includes it")
	}
	grant.Subject, grant.Token = subject, *token
	return Credentials{grant: &grant}, nil
}

// identify verifies the ID token that came with token, and returns its subject.
func (s planSignIn) identify(ctx context.Context, clientID string, token *oauth2.Token) (string, error) {
	keys := oidc.NewRemoteKeySet(ctx, s.issuer+"/.well-known/jwks.json")
	signed, _ := token.Extra("id_token").(string)
	identity, err := oidc.NewVerifier(s.issuer, keys, &oidc.Config{ClientID: clientID}).Verify(ctx, signed)
	if err != nil {
		return "", err
	}
	if identity.Nonce != s.nonce {
		return "", msg.New("endpoint.foreign_id_token", "its ID token belongs to another sign-in")
	}
	return identity.Subject, nil
}

// hostID returns the random name by which OpenAI tells this data folder from the user's others.
func (r Registry) hostID(ctx context.Context) (id string, _ error) {
	file := filepath.Join(r.Dir, "host-id")
	err := oauth.WithLock(ctx, r.Dir, "host-id", func() error {
		if saved, _ := os.ReadFile(file); len(saved) > 0 {
			id = string(saved)
			return nil
		}
		id = uuid.New().URN()
		return os.WriteFile(file, []byte(id), 0o600)
	})
	return id, err
}

// planTokens is a wire.TokenSource for a provider that is signed in.
type planTokens struct {
	*TokenCache
	registry Registry
	provider store.Provider
}

// Token implements wire.TokenSource.
func (t planTokens) Token(ctx context.Context, refused string) (_ string, err error) {
	var grant oauth.Grant
	t.registry.withSignInClient(func(client egress.Doer) { grant, err = t.registry.grantStore(t.provider, client).Fresh(ctx, refused) })
	if errors.Is(err, oauth.ErrSignIn) {
		return "", msg.New("endpoint.sign_in_ended", "{cause}: the sign-in has ended. Sign in again with `ambit provider add {name} --sign-in`", llm.ErrUnauthorized, t.provider.Name)
	}
	t.add(grant.Secrets()...)
	return grant.Token.AccessToken, err
}

// revoke ends a provider's sign-in at OpenAI, and reports whether that was confirmed.
func (r Registry) revoke(ctx context.Context, p store.Provider) (confirmed bool) {
	grant, err := r.grantStore(p, nil).Load(ctx)
	if err != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, revokeTimeout)
	defer cancel()
	form := url.Values{"token": {grant.Token.RefreshToken}, "token_type_hint": {"refresh_token"}, "client_id": {grant.Client.ClientID}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, planIssuer(p.BaseURL)+"/api/accounts/oauth/revoke", strings.NewReader(form.Encode()))
	if err != nil {
		return false
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	r.withSignInClient(func(client egress.Doer) {
		if response, err := client.Do(request); err == nil {
			response.Body.Close()
			confirmed = response.StatusCode == http.StatusOK
		}
	})
	return confirmed
}
