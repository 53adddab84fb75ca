// Package mcp connects to MCP servers, through the official SDK.
//
// A Manager knows the user's own servers, which are in the store with their
// secrets in the vault, and those that a trusted workspace declares in
// .mcp.json, each of which is used only while the user trusts its hash.
//
// Listing starts nothing. What a server offers is remembered, so it starts
// only when a tool or prompt of it is used, or when it has to be asked what it
// has. Conversations share a running server. Every wait for one is bounded, and
// a call that may have reached it is never repeated. What a local server changes in
// the workspace joins the run that called it. docs/mcp.md is the user's manual.
package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"ambit/internal/egress"
	"ambit/internal/extension"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/store"
	"ambit/internal/vault"
)

// The causes of a refused request.
var (
	ErrUnknown   = errors.New("no such server")
	ErrInvalid   = errors.New("invalid server")
	ErrUntrusted = errors.New("untrusted server")
	ErrChanged   = errors.New("changed server")
	ErrFailed    = errors.New("failed server")
)

// Config is what a Manager works with.
type Config struct {
	Store *store.Store
	Vault *vault.Vault
	HTTP  *egress.Client
	// Home is the real path of Ambit's data folder.
	Home    string
	Version string
	// Environ is the user's environment. No server gets one of Secrets from it, except by ${NAME}.
	Environ, Secrets []string
	// OpenJournal, if set, lets undo cover what servers change in a workspace.
	OpenJournal JournalOpener
	// Changed, if set, is called when a server's state or offer has changed.
	Changed func()
	// StartTimeout bounds a server's start, and ProbeTimeout how long a search or a probe waits. Zero means the default.
	StartTimeout, ProbeTimeout time.Duration
}

// Manager holds the servers. It is safe for concurrent use.
type Manager struct {
	config Config
	life   context.Context
	end    context.CancelFunc
	work   sync.WaitGroup
	best   atomic.Pointer[sandboxKind]

	mu            sync.Mutex
	instances     map[instanceKey]*instance
	recorders     map[instanceKey]*recorder
	signIns       map[string]*SignIn
	editorServers map[string]map[string]Definition
}

// New returns a Manager. It reads and starts nothing.
func New(config Config) *Manager {
	config.StartTimeout, config.ProbeTimeout = cmp.Or(config.StartTimeout, time.Minute), cmp.Or(config.ProbeTimeout, 5*time.Second)
	if config.Changed == nil {
		config.Changed = func() {}
	}
	m := &Manager{
		config: config, instances: map[instanceKey]*instance{}, recorders: map[instanceKey]*recorder{},
		signIns: map[string]*SignIn{}, editorServers: map[string]map[string]Definition{},
	}
	m.life, m.end = context.WithCancel(context.Background())
	return m
}

// Close ends the servers and any sign-in, and waits for that.
func (m *Manager) Close() {
	m.mu.Lock()
	m.end()
	m.mu.Unlock()
	m.work.Wait()
	for _, r := range m.allRecorders() {
		r.release()
	}
	m.config.HTTP.Close()
}

// Server is a server as it is now.
type Server struct {
	Name string
	// Owner is the workspace that declares it, or empty for one of the user's own.
	Owner string
	// FromEditor says that it is an editor's.
	FromEditor bool
	// Definition holds no secret.
	Definition Definition
	Hash       string
	Status

	// workspace is the trusted workspace for which it was listed, if any.
	workspace string
	// whole is the definition with its secrets, unless that is sealed in the vault.
	whole    Definition
	sealed   bool
	revision string
}

// Usable says that the server may be started.
func (s Server) Usable() bool {
	return s.State != Invalid && s.State != Disabled && s.State != Untrusted
}

// Version changes with the definition, its secrets included.
func (s Server) Version() string { return s.Hash + s.revision }

func (s Server) id() string { return s.Name + "-" + extension.Hash(s.Owner, s.Name)[:12] }

// secret is the name in the vault of one of the server's secrets.
func (s Server) secret(what string) string { return "mcp/" + s.id() + "/" + what }

// Servers lists the user's servers and, if workspace is a trusted one, those that it declares.
// What is running in it from an earlier definition, or without trust, is ended.
func (m *Manager) Servers(ctx context.Context, workspace string) ([]Server, error) {
	saved, err := m.config.Store.MCPServers(ctx)
	if err != nil {
		return nil, err
	}
	var servers []Server
	for _, row := range saved {
		s := Server{Name: row.Name, sealed: row.Sealed, revision: row.Revision}
		if err := json.Unmarshal([]byte(row.Definition), &s.Definition); err != nil {
			s.Status = failing(Invalid, msg.New("mcp.record_damaged", "its record is damaged; add it again"))
		} else if s.Definition.Disabled {
			s.State = Disabled
		}
		s.whole, s.Hash = s.Definition, extension.Hash("own mcp", s.Name, s.Definition)
		servers = append(servers, s)
	}
	trusted := ""
	if _, err := m.config.Store.Trust(ctx, workspace); err == nil {
		declared, err := m.declared(ctx, workspace, servers)
		if err != nil {
			return nil, err
		}
		servers, trusted = append(servers, declared...), workspace
	} else if !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	servers = append(servers, m.editorServersOf(trusted, servers)...)
	for i := range servers {
		if servers[i].workspace = trusted; servers[i].Usable() {
			servers[i].Status = m.status(ctx, servers[i])
		}
	}
	m.stopWhere(func(in *instance) bool {
		at := in.server.instanceKey()
		return (at.workspace == "" || at.workspace == workspace) && !slices.ContainsFunc(servers, func(s Server) bool {
			return s.Usable() && s.Version() == in.server.Version() && (at.workspace == "" || trusted != "")
		})
	})
	return servers, nil
}

// Server finds one of Servers by name.
func (m *Manager) Server(ctx context.Context, workspace, name string) (Server, error) {
	servers, err := m.Servers(ctx, workspace)
	if i := slices.IndexFunc(servers, func(s Server) bool { return s.Name == name }); i >= 0 {
		return servers[i], nil
	}
	return Server{}, cmp.Or[error](err, msg.New("mcp.unknown", "there is no MCP server {name:.80q}; `ambit mcp list` shows yours and those of a trusted folder", name).Wrapping(ErrUnknown))
}

// Save adds a server of the user's own, or replaces the one of that name.
func (m *Manager) Save(ctx context.Context, name string, d Definition) error {
	if err := cmp.Or(checkName(name), d.check()); err != nil {
		return msg.New("mcp.not_saved", "the server was not saved: {cause}", err).Wrapping(ErrInvalid)
	}
	own, err := m.Servers(ctx, "")
	if err != nil {
		return err
	}
	old := Server{Name: name}
	if i := slices.IndexFunc(own, func(s Server) bool { return s.Name == name }); i >= 0 {
		old = own[i]
	} else if len(own) >= maxServers {
		return msg.New("mcp.too_many", "the server was not saved: the limit is {limit} servers", maxServers).Wrapping(ErrInvalid)
	}
	if _, hides := d.withSavedSecrets(Definition{}, Definition{}); hides != nil {
		whole, err := m.unseal(ctx, old)
		if err != nil {
			return err
		}
		if d, err = d.withSavedSecrets(whole, old.Definition); err != nil {
			return err
		}
	}
	whole, _ := json.Marshal(d) // it holds only strings, numbers and booleans
	shown, _ := json.Marshal(d.shown(func(string, string) bool { return true }))
	sealed := !slices.Equal(whole, shown)
	if sealed {
		if err := m.config.Vault.Set(ctx, old.secret("definition"), "", string(whole)); err != nil {
			return err
		}
	}
	defer m.stop(old)
	err = m.config.Store.SaveMCPServer(ctx, store.MCPServer{Name: name, Definition: string(shown), Sealed: sealed, Revision: rand.Text()})
	if err == nil && !sealed {
		err = m.config.Vault.Delete(ctx, old.secret("definition"))
	}
	return err
}

// Remove forgets a server of the user's own, with its secrets, its sign-in and its rules.
func (m *Manager) Remove(ctx context.Context, s Server) error {
	if s.Owner != "" {
		return msg.New("mcp.declared", "{name} is declared in this folder's {file}. Remove it there, or stop trusting it", s.Name, File).Wrapping(ErrInvalid)
	}
	if err := m.removeRules(ctx, s); err != nil {
		return err
	}
	if err := m.config.Store.RemoveMCPServer(ctx, s.Name); err != nil {
		return err
	}
	err := errors.Join(m.SignOut(ctx, s), m.config.Vault.Delete(ctx, s.secret("definition")))
	for _, v := range s.Definition.uses() {
		err = errors.Join(err, m.config.Vault.Delete(ctx, s.secret("variable/"+v.Name)))
	}
	return errors.Join(err, m.removeFolders(s))
}

func (m *Manager) removeRules(ctx context.Context, s Server) error {
	return m.config.Store.RemoveRules(ctx, s.Owner, policy.MatchRules(policy.KindMCP, s.Name))
}

// Trust lets a workspace's server be used for as long as it has the hash that the user was shown.
func (m *Manager) Trust(ctx context.Context, s Server, hash string) error {
	switch {
	case s.Owner == "":
		return msg.New("mcp.own_server", "{name} is one of your own servers, which need no trusting", s.Name).Wrapping(ErrInvalid)
	case s.State == Invalid:
		return s.unusable()
	case hash != s.Hash:
		return msg.New("mcp.changed", "the MCP server {name} has changed since it was shown; review it again", s.Name).Wrapping(ErrChanged)
	}
	return m.config.Store.TrustHash(ctx, s.Owner, hash, "MCP server "+s.Name)
}

// Distrust takes that back, with the server's rules, and ends it. The user is not asked about it again.
func (m *Manager) Distrust(ctx context.Context, s Server) error {
	err := m.config.Store.DistrustHash(ctx, s.Owner, s.Hash)
	if errors.Is(err, store.ErrNotFound) {
		return msg.New("mcp.not_trusted_here", "{name} is not a trusted server of this folder", s.Name).Wrapping(ErrInvalid)
	}
	m.stop(s)
	return cmp.Or(err, m.removeRules(ctx, s), m.config.Store.SetOptOut(ctx, s.Owner, store.DeclinedHash, s.Hash, true))
}

// unusable says why a server must not be started, if it must not.
func (s Server) unusable() error {
	switch s.State {
	case Invalid:
		return msg.New("extension.unusable", "{name} cannot be used: {cause}", s.Name, s.Reason()).Wrapping(ErrInvalid)
	case Disabled:
		return msg.New("mcp.disabled", "the MCP server {name} is disabled", s.Name).Wrapping(ErrInvalid)
	case Untrusted:
		return msg.New("mcp.untrusted", "the MCP server {name} is not trusted as {file} now has it; `ambit mcp trust {name}` shows what it would run", s.Name, File, s.Name).Wrapping(ErrUntrusted)
	}
	return nil
}

// Refresh returns a server as it is now.
func (m *Manager) Refresh(ctx context.Context, s Server) (Server, error) {
	return m.Server(ctx, s.workspace, s.Name)
}
