package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"

	"ambit/internal/msg"
	"ambit/internal/store"
)

// State is where a server stands.
type State string

// The values of State.
const (
	// Idle: it is not running, and starts when it is needed.
	Idle      State = "idle"
	Starting  State = "starting"
	Connected State = "connected"
	// Failed: its last start failed, or it ended by itself. It is tried again when it is needed.
	Failed      State = "failed"
	NeedsSignIn State = "needs_sign_in"
	SigningIn   State = "signing_in"
	Untrusted   State = "untrusted"
	Disabled    State = "disabled"
	Invalid     State = "invalid"
)

// Status is a server's state and, if something is wrong, what. Its texts are masked.
type Status struct {
	State    State        `json:"state"`
	Error    string       `json:"error,omitempty"`
	ErrorMsg *msg.Message `json:"error_msg,omitempty"`
	// Stderr is the end of what a failed process printed.
	Stderr string `json:"stderr,omitempty"`
}

// failing makes the Status of a server that cannot be used.
func failing(state State, why error) Status {
	return Status{State: state, Error: why.Error(), ErrorMsg: msg.Of(why)}
}

// Reason is Error with its code, if it was saved with one.
func (s Status) Reason() *msg.Message { return cmp.Or(s.ErrorMsg, msg.Plain(s.Error)) }

// The kinds of note, which other processes see too.
const (
	cachedFailure   = "failure"
	cachedCatalog   = "catalog"
	cachedChallenge = "challenge"
)

func (m *Manager) status(ctx context.Context, s Server) Status {
	status := Status{State: Idle}
	m.readCache(ctx, s, cachedFailure, &status)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.signIns[s.id()] != nil {
		return Status{State: SigningIn}
	}
	for _, in := range m.instances {
		switch {
		case in.server.Version() != s.Version():
		case !in.started():
			return Status{State: Starting}
		case in.alive() && status.State == Idle:
			status.State = Connected
		}
	}
	return status
}

// readCache reads a note into value, and says whether there was one for the server as it is defined now.
func (m *Manager) readCache(ctx context.Context, s Server, kind string, value any) bool {
	text, err := m.config.Store.MCPCache(ctx, store.MCPCacheKey{Workspace: s.Owner, Name: s.Name, Kind: kind, Hash: s.Version()})
	return err == nil && json.Unmarshal([]byte(text), value) == nil
}

func (m *Manager) writeCache(s Server, kind string, value any) {
	text, _ := json.Marshal(value) // notes are plain data
	if err := m.config.Store.SaveMCPCache(context.Background(), store.MCPCacheKey{Workspace: s.Owner, Name: s.Name, Kind: kind, Hash: s.Version()}, string(text)); err != nil {
		slog.Warn("cannot save what is known of an MCP server", "server", s.Name, "error", err)
	}
}

func (m *Manager) setStatus(s Server, status Status) {
	m.writeCache(s, cachedFailure, status)
	m.config.Changed()
}
