package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"ambit/internal/event"
	"ambit/internal/msg"
)

// ErrCursor says that a cursor is not one that a list gave.
var ErrCursor = msg.New("store.cursor", "cursor must be one that an earlier page gave")

// RunSettings say how a conversation's runs work. An empty field means the default.
type RunSettings = event.RunStarted

// CreateConversation saves a conversation that has no events yet.
func (s *Store) CreateConversation(ctx context.Context, c Conversation, settings RunSettings) error {
	c.Created, c.Updated = time.Now(), time.Now()
	return s.transact(ctx, func(tx *sql.Tx) error {
		_, err := insertConversation(ctx, tx, c, settings)
		return err
	})
}

// SaveConversation is CreateConversation for one whose settings have not been chosen.
func (s *Store) SaveConversation(ctx context.Context, c Conversation) error {
	return s.exec(ctx, "INSERT INTO conversations (id, workspace, title, mask_key, created, updated) VALUES (?1, ?2, ?3, ?4, ?5, ?5)",
		c.ID, c.Workspace, c.Title, c.MaskKey, time.Now().UnixMicro())
}

// insertConversation leaves one that exists alone.
func insertConversation(ctx context.Context, tx *sql.Tx, c Conversation, settings RunSettings) (added bool, err error) {
	return affects(tx.ExecContext(ctx, "INSERT INTO conversations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO NOTHING",
		c.ID, c.Workspace, c.Title, c.MaskKey, c.Created.UnixMicro(), c.Updated.UnixMicro(), c.Pinned, c.Archived, encodeSettings(&settings)))
}

func encodeSettings(settings *RunSettings) sql.NullString {
	encoded, _ := json.Marshal(settings) // strings and numbers always encode
	return sql.NullString{String: string(encoded), Valid: settings != nil}
}

// ConversationUpdate changes those fields of a conversation that it has.
type ConversationUpdate struct {
	Title            *string
	Pinned, Archived *bool
	Settings         *RunSettings
}

// UpdateConversation changes a conversation's heading.
func (s *Store) UpdateConversation(ctx context.Context, id string, a ConversationUpdate) error {
	return s.execFound(ctx, `UPDATE conversations SET title = coalesce(?, title), pinned = coalesce(?, pinned),
		archived = coalesce(?, archived), settings = coalesce(?, settings) WHERE id = ?`,
		a.Title, a.Pinned, a.Archived, encodeSettings(a.Settings), id)
}

// RunSettings returns what was chosen for a conversation or, if nothing was, how its latest run began.
func (s *Store) RunSettings(ctx context.Context, id string) (RunSettings, error) {
	kind := new(event.RunStarted).Type()
	encoded, err := first(query(ctx, s, scanOne[[]byte], `SELECT coalesce(settings,
		(SELECT data FROM events WHERE conversation = id AND type = ? ORDER BY seq DESC LIMIT 1), '{}')
		FROM conversations WHERE id = ?`, kind, id))
	if settings, ok := event.Decode(kind, encoded).(*RunSettings); ok {
		return *settings, err
	}
	return RunSettings{}, err
}

// ConversationFilter says which conversations to list.
type ConversationFilter struct {
	// Workspace, if set, narrows the list to its own.
	Workspace string
	Archived  bool
	// Cursor is empty for the first page.
	Cursor string
	Limit  int
}

// ListConversations returns a page of conversations, pinned ones and then the most recently
// active first, with the cursor of the next page if there is one.
func (s *Store) ListConversations(ctx context.Context, l ConversationFilter) (page []Conversation, next string, err error) {
	const cursor = "%t %d %s"
	pinned, updated, id := true, int64(math.MaxInt64), ""
	if l.Cursor != "" {
		if _, err := fmt.Sscanf(l.Cursor, cursor, &pinned, &updated, &id); err != nil {
			return nil, "", ErrCursor
		}
	}
	page, err = query(ctx, s, scanConversation, selectConversations+`WHERE archived = ? AND (pinned, updated, id) < (?, ?, ?)
		AND ? IN ('', workspace) ORDER BY pinned DESC, updated DESC, id DESC LIMIT ?`, l.Archived, pinned, updated, id, l.Workspace, l.Limit+1)
	if len(page) > l.Limit {
		last := page[l.Limit-1]
		page, next = page[:l.Limit], fmt.Sprintf(cursor, last.Pinned, last.Updated.UnixMicro(), last.ID)
	}
	return page, next, err
}

// DiscardConversation reverts CreateConversation, unless the conversation has had an event since.
func (s *Store) DiscardConversation(ctx context.Context, id string) error {
	return s.exec(ctx, "DELETE FROM conversations WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM events WHERE conversation = ?1)", id)
}

// DeleteConversation removes a conversation from the database's file, its search index and
// its write-ahead log, with its kept texts and files, and what an automation's history quotes of it.
// It gives ErrBusy if the conversation is open.
func (s *Store) DeleteConversation(ctx context.Context, id string) error {
	lock, err := s.LockConversation(id)
	if err != nil {
		return err
	}
	defer os.Remove(s.lockPath(id))
	defer lock.Close()
	if filepath.Base(id) == id && filepath.IsLocal(id) && id != "." {
		if err := errors.Join(os.RemoveAll(s.KeptDir(id)), os.RemoveAll(s.ShownDir(id))); err != nil {
			return msg.New("store.output_not_deleted", "the conversation's saved output cannot be deleted: {cause}", err)
		}
	}
	s.indexing.Lock()
	defer s.indexing.Unlock()
	err = s.transact(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `DELETE FROM words WHERE rowid IN (SELECT seq FROM events WHERE conversation = ?1);
			DELETE FROM events WHERE conversation = ?1;
			DELETE FROM conversations WHERE id = ?1;
			UPDATE automation_runs SET data = json_remove(data, '$.answer', '$.posted', '$.subject') WHERE id = ?1;
			INSERT INTO words (words) VALUES ('optimize')`, id)
		return err
	})
	if err := s.auditChange(ctx, err, "", "conversation "+id+" deleted"); err != nil {
		return err
	}
	if err := s.vacuum(context.WithoutCancel(ctx)); err != nil {
		return msg.New("store.traces_remain", "the conversation is deleted, but traces of it stay in the database's files until you delete another: {cause}", err)
	}
	return nil
}

// vacuum rewrites the database. Overwriting freed pages would miss the copies that moving rows between pages leaves.
func (s *Store) vacuum(ctx context.Context) error {
	if err := s.exec(ctx, "VACUUM"); err != nil {
		return err
	}
	var busy, frames, moved int
	err := s.writer.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &frames, &moved)
	if err == nil && busy != 0 {
		err = msg.New("store.being_read", "another process is reading it")
	}
	return err
}

// ChosenSettings returns what was chosen for a conversation, or nil if nothing was.
func (s *Store) ChosenSettings(ctx context.Context, id string) (*RunSettings, error) {
	return first(query(ctx, s, scanJSON[*RunSettings], "SELECT coalesce(settings, 'null') FROM conversations WHERE id = ?", id))
}
