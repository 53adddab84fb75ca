// Package oauth is the part of signing in that is the same for every service.
//
// A Redirect receives the browser at the end of a sign-in: on a loopback port
// or, where the browser is on another machine, as a pasted URL. A GrantStore holds
// the resulting Grant in the vault and hands out its access token.
//
// Refresh tokens may be single-use. So one process at a time refreshes a grant,
// a refresh that has begun is not cancelled, and a new token is saved before
// anybody gets it.
package oauth

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"ambit/internal/egress"
	"ambit/internal/msg"
	"ambit/internal/vault"
)

const (
	refreshTimeout = 30 * time.Second
	lockPoll       = 10 * time.Millisecond
)

// ErrSignIn says that there is no token to be had until the user signs in.
var ErrSignIn = msg.New("oauth.sign_in_needed", "a sign-in is needed")

// Grant is what a sign-in yields: a token, and all that refreshing it takes.
type Grant struct {
	Client oauth2.Config `json:"client"`
	// Resource, if set, is the service that the token is for (RFC 8707).
	Resource string       `json:"resource,omitempty"`
	Token    oauth2.Token `json:"token"`
	// Subject, if set, is the account that the client is registered for.
	Subject string `json:"subject,omitempty"`
}

// Secrets lists what must be masked.
func (g Grant) Secrets() []string {
	return []string{g.Token.AccessToken, g.Token.RefreshToken, g.Client.ClientSecret}
}

// GrantStore holds one grant. Any number of them, in any process, may stand for the same.
type GrantStore struct {
	Vault *vault.Vault
	// Name is the grant's name in the vault, and Origin what it may be used for.
	Name, Origin string
	// Locks is a folder for lock files.
	Locks string
	HTTP  egress.Doer
}

// Load returns the grant as it is saved, or ErrSignIn.
func (s GrantStore) Load(ctx context.Context) (grant Grant, _ error) {
	text, err := s.Vault.Get(ctx, s.Name, s.Origin)
	if errors.Is(err, vault.ErrNotFound) || errors.Is(err, vault.ErrOrigin) {
		return grant, ErrSignIn
	} else if err != nil {
		return grant, err
	}
	return grant, json.Unmarshal([]byte(text), &grant)
}

// Save replaces the grant.
func (s GrantStore) Save(ctx context.Context, grant Grant) error {
	return s.withLock(ctx, func() error { return s.write(ctx, grant) })
}

// Forget deletes the grant. A refresh under way cannot bring it back.
func (s GrantStore) Forget(ctx context.Context) error {
	if !s.Vault.Has(s.Name) {
		return nil
	}
	return s.withLock(ctx, func() error { return s.Vault.Delete(ctx, s.Name) })
}

// Fresh returns the grant with an access token that has not expired and is not
// refused, which is one that the service has just rejected, or empty.
func (s GrantStore) Fresh(ctx context.Context, refused string) (Grant, error) {
	grant, err := s.Load(ctx)
	if err != nil || grant.Token.Valid() && grant.Token.AccessToken != refused {
		return grant, err
	}
	stale := grant.Token.AccessToken
	err = s.withLock(ctx, func() error {
		// Whoever had the lock before may have done it.
		if grant, err = s.Load(ctx); err != nil || grant.Token.AccessToken != stale {
			return err
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), refreshTimeout)
		defer cancel()
		return s.refresh(ctx, &grant)
	})
	if err != nil {
		return Grant{}, err
	}
	return grant, nil
}

func (s GrantStore) refresh(ctx context.Context, grant *Grant) error {
	if grant.Token.RefreshToken == "" {
		return ErrSignIn
	}
	// Only this of the library's requests can carry the resource.
	request := clientcredentials.Config{
		ClientID: grant.Client.ClientID, ClientSecret: grant.Client.ClientSecret,
		TokenURL: grant.Client.Endpoint.TokenURL, AuthStyle: grant.Client.Endpoint.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {grant.Token.RefreshToken}},
	}
	if grant.Resource != "" {
		request.EndpointParams.Set("resource", grant.Resource)
	}
	if request.ClientSecret == "" {
		request.AuthStyle = oauth2.AuthStyleInParams
	}
	token, err := request.Token(context.WithValue(ctx, oauth2.HTTPClient, egress.HTTPClient(s.HTTP)))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		if status := refusal.Response.StatusCode; status >= http.StatusInternalServerError || status == http.StatusTooManyRequests {
			return msg.New("oauth.renewal_refused", "the sign-in could not be renewed: the service answered {status}", status)
		}
		return ErrSignIn
	} else if errors.Is(err, ErrSignIn) {
		return ErrSignIn
	} else if err != nil {
		return msg.New("oauth.renewal_failed", "the sign-in could not be renewed: {cause}", egress.FailureReason(err))
	}
	token.RefreshToken = cmp.Or(token.RefreshToken, grant.Token.RefreshToken)
	grant.Token = *token
	return s.write(ctx, *grant)
}

func (s GrantStore) write(ctx context.Context, grant Grant) error {
	encoded, err := json.Marshal(grant)
	if err != nil {
		return err
	}
	return s.Vault.Set(ctx, s.Name, s.Origin, string(encoded))
}

// withLock runs work while no other GrantStore of this grant does.
func (s GrantStore) withLock(ctx context.Context, work func() error) error {
	return WithLock(ctx, s.Locks, s.Name, work)
}

// WithLock runs work while nobody else, in any process, does so under that name. locks is a folder for lock files.
func WithLock(ctx context.Context, locks, name string, work func() error) error {
	if err := os.MkdirAll(locks, 0o700); err != nil {
		return err
	}
	sum := sha256.Sum256([]byte(name))
	lock := flock.New(filepath.Join(locks, fmt.Sprintf("grant-%x.lock", sum[:8])), flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return msg.New("oauth.busy", "waiting for another change of the sign-in: {cause}", err)
	}
	defer lock.Close()
	return work()
}
