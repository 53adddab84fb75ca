package store

import (
	"context"
	"database/sql"
	"encoding/json"
)

// Settings are the user's choices that hold everywhere. The zero value is the default.
type Settings struct {
	// DefaultProvider names a saved provider; without it, the oldest is used.
	DefaultProvider string `json:"default_provider,omitempty"`
	WebOff          bool   `json:"web_off,omitempty"`
	Search          Search `json:"search,omitzero"`
	// ProviderSearchOff keeps the model's provider from searching where there is no Search.
	ProviderSearchOff bool `json:"provider_search_off,omitempty"`
	// SearchGateway is the base URL of a further provider that has its vendor's search.
	SearchGateway string `json:"search_gateway,omitempty"`
	// Relay is the origin of the team's relay, if one is used. Its token is in the vault.
	Relay string `json:"relay,omitempty"`
	// Theme and Language are empty to follow the system.
	Theme         string `json:"theme,omitempty"`
	Language      string `json:"language,omitempty"`
	Notifications bool   `json:"notifications,omitempty"`
}

// Search is the user's web search service. Its key, if it has one, is in the vault.
type Search struct {
	Service string `json:"service"`
	BaseURL string `json:"base_url"`
	HasKey  bool   `json:"has_key"`
}

func getSettings(ctx context.Context, from queryer) (Settings, error) {
	return firstOrZero(queryIn(ctx, from, scanJSON[Settings], "SELECT value FROM settings WHERE name = 'general'"))
}

// Settings returns the current settings.
func (s *Store) Settings(ctx context.Context) (Settings, error) {
	return getSettings(ctx, s.reader)
}

// UpdateSettings changes the settings in one transaction.
func (s *Store) UpdateSettings(ctx context.Context, change func(*Settings)) error {
	return s.transact(ctx, func(tx *sql.Tx) error { return updateSetting(ctx, tx, "general", change) })
}

// updateSetting changes one row of the table of settings, which holds a T as JSON.
func updateSetting[T any](ctx context.Context, tx *sql.Tx, name string, change func(*T)) error {
	settings, err := firstOrZero(queryIn(ctx, tx, scanJSON[T], "SELECT value FROM settings WHERE name = ?", name))
	if err != nil {
		return err
	}
	change(&settings)
	value, err := json.Marshal(settings)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, "REPLACE INTO settings VALUES (?, ?)", name, string(value))
	return err
}

// SetWeb lets models use the web, or stops them, and notes that in the audit trail.
func (s *Store) SetWeb(ctx context.Context, on bool) error {
	err := s.UpdateSettings(ctx, func(settings *Settings) { settings.WebOff = !on })
	state := "off"
	if on {
		state = "on"
	}
	return s.auditChange(ctx, err, "", "web switched "+state)
}
