package guard

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"sync"
	"time"

	"ambit/internal/msg"
	"ambit/internal/server/api"
	"ambit/internal/store"
)

// The kinds of pass.
const (
	kindToken = "token"
	kindCode  = "code"
	// A launch code is handed to a browser as an argument, where other users may
	// see it. Once used it is kept as spent, so that a second use is noticed.
	kindLaunch = "launch"
	kindSpent  = "spent"
)

const (
	tokenLife  = 30 * 24 * time.Hour
	codeLife   = 15 * time.Minute
	launchLife = 2 * time.Minute
)

// Tokens issues and checks sign-in codes and tokens. Only their hashes are
// stored, so whoever can write the database can sign a browser in, and reading it gives nothing.
type Tokens struct {
	Store *store.Store
	// Fixed, if not empty, is a token that always holds.
	Fixed string
	Now   func() time.Time

	redeeming sync.Mutex
}

func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func (t *Tokens) issue(ctx context.Context, kind, code string, life time.Duration) (string, time.Time, error) {
	secret, expires := rand.Text(), t.Now().Add(life)
	return secret, expires, t.Store.SaveAuthToken(ctx, store.AuthToken{Hash: hash(secret), Kind: kind, Code: code, Expires: expires}, t.Now())
}

// Link returns a link that signs one browser in to the workbench at base.
func (t *Tokens) Link(ctx context.Context, base string) (string, error) {
	code, _, err := t.issue(ctx, kindCode, "", codeLife)
	return base + "/#code=" + code, err
}

// LaunchLink is Link for a command line. It is short-lived, and if it is used
// twice, the first user is signed out as well.
func (t *Tokens) LaunchLink(ctx context.Context, base string) (string, error) {
	code, _, err := t.issue(ctx, kindLaunch, "", launchLife)
	return base + "/#code=" + code, err
}

// Redeem exchanges a code for a token, once.
func (t *Tokens) Redeem(ctx context.Context, code string) (api.Session, error) {
	t.redeeming.Lock()
	defer t.redeeming.Unlock()
	pass, err := t.Store.AuthToken(ctx, hash(code), t.Now())
	valid := pass.Kind == kindCode || pass.Kind == kindLaunch
	switch pass.Kind {
	case kindLaunch:
		err = t.Store.SaveAuthToken(ctx, store.AuthToken{Hash: pass.Hash, Kind: kindSpent, Expires: t.Now().Add(launchLife)}, t.Now())
	case kindCode, kindSpent:
		err = t.Store.RevokeAuthToken(ctx, pass.Hash)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return api.Session{}, err
	}
	if !valid {
		return api.Session{}, api.Fail(api.InvalidCode, msg.New("api.link_used", "this sign-in link has been used or has expired; run `ambit` for a new one"))
	}
	token, expires, err := t.issue(ctx, kindToken, pass.Hash, tokenLife)
	return api.Session{Token: token, Expires: expires}, err
}

// Check returns an error unless token holds.
func (t *Tokens) Check(ctx context.Context, token string) error {
	if t.Fixed != "" && subtle.ConstantTimeCompare([]byte(hash(token)), []byte(hash(t.Fixed))) == 1 {
		return nil
	}
	pass, err := t.Store.AuthToken(ctx, hash(token), t.Now())
	if pass.Kind == kindToken || err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return api.Fail(api.Unauthorized, msg.New("api.needs_token", "this needs a bearer token: run `ambit` for a sign-in link, or start the server with AMBIT_TOKEN"))
}

// Revoke ends a browser's token.
func (t *Tokens) Revoke(ctx context.Context, token string) error {
	return t.Store.RevokeAuthToken(ctx, hash(token))
}
