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

// Passes issues and checks sign-in codes and tokens. Only their hashes are
// stored, so whoever can write the database can invite a browser, and reading it gives nothing.
type Passes struct {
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

func (p *Passes) issue(ctx context.Context, kind, code string, life time.Duration) (string, time.Time, error) {
	secret, expires := rand.Text(), p.Now().Add(life)
	return secret, expires, p.Store.SaveAuthToken(ctx, store.AuthToken{Hash: hash(secret), Kind: kind, Code: code, Expires: expires}, p.Now())
}

// Link returns a link that signs one browser in to the workbench at base.
func (p *Passes) Link(ctx context.Context, base string) (string, error) {
	code, _, err := p.issue(ctx, kindCode, "", codeLife)
	return base + "/#code=" + code, err
}

// LaunchLink is Link for a command line. It is short-lived, and if it is used
// twice, the first user is signed out as well.
func (p *Passes) LaunchLink(ctx context.Context, base string) (string, error) {
	code, _, err := p.issue(ctx, kindLaunch, "", launchLife)
	return base + "/#code=" + code, err
}

// Redeem exchanges a code for a token, once.
func (p *Passes) Redeem(ctx context.Context, code string) (api.Session, error) {
	p.redeeming.Lock()
	defer p.redeeming.Unlock()
	pass, err := p.Store.AuthToken(ctx, hash(code), p.Now())
	valid := pass.Kind == kindCode || pass.Kind == kindLaunch
	switch pass.Kind {
	case kindLaunch:
		err = p.Store.SaveAuthToken(ctx, store.AuthToken{Hash: pass.Hash, Kind: kindSpent, Expires: p.Now().Add(launchLife)}, p.Now())
	case kindCode, kindSpent:
		err = p.Store.RevokeAuthToken(ctx, pass.Hash)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return api.Session{}, err
	}
	if !valid {
		return api.Session{}, api.Fail(api.InvalidCode, msg.New("api.link_used", "this sign-in link has been used or has expired; run `ambit` for a new one"))
	}
	token, expires, err := p.issue(ctx, kindToken, pass.Hash, tokenLife)
	return api.Session{Token: token, Expires: expires}, err
}

// Check returns an error unless token holds.
func (p *Passes) Check(ctx context.Context, token string) error {
	if p.Fixed != "" && subtle.ConstantTimeCompare([]byte(hash(token)), []byte(hash(p.Fixed))) == 1 {
		return nil
	}
	pass, err := p.Store.AuthToken(ctx, hash(token), p.Now())
	if pass.Kind == kindToken || err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return api.Fail(api.Unauthorized, msg.New("api.needs_token", "this needs a bearer token: run `ambit` for a sign-in link, or start the server with AMBIT_TOKEN"))
}

// Revoke ends a browser's token.
func (p *Passes) Revoke(ctx context.Context, token string) error {
	return p.Store.RevokeAuthToken(ctx, hash(token))
}
