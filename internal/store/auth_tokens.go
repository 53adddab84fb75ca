package store

import (
	"context"
	"database/sql"
	"time"
)

// AuthToken is what is kept of a sign-in code or a browser's token: never the secret itself.
type AuthToken struct {
	Hash, Kind string
	// Code is, for a token, the hash of the code that it was given for.
	Code    string
	Expires time.Time
}

// SaveAuthToken adds or replaces a pass, and drops those that have expired by now.
func (s *Store) SaveAuthToken(ctx context.Context, p AuthToken, now time.Time) error {
	return s.exec(ctx, "DELETE FROM passes WHERE expires <= ?5; REPLACE INTO passes VALUES (?1, ?2, ?3, ?4)", p.Hash, p.Kind, p.Code, p.Expires.UnixMicro(), now.UnixMicro())
}

// AuthToken returns the pass with a hash, or ErrNotFound if there is none or it has expired by now.
func (s *Store) AuthToken(ctx context.Context, hash string, now time.Time) (AuthToken, error) {
	return first(query(ctx, s, func(rows *sql.Rows, p *AuthToken) error {
		var expires int64
		err := rows.Scan(&p.Hash, &p.Kind, &p.Code, &expires)
		p.Expires = time.UnixMicro(expires)
		return err
	}, "SELECT hash, kind, code, expires FROM passes WHERE hash = ? AND expires > ?", hash, now.UnixMicro()))
}

// RevokeAuthToken drops a pass, and the token that was given for it.
func (s *Store) RevokeAuthToken(ctx context.Context, hash string) error {
	return s.exec(ctx, "DELETE FROM passes WHERE ? IN (hash, code)", hash)
}

// RevokeAuthTokens drops every pass.
func (s *Store) RevokeAuthTokens(ctx context.Context) error { return s.exec(ctx, "DELETE FROM passes") }
