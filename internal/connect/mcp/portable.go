package mcp

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"strings"

	"ambit/internal/store"
)

// Portable is one of the user's own servers, as an export holds it.
type Portable struct {
	Name string `json:"name"`
	// Definition has Redacted in place of each secret.
	Definition Definition `json:"definition"`
	// HadSecrets says that the vault held a key or a sign-in for it.
	HadSecrets bool `json:"had_secrets,omitempty"`
}

// Portable returns one of the user's own servers without its secrets.
func (m *Manager) Portable(s Server) Portable {
	return Portable{s.Name, s.Definition, s.sealed || len(m.config.Vault.Names(s.secret(""))) > 0}
}

// Record checks the server, and returns it as it is stored. One whose definition lacks a secret is disabled.
func (p Portable) Record() (store.MCPServer, error) {
	d := p.Definition
	if err := cmp.Or(checkName(p.Name), d.check()); err != nil {
		return store.MCPServer{}, err
	}
	d.Disabled = d.Disabled || strings.Contains(d.Runs(), Redacted)
	definition, err := json.Marshal(d)
	return store.MCPServer{Name: p.Name, Definition: string(definition), Revision: rand.Text()}, err
}
