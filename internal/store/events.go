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
// conversation, it is the zero value. A message leaves the queue with the same
// write, and one whose id has left it before gives ErrDuplicate.
func (s *Store) Append(ctx context.Context, c Conversation, events []event.Event) error {
	numbers := make([]int64, len(events))
	err := s.transactQuietly(ctx, func(tx *sql.Tx) (err error) {
		active := false
		var messages []string
		for i, e := range events {
			if numbers[i], err = insertEvent(ctx, tx, e); err != nil {
				return err
			}
			switch data := e.Data.(type) {
			case *event.RunStarted, *event.RunFinished:
				active = true
			case *event.UserMessage:
				if data.ID != "" {
					messages = append(messages, data.ID)
				}
			}
		}
		if active {
			_, err = tx.ExecContext(ctx, `INSERT INTO conversations (id, workspace, title, mask_key, created, updated) VALUES (?1, ?2, ?3, ?4, ?5, ?5)
				ON CONFLICT (id) DO UPDATE SET updated = ?5, title = iif(title = '', ?3, title)`, c.ID, c.Workspace, c.Title, c.MaskKey, events[len(events)-1].Time.UnixMicro())
		}
		for i := 0; i < len(messages) && err == nil; i++ {
			err = markDelivered(ctx, tx, c.ID, messages[i])
		}
		return err
	})
	if err != nil {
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

// AppendAudit logs something that happened outside any conversation.
func (s *Store) AppendAudit(ctx context.Context, data event.Payload) error {
	return s.notifyUnless(s.Append(ctx, Conversation{}, []event.Event{{Time: time.Now(), Data: data}}))
}

// Filter narrows Events. Its zero value lets everything through.
type Filter struct {
	Conversation string
	// Outside lets through only what happened outside any conversation.
	Outside bool
	// After and Before are sequence numbers.
	After, Before int64
	// NewestFirst reverses the order.
	NewestFirst bool
	Since       time.Time
	// Types holds an example of each type wanted.
	Types []event.Payload
}

func (f Filter) where() (string, []any) {
	clause, args := "seq > ?", []any{f.After}
	if f.Conversation != "" || f.Outside {
		clause, args = clause+" AND conversation = ?", append(args, f.Conversation)
	}
	if f.Before > 0 {
		clause, args = clause+" AND seq < ?", append(args, f.Before)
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
	if clause += " ORDER BY seq"; f.NewestFirst {
		clause += " DESC"
	}
	return clause, args
}

// Events yields the matching events in order, and ends with an error if reading fails.
func (s *Store) Events(ctx context.Context, filter Filter) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		clause, args := filter.where()
		rows, err := s.reader.QueryContext(ctx, selectEvents+"WHERE "+clause, args...)
		if err != nil {
			yield(event.Event{}, err)
			return
		}
		defer rows.Close()
		for rows.Next() {
			var e event.Event
			if err := scanEvent(rows, &e); !yield(e, err) || err != nil {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(event.Event{}, err)
		}
	}
}

const selectEvents = "SELECT seq, conversation, run, time, type, data FROM events "

func scanEvent(rows *sql.Rows, e *event.Event) error {
	var (
		micros int64
		kind   string
		data   sql.RawBytes
	)
	if err := rows.Scan(&e.Seq, &e.Conversation, &e.Run, &micros, &kind, &data); err != nil {
		return err
	}
	e.Time, e.Data = time.UnixMicro(micros), event.Decode(kind, data)
	return nil
}

// EventPage returns the first matching events, at least one and at most limit,
// that fit into maxBytes as stored. With more, others follow them.
func (s *Store) EventPage(ctx context.Context, filter Filter, limit, maxBytes int) (page []event.Event, more bool, err error) {
	clause, args := filter.where()
	sizes, err := query(ctx, s, scanOne[int], "SELECT octet_length(data) FROM events WHERE "+clause+" LIMIT ?", append(args, limit+1)...)
	if err != nil {
		return nil, false, err
	}
	count := 0
	for ; count < min(limit, len(sizes)); count++ {
		if maxBytes -= sizes[count]; maxBytes < 0 && count > 0 {
			break
		}
	}
	// One more is always asked for, since events may have been added in between.
	page, err = query(ctx, s, scanEvent, selectEvents+"WHERE "+clause+" LIMIT ?", append(args, count+1)...)
	return page[:min(count, len(page))], len(page) > count && count > 0, err
}

// Walk is Events, oldest first, for a slow reader: it holds no transaction open between pages.
func (s *Store) Walk(ctx context.Context, filter Filter) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		for {
			page, more, err := s.EventPage(ctx, filter, 500, 1<<20)
			if err != nil {
				yield(event.Event{}, err)
				return
			}
			for _, e := range page {
				if filter.After = e.Seq; !yield(e, nil) {
					return
				}
			}
			if !more {
				return
			}
		}
	}
}

// LastSeq returns the newest event's sequence number.
func (s *Store) LastSeq(ctx context.Context) (int64, error) {
	return first(query(ctx, s, scanOne[int64], "SELECT coalesce(max(seq), 0) FROM events"))
}

// RecentMessages returns the text of the user's latest messages in a workspace, newest first.
func (s *Store) RecentMessages(ctx context.Context, workspace string, limit int) ([]string, error) {
	return query(ctx, s, scanOne[string],
		`SELECT coalesce(data ->> 'command', data ->> 'text') FROM events WHERE type = ?1 AND json_valid(data) AND conversation IN
			(SELECT id FROM conversations WHERE workspace = ?2 ORDER BY updated DESC LIMIT ?3)
		ORDER BY seq DESC LIMIT ?3`, new(event.UserMessage).Type(), workspace, limit)
}

// LastEvent returns a conversation's newest event, among those of some types if any are given, or ErrNotFound.
func (s *Store) LastEvent(ctx context.Context, conversation string, types ...event.Payload) (event.Event, error) {
	clause, args := Filter{Conversation: conversation, Types: types, NewestFirst: true}.where()
	return first(query(ctx, s, scanEvent, selectEvents+"WHERE "+clause+" LIMIT 1", args...))
}
