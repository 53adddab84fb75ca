package store

import (
	"context"
	"database/sql"
)

// MCPServer is an MCP server that the user added.
type MCPServer struct {
	Name string
	// Definition is in the mcp package's JSON form, without secrets.
	Definition string
	// Sealed says that the whole definition is in the vault.
	Sealed bool
	// Revision changes with each save, also with one that changes only a secret.
	Revision string
}

// MCPServers lists the user's servers by name.
func (s *Store) MCPServers(ctx context.Context) ([]MCPServer, error) {
	return query(ctx, s, func(rows *sql.Rows, m *MCPServer) error {
		return rows.Scan(&m.Name, &m.Definition, &m.Sealed, &m.Revision)
	}, "SELECT name, definition, sealed, revision FROM mcp_servers ORDER BY name")
}

// SaveMCPServer adds a server, or replaces the one of its name.
func (s *Store) SaveMCPServer(ctx context.Context, m MCPServer) error {
	err := s.exec(ctx, "INSERT OR REPLACE INTO mcp_servers VALUES (?, ?, ?, ?)", m.Name, m.Definition, m.Sealed, m.Revision)
	return s.auditChange(ctx, err, "", "MCP server saved: "+m.Name)
}

// RemoveMCPServer forgets a server and its notes.
func (s *Store) RemoveMCPServer(ctx context.Context, name string) error {
	if err := s.exec(ctx, "DELETE FROM mcp_notes WHERE workspace = '' AND name = ?", name); err != nil {
		return err
	}
	return s.auditChange(ctx, s.execFound(ctx, "DELETE FROM mcp_servers WHERE name = ?", name), "", "MCP server removed: "+name)
}

// MCPCacheKey names one thing that is remembered of a server while its definition has that hash.
type MCPCacheKey struct{ Workspace, Name, Kind, Hash string }

// MCPCache returns a note's text, or ErrNotFound.
func (s *Store) MCPCache(ctx context.Context, n MCPCacheKey) (string, error) {
	return first(query(ctx, s, scanOne[string], "SELECT note FROM mcp_notes WHERE workspace = ? AND name = ? AND kind = ? AND hash = ?", n.Workspace, n.Name, n.Kind, n.Hash))
}

// SaveMCPCache replaces the server's note of that kind, whatever hash it was for.
func (s *Store) SaveMCPCache(ctx context.Context, n MCPCacheKey, text string) error {
	return s.exec(ctx, "INSERT OR REPLACE INTO mcp_notes VALUES (?, ?, ?, ?, ?)", n.Workspace, n.Name, n.Kind, n.Hash, text)
}
