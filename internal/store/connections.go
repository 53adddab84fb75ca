package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
)

// Connection is an outside service that the user has connected. Its secrets are in the vault.
type Connection struct {
	Name string `json:"name"`
	// Method is the way in which the user signed in.
	Method  string  `json:"method"`
	Account Account `json:"account"`
	// Settings holds the fields that are not secret, and Secrets names those that are and have a value.
	Settings map[string]string `json:"settings,omitempty"`
	Secrets  []string          `json:"secrets,omitempty"`
	ReadOnly bool              `json:"read_only,omitempty"`
	Disabled bool              `json:"disabled,omitempty"`
	// OnlyCopy says that the vault holds a key that Ambit made, and of which there is no backup.
	OnlyCopy bool `json:"only_copy,omitempty"`
	// NeedsSignIn says that the service last refused the sign-in.
	NeedsSignIn bool `json:"lapsed,omitempty"`
	// Revision changes with all that changes what the connection's tools would do.
	Revision string `json:"revision"`
}

// Account is who the user is at a service.
type Account struct {
	// ID never passes to another account. Name is for people.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Scopes are those that were granted, where the service tells.
	Scopes []string `json:"scopes,omitempty"`
}

// Connections lists them by name.
func (s *Store) Connections(ctx context.Context) ([]Connection, error) {
	return query(ctx, s, scanJSON[Connection], "SELECT record FROM connections ORDER BY name")
}

// Connection returns one, or ErrNotFound.
func (s *Store) Connection(ctx context.Context, name string) (Connection, error) {
	return first(query(ctx, s, scanJSON[Connection], "SELECT record FROM connections WHERE name = ?", name))
}

// SaveConnection adds a connection, or replaces the one of its name. The audit trail is told what.
func (s *Store) SaveConnection(ctx context.Context, c Connection, what string) error {
	record, _ := json.Marshal(c) // it holds only strings and booleans
	err := s.exec(ctx, "REPLACE INTO connections VALUES (?, ?)", c.Name, string(record))
	return s.auditChange(ctx, err, "", "connection "+c.Name+": "+what)
}

// SetNeedsSignIn notes whether the service refuses this revision of a connection.
func (s *Store) SetNeedsSignIn(ctx context.Context, c Connection, lapsed bool) error {
	return s.exec(ctx, `UPDATE connections SET record = json_set(record, '$.lapsed', json(iif(?, 'true', 'false')))
		WHERE name = ? AND record ->> 'revision' = ?`, lapsed, c.Name, c.Revision)
}

// RemoveConnection forgets a connection.
func (s *Store) RemoveConnection(ctx context.Context, name string) error {
	return s.auditChange(ctx, s.execFound(ctx, "DELETE FROM connections WHERE name = ?", name), "", "connection "+name+": disconnected")
}

// UpdateConnectionState reads a note into value, which stays as it is if there is none,
// calls change, and writes value back, all in one transaction. A note records what is about
// to be sent, such as a payment that counts against a cap, so it outlasts a power cut.
func (s *Store) UpdateConnectionState(ctx context.Context, name, kind string, value any, change func() error) error {
	return s.transactDurably(ctx, func(tx *sql.Tx) error {
		var note []byte
		err := tx.QueryRowContext(ctx, "SELECT note FROM connection_notes WHERE name = ? AND kind = ?", name, kind).Scan(&note)
		if err == nil {
			err = json.Unmarshal(note, value)
		}
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		if err := change(); err != nil {
			return err
		}
		if note, err = json.Marshal(value); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, "REPLACE INTO connection_notes VALUES (?, ?, ?)", name, kind, string(note))
		return err
	})
}
