package store

import (
	"context"
	"database/sql"

	"ambit/internal/event"
)

// Trust records that the user trusts a folder, and how. It covers that folder
// as a workspace, not those above or below it, and the worktrees that Ambit makes of it.
type Trust struct {
	Workspace string `json:"workspace"`
	Approval  string `json:"approval"`
	// Sandbox is the level that the user chose by name, or empty.
	Sandbox string `json:"sandbox"`
}

// origin is SQL for the workspace that the folder ?1 has its permissions from: itself, unless it is one of Ambit's worktrees.
const origin = "coalesce((SELECT g.workspace FROM goals g WHERE g.worktree = ?1), (SELECT w.workspace FROM worktrees w WHERE w.folder = ?1), ?1)"

// SourceWorkspace returns the workspace of which a folder is one of Ambit's worktrees, or else that folder.
func (s *Store) SourceWorkspace(ctx context.Context, folder string) (string, error) {
	return first(query(ctx, s, scanOne[string], "SELECT "+origin, folder))
}

func scanTrust(rows *sql.Rows, t *Trust) error {
	return rows.Scan(&t.Workspace, &t.Approval, &t.Sandbox)
}

// Trust returns a workspace's trust, or ErrNotFound if it has none.
func (s *Store) Trust(ctx context.Context, workspace string) (Trust, error) {
	return first(query(ctx, s, scanTrust, "SELECT ?1, approval, sandbox FROM trust WHERE workspace = "+origin, workspace))
}

// Trusted lists the trusted workspaces.
func (s *Store) Trusted(ctx context.Context) ([]Trust, error) {
	return query(ctx, s, scanTrust, "SELECT workspace, approval, sandbox FROM trust ORDER BY workspace")
}

// SaveTrust trusts a workspace, or changes how it is trusted.
func (s *Store) SaveTrust(ctx context.Context, t Trust) error {
	err := s.exec(ctx, "INSERT INTO trust VALUES ("+origin+", ?2, ?3) ON CONFLICT (workspace) DO UPDATE SET approval = ?2, sandbox = ?3", t.Workspace, t.Approval, t.Sandbox)
	change := "trusted, approval mode " + t.Approval
	if t.Sandbox != "" {
		change += ", sandbox " + t.Sandbox
	}
	return s.auditChange(ctx, err, t.Workspace, change)
}

// RevokeTrust forgets a workspace's trust, and its grants, rules and trusted hashes with it. The rules that restrict stay.
func (s *Store) RevokeTrust(ctx context.Context, workspace string) error {
	if err := s.resetConversationRules(ctx, workspace); err != nil {
		return err
	}
	const allows = "CASE WHEN json_valid(rule) THEN coalesce(rule ->> 'kind', '') NOT IN ('deny', 'ask') ELSE true END"
	if err := s.exec(ctx, "DELETE FROM rules WHERE workspace = "+origin+" AND "+allows+"; DELETE FROM trusted_hashes WHERE workspace = "+origin, workspace); err != nil {
		return err
	}
	return s.auditChange(ctx, s.execFound(ctx, "DELETE FROM trust WHERE workspace = "+origin, workspace), workspace, "trust revoked")
}

// Grants lists what a workspace's sandbox profile grants.
func (s *Store) Grants(ctx context.Context, workspace string) ([]string, error) {
	return query(ctx, s, scanOne[string], "SELECT text FROM grants WHERE workspace = "+origin+" ORDER BY text", workspace)
}

// AddGrant adds to the profile of a trusted workspace.
func (s *Store) AddGrant(ctx context.Context, workspace, grant string) error {
	return s.auditChange(ctx, s.exec(ctx, "INSERT OR IGNORE INTO grants VALUES ("+origin+", ?2)", workspace, grant), workspace, "granted "+grant)
}

// RemoveGrant takes a grant back.
func (s *Store) RemoveGrant(ctx context.Context, workspace, grant string) error {
	return s.auditChange(ctx, s.execFound(ctx, "DELETE FROM grants WHERE workspace = "+origin+" AND text = ?2", workspace, grant), workspace, "grant removed: "+grant)
}

// TrustedHashes lists the hooks and MCP servers that the user trusts in a workspace, by the hashes of their content.
func (s *Store) TrustedHashes(ctx context.Context, workspace string) ([]string, error) {
	return query(ctx, s, scanOne[string], "SELECT hash FROM trusted_hashes WHERE workspace = "+origin+" ORDER BY hash", workspace)
}

// TrustHash trusts a hook or an MCP server in a workspace. The audit trail calls it name.
func (s *Store) TrustHash(ctx context.Context, workspace, hash, name string) error {
	return s.auditChange(ctx, s.exec(ctx, "INSERT OR IGNORE INTO trusted_hashes VALUES ("+origin+", ?2)", workspace, hash), workspace, "trusted "+name+" ("+hash+")")
}

// DistrustHash takes that back.
func (s *Store) DistrustHash(ctx context.Context, workspace, hash string) error {
	return s.auditChange(ctx, s.execFound(ctx, "DELETE FROM trusted_hashes WHERE workspace = "+origin+" AND hash = ?2", workspace, hash), workspace, "trust revoked from "+hash)
}

// auditChange logs a change unless making it gave an error, which it then returns.
func (s *Store) auditChange(ctx context.Context, err error, workspace, change string) error {
	if err != nil {
		return err
	}
	return s.AppendAudit(ctx, &event.Configured{Workspace: workspace, Change: change})
}
