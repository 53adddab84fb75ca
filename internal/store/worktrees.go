package store

import (
	"context"
	"database/sql"
	"encoding/json"
)

// Worktree is the stored form of the worktree of a conversation or a subagent.
type Worktree struct {
	// Folder inherits the trust, profile, rules and trusted hashes of Workspace.
	Folder, Workspace string
	Conversation      string
	// Temporary says that it is of no use once no process has the conversation open.
	Temporary bool
	Data      json.RawMessage
}

const selectWorktrees = "SELECT folder, workspace, conversation, temporary, data FROM worktrees "

func scanWorktree(rows *sql.Rows, w *Worktree) error {
	return rows.Scan(&w.Folder, &w.Workspace, &w.Conversation, &w.Temporary, (*[]byte)(&w.Data))
}

// SaveWorktree adds a worktree, or replaces it. If its Workspace is a worktree too, that one's workspace is stored.
func (s *Store) SaveWorktree(ctx context.Context, w Worktree) error {
	return s.exec(ctx, "REPLACE INTO worktrees VALUES (?2, "+origin+", ?3, ?4, ?5)", w.Workspace, w.Folder, w.Conversation, w.Temporary, string(w.Data))
}

// Worktrees lists all, the newest first.
func (s *Store) Worktrees(ctx context.Context) ([]Worktree, error) {
	return query(ctx, s, scanWorktree, selectWorktrees+"ORDER BY rowid DESC")
}

// ConversationWorktree returns the worktree that a conversation works in, or ErrNotFound.
func (s *Store) ConversationWorktree(ctx context.Context, id string) (Worktree, error) {
	return first(query(ctx, s, scanWorktree, selectWorktrees+"WHERE folder = (SELECT workspace FROM conversations WHERE id = ?) AND NOT temporary", id))
}

// LeaveWorktree moves the conversations in a worktree to its workspace. The worktree is temporary from then on.
func (s *Store) LeaveWorktree(ctx context.Context, w Worktree) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, "UPDATE conversations SET workspace = ? WHERE workspace = ?", w.Workspace, w.Folder); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, "UPDATE worktrees SET temporary = true WHERE folder = ?", w.Folder)
		return err
	})
}

// DeleteWorktree forgets a worktree that is gone.
func (s *Store) DeleteWorktree(ctx context.Context, folder string) error {
	return s.exec(ctx, "DELETE FROM worktrees WHERE folder = ?", folder)
}
