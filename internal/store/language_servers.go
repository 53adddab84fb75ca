package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
)

// LanguageServers are the user's choices about those. They are kept apart from
// Settings because they name programs to run.
type LanguageServers struct {
	Off bool             `json:"off,omitempty"`
	Own []LanguageServer `json:"own,omitempty"`
}

// LanguageServer is one that the user has named.
type LanguageServer struct {
	Name string   `json:"name"`
	Argv []string `json:"argv"`
	// Extensions are those of its files, each with its dot.
	Extensions []string `json:"extensions"`
}

// Remove reports whether there was a server of that name.
func (l *LanguageServers) Remove(name string) bool {
	count := len(l.Own)
	l.Own = slices.DeleteFunc(l.Own, func(s LanguageServer) bool { return s.Name == name })
	return len(l.Own) < count
}

func getLanguageServers(ctx context.Context, from queryer) (LanguageServers, error) {
	return firstOrZero(queryIn(ctx, from, scanJSON[LanguageServers], "SELECT value FROM settings WHERE name = 'language_servers'"))
}

// LanguageServers returns the current choices.
func (s *Store) LanguageServers(ctx context.Context) (LanguageServers, error) {
	return getLanguageServers(ctx, s.reader)
}

// UpdateLanguageServers changes them in one transaction, and notes what was done in the audit trail.
func (s *Store) UpdateLanguageServers(ctx context.Context, what string, change func(*LanguageServers) error) error {
	err := s.transact(ctx, func(tx *sql.Tx) error {
		servers, err := getLanguageServers(ctx, tx)
		if err != nil {
			return err
		}
		if err := change(&servers); err != nil {
			return err
		}
		value, err := json.Marshal(servers)
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, "REPLACE INTO settings VALUES ('language_servers', ?)", string(value))
		return err
	})
	return s.auditChange(ctx, err, "", what)
}
