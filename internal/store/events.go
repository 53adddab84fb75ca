package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"iter"
	"strings"
	"time"

	"ambit/internal/event"
)

// Append adds events to a conversation's log, all or none, and sets their Seq.
// The conversation is saved with its first events. For events outside any
// conversation, it is the zero value.
func (s *Store) Append(ctx context.Context, c Conversation, events []event.Event) error {
	tx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it has nothing to do after Commit, and no better error before
	numbers := make([]int64, len(events))
	active := false
	for i, e := range events {
		if numbers[i], err = insertEvent(ctx, tx, e); err != nil {
			return err
		}
		switch e.Data.(type) {
		case *event.RunStarted, *event.RunFinished:
			active = true
		}
	}
	if active {
		_, err = tx.ExecContext(ctx, `INSERT INTO conversations (id, workspace, title, mask_key, created, updated) VALUES (?1, ?2, ?3, ?4, ?5, ?5)
			ON CONFLICT (id) DO UPDATE SET updated = ?5`, c.ID, c.Workspace, c.Title, c.MaskKey, events[len(events)-1].Time.UnixMicro())
		if err != nil {
			return err
		}
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	for i := range events {
		events[i].Seq = numbers[i]
	}
	return nil
}

func insertEvent(ctx context.Context, tx *sql.Tx, e event.Event) (int64, error) {
	data, err := json.Marshal(e.Data)
	if err != nil {
		return 0, err
	}
	result, err := tx.ExecContext(ctx, "INSERT INTO events (conversation, run, time, type, data) VALUES (?, ?, ?, ?, ?)",
		e.Conversation, e.Run, e.Time.UnixMicro(), e.Data.Type(), string(data))
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

// Note logs something that happened outside any conversation.
func (s *Store) Note(ctx context.Context, data event.Payload) error {
	return s.Append(ctx, Conversation{}, []event.Event{{Time: time.Now(), Data: data}})
}

// Filter narrows Events. Its zero value lets everything through.
type Filter struct {
	Conversation string
	// After is a sequence number.
	After int64
	Since time.Time
	// Types holds an example of each type wanted.
	Types []event.Payload
}

func (f Filter) where() (string, []any) {
	clause, args := "seq > ?", []any{f.After}
	if f.Conversation != "" {
		clause, args = clause+" AND conversation = ?", append(args, f.Conversation)
	}
	if !f.Since.IsZero() {
		clause, args = clause+" AND time >= ?", append(args, f.Since.UnixMicro())
	}
	if len(f.Types) > 0 {
		clause += " AND type IN (?" + strings.Repeat(", ?", len(f.Types)-1) + ")"
		for _, example := range f.Types {
			args = append(args, example.Type())
		}
	}
	return clause, args
}

// Events yields the matching events in order, and ends with an error if reading fails.
func (s *Store) Events(ctx context.Context, filter Filter) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		clause, args := filter.where()
		rows, err := s.reader.QueryContext(ctx, "SELECT seq, conversation, run, time, type, data FROM events WHERE "+clause+" ORDER BY seq", args...)
		if err != nil {
			yield(event.Event{}, err)
			return
		}
		defer rows.Close()
		for rows.Next() {
			if e, err := scanEvent(rows); !yield(e, err) || err != nil {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(event.Event{}, err)
		}
	}
}

func scanEvent(rows *sql.Rows) (event.Event, error) {
	var (
		e      event.Event
		micros int64
		kind   string
		data   sql.RawBytes
	)
	if err := rows.Scan(&e.Seq, &e.Conversation, &e.Run, &micros, &kind, &data); err != nil {
		return e, err
	}
	e.Time, e.Data = time.UnixMicro(micros), event.Decode(kind, data)
	return e, nil
}

// RecentMessages returns the text of the user's latest messages in a workspace, newest first.
func (s *Store) RecentMessages(ctx context.Context, workspace string, limit int) ([]string, error) {
	return query(ctx, s, func(rows *sql.Rows, text *string) error { return rows.Scan(text) },
		`SELECT data ->> 'text' FROM events WHERE type = ?1 AND json_valid(data) AND conversation IN
			(SELECT id FROM conversations WHERE workspace = ?2 ORDER BY updated DESC LIMIT ?3)
		ORDER BY seq DESC LIMIT ?3`, new(event.UserMessage).Type(), workspace, limit)
}
