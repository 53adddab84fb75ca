package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"ambit/internal/event"
)

// Importer adds records from elsewhere in one transaction. It replaces nothing:
// each method reports whether its record is new here.
type Importer struct {
	ctx context.Context
	tx  *sql.Tx
}

var errDryRun = errors.New("only a rehearsal")

// Import runs add in one transaction, and commits it unless add fails or this is a dry run.
func (s *Store) Import(ctx context.Context, rehearsal bool, add func(Importer) error) error {
	err := s.transact(ctx, func(tx *sql.Tx) error {
		if err := add(Importer{ctx, tx}); err != nil || !rehearsal {
			return err
		}
		return errDryRun
	})
	if errors.Is(err, errDryRun) {
		return nil
	}
	return err
}

// DryRun runs add, and then rolls it back.
func (in Importer) DryRun(add func() error) error {
	if _, err := in.tx.ExecContext(in.ctx, "SAVEPOINT rehearsal"); err != nil {
		return err
	}
	if err := add(); err != nil {
		return err
	}
	_, err := in.tx.ExecContext(in.ctx, "ROLLBACK TO rehearsal; RELEASE rehearsal")
	return err
}

func (in Importer) add(statement string, args ...any) (bool, error) {
	return affects(in.tx.ExecContext(in.ctx, statement+" ON CONFLICT DO NOTHING", args...))
}

// Conversation adds a conversation's heading.
func (in Importer) Conversation(c Conversation, settings RunSettings) (bool, error) {
	return insertConversation(in.ctx, in.tx, c, settings)
}

// Event appends an event, and returns its new sequence number.
func (in Importer) Event(e event.Event) (int64, error) { return insertEvent(in.ctx, in.tx, e) }

// Queued adds a message to the end of a conversation's queue.
func (in Importer) Queued(conversation string, message event.UserMessage) (bool, error) {
	data, err := json.Marshal(message)
	if err != nil {
		return false, err
	}
	return in.add("INSERT INTO messages (conversation, id, data) VALUES (?, ?, ?)", conversation, message.ID, string(data))
}

// AuditEvent adds to the audit trail.
func (in Importer) AuditEvent(workspace, change string) error {
	_, err := in.Event(event.Event{Time: time.Now(), Data: &event.Configured{Workspace: workspace, Change: change}})
	return err
}

// Price adds a price.
func (in Importer) Price(p Price) (bool, error) {
	return in.add("INSERT INTO prices VALUES (?, ?, ?, ?, ?, ?)", p.Provider, p.Model, p.Input, p.Output, p.Cached, p.CacheWrite)
}

// Provider adds a provider, without a key.
func (in Importer) Provider(p Provider) (bool, error) {
	return in.add("INSERT INTO providers VALUES (?, ?, ?, ?, ?, 0)", p.Name, p.Protocol, p.BaseURL, p.Model, p.ContextWindow)
}

// Trust adds a trusted folder.
func (in Importer) Trust(t Trust) (bool, error) {
	return in.add("INSERT INTO trust VALUES (?, ?, ?)", t.Workspace, t.Approval, t.Sandbox)
}

// Grant adds to the profile of a trusted folder.
func (in Importer) Grant(workspace, grant string) (bool, error) {
	return in.add("INSERT INTO grants VALUES (?, ?)", workspace, grant)
}

// Rule adds a saved rule.
func (in Importer) Rule(workspace, encoded string) (bool, error) {
	return in.add("INSERT INTO rules (workspace, rule) VALUES (?, ?)", workspace, encoded)
}

// Settings changes the settings.
func (in Importer) Settings(change func(*Settings)) error {
	return updateSetting(in.ctx, in.tx, "general", change)
}

// HasNoProvider reports whether no provider is saved.
func (in Importer) HasNoProvider() (none bool, err error) {
	err = in.tx.QueryRowContext(in.ctx, "SELECT NOT EXISTS (SELECT 1 FROM providers)").Scan(&none)
	return none, err
}

// HasConnection reports whether a connection of that name is here.
func (in Importer) HasConnection(name string) (has bool, err error) {
	err = in.tx.QueryRowContext(in.ctx, "SELECT EXISTS (SELECT 1 FROM connections WHERE name = ?)", name).Scan(&has)
	return has, err
}

// MCPServer adds a server of the user's own, with nothing in the vault.
func (in Importer) MCPServer(m MCPServer) (bool, error) {
	return in.add("INSERT INTO mcp_servers VALUES (?, ?, 0, ?)", m.Name, m.Definition, m.Revision)
}

// OptOut switches something off.
func (in Importer) OptOut(o OptedOut) (bool, error) {
	return in.add("INSERT INTO switched_off VALUES (?, ?, ?)", o.Workspace, o.Kind, o.Name)
}

// WorktreeRecipe adds that of a trusted folder.
func (in Importer) WorktreeRecipe(workspace string, recipe []byte) (bool, error) {
	return in.add("INSERT INTO worktree_recipes VALUES (?, ?)", workspace, string(recipe))
}

// Roots sets the roots of extensions, if they are the defaults.
func (in Importer) Roots(encoded string) (bool, error) {
	return affects(in.tx.ExecContext(in.ctx, "INSERT INTO settings VALUES ('roots', ?1) ON CONFLICT DO UPDATE SET value = ?1 WHERE value = ''", encoded))
}

// LanguageServers changes the choices about those.
func (in Importer) LanguageServers(change func(*LanguageServers)) error {
	return updateSetting(in.ctx, in.tx, "language_servers", change)
}

// NoticeChannels changes where notices go.
func (in Importer) NoticeChannels(change func(*NoticeChannels)) error {
	return updateSetting(in.ctx, in.tx, "notices", change)
}

// AutomationRun adds an ended run to its automation's history.
func (in Importer) AutomationRun(r AutomationRun) (bool, error) {
	data, err := json.Marshal(r)
	if err != nil {
		return false, err
	}
	return in.add("INSERT INTO automation_runs (id, automation, occurrence, state, created, ended, data, work) VALUES (?1, ?2, ?1, ?3, ?4, ?5, ?6, '{}')",
		r.ID, r.Automation, string(r.State), r.Created.UnixMicro(), r.Ended.UnixMicro(), string(data))
}
