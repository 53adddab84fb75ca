package store

import (
	"context"
	"database/sql"
)

// OptOut is a kind of thing that the user can switch off.
type OptOut string

// The values of OptOut.
const (
	// DisabledSkill goes with a skill's name.
	DisabledSkill OptOut = "skill"
	// DeclinedHash goes with the hash of a hook or an MCP server about which the user need not be asked again.
	DeclinedHash OptOut = "hash"
	// GuardHook goes with a trusted hook whose tool calls are off once it has changed.
	GuardHook OptOut = "guard"
)

// OptedOut lists what is off in a workspace, or with "" among the user's own.
func (s *Store) OptedOut(ctx context.Context, workspace string, kind OptOut) ([]string, error) {
	return query(ctx, s, scanOne[string], "SELECT name FROM switched_off WHERE workspace = "+origin+" AND kind = ?2", workspace, kind)
}

// OptedOut is one thing that is switched off.
type OptedOut struct {
	Workspace string `json:"workspace"`
	Kind      OptOut `json:"kind"`
	Name      string `json:"name"`
}

// AllOptedOut lists what is off anywhere.
func (s *Store) AllOptedOut(ctx context.Context) ([]OptedOut, error) {
	return query(ctx, s, func(rows *sql.Rows, o *OptedOut) error {
		return rows.Scan(&o.Workspace, &o.Kind, &o.Name)
	}, "SELECT workspace, kind, name FROM switched_off ORDER BY 1, 2, 3")
}

// SetOptOut switches something off, or on again.
func (s *Store) SetOptOut(ctx context.Context, workspace string, kind OptOut, name string, off bool) error {
	if off {
		return s.exec(ctx, "INSERT OR IGNORE INTO switched_off VALUES ("+origin+", ?2, ?3)", workspace, kind, name)
	}
	return s.exec(ctx, "DELETE FROM switched_off WHERE workspace = "+origin+" AND kind = ?2 AND name = ?3", workspace, kind, name)
}

// Roots returns, as JSON, where the user has extensions looked for. It is empty for the defaults.
func (s *Store) Roots(ctx context.Context) (string, error) {
	return firstOrZero(query(ctx, s, scanOne[string], "SELECT value FROM settings WHERE name = 'roots'"))
}

// SaveRoots replaces them.
func (s *Store) SaveRoots(ctx context.Context, encoded string) error {
	return s.auditChange(ctx, s.exec(ctx, "REPLACE INTO settings VALUES ('roots', ?)", encoded), "", "extension roots changed")
}
