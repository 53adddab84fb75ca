package store

import (
	"context"
	"database/sql"
)

// Provider is a saved model endpoint. Its key, if it has one, is in the vault.
type Provider struct {
	Name          string `json:"name"`
	Protocol      string `json:"protocol"`
	BaseURL       string `json:"base_url"`
	Model         string `json:"model"`
	ContextWindow int    `json:"context_window"`
	HasKey        bool   `json:"has_key"`
}

// Providers lists the saved providers, oldest first.
func (s *Store) Providers(ctx context.Context) ([]Provider, error) {
	return query(ctx, s, func(rows *sql.Rows, p *Provider) error {
		return rows.Scan(&p.Name, &p.Protocol, &p.BaseURL, &p.Model, &p.ContextWindow, &p.HasKey)
	}, "SELECT name, protocol, base_url, model, context_window, has_key FROM providers ORDER BY rowid")
}

// SaveProvider adds a provider, or replaces the one of its name.
func (s *Store) SaveProvider(ctx context.Context, p Provider) error {
	return s.exec(ctx, `INSERT INTO providers VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (name)
		DO UPDATE SET protocol = ?2, base_url = ?3, model = ?4, context_window = ?5, has_key = ?6`,
		p.Name, p.Protocol, p.BaseURL, p.Model, p.ContextWindow, p.HasKey)
}

// RemoveProvider forgets a provider.
func (s *Store) RemoveProvider(ctx context.Context, name string) error {
	return s.execFound(ctx, "DELETE FROM providers WHERE name = ?", name)
}
