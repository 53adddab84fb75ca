package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"time"

	"ambit/internal/msg"
)

// Goal is the stored form of a goal. Package goal gives its JSON a meaning.
type Goal struct {
	// ID is also that of its conversation, with which it is deleted.
	ID        string `json:"id"`
	Workspace string `json:"workspace"`
	// Worktree is a folder that inherits the trust, profile, rules and trusted hashes of Workspace.
	Worktree string          `json:"-"`
	State    string          `json:"state"`
	Terms    json.RawMessage `json:"-"`
	Data     json.RawMessage `json:"data"`
	Created  time.Time       `json:"created"`
	Updated  time.Time       `json:"updated"`
}

// GoalEntry is something that a goal has been through.
type GoalEntry struct {
	Seq  int64           `json:"-"`
	Time time.Time       `json:"time"`
	Kind string          `json:"kind"`
	Data json.RawMessage `json:"data"`
}

const selectGoals = "SELECT id, workspace, coalesce(worktree, ''), state, terms, data, created, updated FROM goals "

func scanGoal(rows *sql.Rows, g *Goal) error {
	var created, updated int64
	err := rows.Scan(&g.ID, &g.Workspace, &g.Worktree, &g.State, (*[]byte)(&g.Terms), (*[]byte)(&g.Data), &created, &updated)
	g.Created, g.Updated = time.UnixMicro(created), time.UnixMicro(updated)
	return err
}

// Goal finds a goal by its whole id.
func (s *Store) Goal(ctx context.Context, id string) (Goal, error) {
	return first(query(ctx, s, scanGoal, selectGoals+"WHERE id = ?", id))
}

// SplitAttempt splits the id of an attempt, such as abc-2, into its group's and its number. Any other id has the number 0.
func SplitAttempt(id string) (group string, number int) {
	if last := len(id) - 1; last > 1 && id[last-1] == '-' && id[last] >= '1' && id[last] <= '9' {
		return id[:last-1], int(id[last] - '0')
	}
	return id, 0
}

const (
	isAttempt          = "id GLOB '?*-[1-9]'"
	selectWithAttempts = selectGoals + "WHERE id = ?1 OR id BETWEEN ?2 || '-1' AND ?2 || '-9' ORDER BY id"
)

// GoalWithAttempts lists the goal with an id, and the attempts of the group that the id names or is in. There may be none.
func (s *Store) GoalWithAttempts(ctx context.Context, id string) ([]Goal, error) {
	group, _ := SplitAttempt(id)
	return query(ctx, s, scanGoal, selectWithAttempts, id, group)
}

// Attempts lists the goals that are attempts, by id. Of the filter, only Workspace and Prefix count.
func (s *Store) Attempts(ctx context.Context, l GoalFilter) ([]Goal, error) {
	return query(ctx, s, scanGoal, selectGoals+"WHERE "+isAttempt+" AND ? IN ('', workspace) AND instr(id, ?) = 1 ORDER BY id", l.Workspace, l.Prefix)
}

// AttemptsToDiscard lists the ids of the attempts whose worktrees are yet to be removed.
func (s *Store) AttemptsToDiscard(ctx context.Context) ([]string, error) {
	return query(ctx, s, scanOne[string], "SELECT id FROM goals WHERE "+isAttempt+" AND iif(json_valid(data), data ->> '$.attempt.discard', 0)")
}

// GoalFilter says which goals to list. An empty field lets all through.
type GoalFilter struct {
	Workspace, State string
	// Prefix is the start of the id.
	Prefix        string
	Offset, Limit int
	// NoAttempts leaves out those that are attempts.
	NoAttempts bool
}

// Goals lists goals, newest first.
func (s *Store) Goals(ctx context.Context, l GoalFilter) ([]Goal, error) {
	return query(ctx, s, scanGoal, selectGoals+`WHERE ? IN ('', workspace) AND ? IN ('', state) AND instr(id, ?) = 1 AND NOT (? AND `+isAttempt+`)
		ORDER BY created DESC, id LIMIT coalesce(nullif(?, 0), -1) OFFSET ?`, l.Workspace, l.State, l.Prefix, l.NoAttempts, l.Limit, l.Offset)
}

// GoalsVersion returns a text that changes whenever a goal is added, deleted or updated.
func (s *Store) GoalsVersion(ctx context.Context) (string, error) {
	return first(query(ctx, s, scanOne[string], "SELECT count(*) || ' ' || coalesce(sum(updated % 1000000007), 0) FROM goals"))
}

// NewGoal is a goal to create, with its first entries and its conversation.
type NewGoal struct {
	GoalChange
	Conversation Conversation
	Settings     RunSettings
}

// CreateGoals saves all the goals, or none.
func (s *Store) CreateGoals(ctx context.Context, goals []NewGoal) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		for _, g := range goals {
			g.Conversation.Created, g.Conversation.Updated = g.Created, g.Created
			if _, err := insertConversation(ctx, tx, g.Conversation, g.Settings); err != nil {
				return err
			}
			if added, err := insertGoal(ctx, tx, g.Goal, g.Entries); err != nil {
				return err
			} else if !added {
				return msg.New("store.goal_exists", "there is a goal with that id already")
			}
		}
		return nil
	})
}

func insertGoal(ctx context.Context, tx *sql.Tx, g Goal, entries []GoalEntry) (bool, error) {
	added, err := affects(tx.ExecContext(ctx, `INSERT INTO goals SELECT id, ?, nullif(?, ''), ?, ?, ?, ?, ? FROM conversations WHERE id = ? ON CONFLICT DO NOTHING`,
		g.Workspace, g.Worktree, g.State, string(g.Terms), string(g.Data), g.Created.UnixMicro(), g.Updated.UnixMicro(), g.ID))
	if !added {
		return false, err
	}
	return true, insertGoalEntries(ctx, tx, g.ID, entries)
}

func insertGoalEntries(ctx context.Context, tx *sql.Tx, id string, entries []GoalEntry) error {
	for _, e := range entries {
		if _, err := tx.ExecContext(ctx, "INSERT INTO goal_entries (goal, time, kind, data) VALUES (?, ?, ?, ?)", id, e.Time.UnixMicro(), e.Kind, string(e.Data)); err != nil {
			return err
		}
	}
	return nil
}

// GoalChange is a goal as it is to be saved, with the entries to add.
type GoalChange struct {
	Goal
	Entries []GoalEntry
}

// UpdateGoals gives change what GoalWithAttempts would, and saves what it returns, in one transaction.
func (s *Store) UpdateGoals(ctx context.Context, id string, change func([]Goal) ([]GoalChange, error)) error {
	group, _ := SplitAttempt(id)
	return s.transact(ctx, func(tx *sql.Tx) error {
		found, err := queryIn(ctx, tx, scanGoal, selectWithAttempts, id, group)
		if err != nil {
			return err
		}
		changed, err := change(found)
		if err != nil {
			return err
		}
		for _, g := range changed {
			if _, err := tx.ExecContext(ctx, "UPDATE goals SET worktree = nullif(?, ''), state = ?, terms = ?, data = ?, updated = ? WHERE id = ?",
				g.Worktree, g.State, string(g.Terms), string(g.Data), g.Updated.UnixMicro(), g.ID); err != nil {
				return err
			}
			if err := insertGoalEntries(ctx, tx, g.ID, g.Entries); err != nil {
				return err
			}
		}
		return nil
	})
}

// GoalEntryFilter narrows GoalEntries. Its zero value lets everything through.
type GoalEntryFilter struct {
	// Kinds lists those wanted.
	Kinds []string
	// Before is a sequence number.
	Before int64
	Limit  int
}

// GoalEntries lists a goal's entries, newest first.
func (s *Store) GoalEntries(ctx context.Context, id string, f GoalEntryFilter) ([]GoalEntry, error) {
	kinds, _ := json.Marshal(f.Kinds) // strings always encode
	return query(ctx, s, func(rows *sql.Rows, e *GoalEntry) error {
		var micros int64
		err := rows.Scan(&e.Seq, &micros, &e.Kind, (*[]byte)(&e.Data))
		e.Time = time.UnixMicro(micros)
		return err
	}, `SELECT seq, time, kind, data FROM goal_entries WHERE goal = ?1 AND (?2 = 'null' OR kind IN (SELECT value FROM json_each(?2)))
		AND (?3 = 0 OR seq < ?3) ORDER BY seq DESC LIMIT coalesce(nullif(?4, 0), -1)`, id, string(kinds), f.Before, f.Limit)
}

// LockGoal is LockConversation for the work on a goal, which outlasts its conversation being open.
func (s *Store) LockGoal(id string) (io.Closer, error) { return s.LockConversation(id + ".goal") }

// GoalLocked reports whether some process works on the goal now.
func (s *Store) GoalLocked(id string) bool { return s.ConversationLocked(id + ".goal") }

// WorktreeRecipe returns how a workspace's worktrees are prepared, as JSON, or ErrNotFound.
func (s *Store) WorktreeRecipe(ctx context.Context, workspace string) ([]byte, error) {
	return first(query(ctx, s, scanOne[[]byte], "SELECT recipe FROM worktree_recipes WHERE workspace = ?", workspace))
}

// SaveWorktreeRecipe sets that for a trusted workspace.
func (s *Store) SaveWorktreeRecipe(ctx context.Context, workspace string, recipe []byte) error {
	return s.auditChange(ctx, s.exec(ctx, "REPLACE INTO worktree_recipes VALUES (?, ?)", workspace, string(recipe)), workspace, "worktrees are prepared by "+string(recipe))
}

// GoalRecord is a goal as it is exported: without its permissions or its claim to a worktree.
type GoalRecord struct {
	Goal
	// Entries has the newest first.
	Entries []GoalEntry `json:"entries"`
}

// GoalRecord returns a goal with all its entries, or ErrNotFound.
func (s *Store) GoalRecord(ctx context.Context, id string) (GoalRecord, error) {
	g, err := s.Goal(ctx, id)
	if err != nil {
		return GoalRecord{}, err
	}
	entries, err := s.GoalEntries(ctx, id, GoalEntryFilter{})
	return GoalRecord{g, entries}, err
}

// Goal adds a goal whose conversation is here, unless it is here too. Nothing of it can start
// by itself, count as proven, name an address for requests or claim a folder as its worktree.
func (in Importer) Goal(record GoalRecord) (bool, error) {
	g, entries := record.Goal, slices.Clone(record.Entries)
	g.Worktree, g.Terms = "", json.RawMessage("{}")
	slices.Reverse(entries)
	var data map[string]any
	if err := json.Unmarshal(g.Data, &data); err != nil {
		return false, err
	}
	kept := only(data, "objective", "checks", "model", "budget", "spent", "reason", "detail", "detail_msg", "summary", "accepted", "worktree", "attempt", "progress")
	kept["model"] = only(kept["model"], "provider", "model", "context_window", "effort", "max_output")
	kept["progress"] = only(kept["progress"], "plans", "checkpoints", "note", "guidance")
	if kept["attempt"] != nil {
		kept["attempt"] = only(kept["attempt"], "compare", "won")
	}
	if kept["worktree"] != nil {
		kept["fate"] = "elsewhere"
	}
	if g.State == "active" || kept["reason"] == "vault_locked" {
		g.State, kept["reason"], kept["detail"], kept["detail_msg"] = "paused", nil, nil, nil
	}
	g.Data, _ = json.Marshal(kept) // it came from JSON
	return insertGoal(in.ctx, in.tx, g, entries)
}

// only returns some fields of a JSON object.
func only(object any, names ...string) map[string]any {
	fields, _ := object.(map[string]any)
	maps.DeleteFunc(fields, func(name string, _ any) bool { return !slices.Contains(names, name) })
	return fields
}
