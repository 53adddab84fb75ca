package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"ambit/internal/event"
)

// ErrDuplicate refuses a message whose id has been delivered or taken back already.
var ErrDuplicate = errors.New("that message has been accepted already")

// Enqueue adds a message with a new id to the end of a conversation's queue. It
// stays there until Dequeue removes it, or Append adds it to the log. steers says that it is meant for the work under way.
func (s *Store) Enqueue(ctx context.Context, conversation string, message event.UserMessage, steers bool) error {
	data, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return s.exec(ctx, "INSERT INTO messages (conversation, id, data, steers) VALUES (?, ?, ?, ?)", conversation, message.ID, string(data), steers)
}

// Steering lists the ids of the steering messages that wait in a conversation, oldest first.
func (s *Store) Steering(ctx context.Context, conversation string) ([]string, error) {
	return query(ctx, s, scanOne[string], "SELECT id FROM messages WHERE conversation = ? AND data IS NOT NULL AND steers ORDER BY position", conversation)
}

// MarkDelivered is for a message that has had its effect without entering the log.
func (s *Store) MarkDelivered(ctx context.Context, conversation, id string) error {
	return s.transact(ctx, func(tx *sql.Tx) error { return markDelivered(ctx, tx, conversation, id) })
}

// Dequeue removes a message from a conversation's queue, or gives ErrNotFound.
func (s *Store) Dequeue(ctx context.Context, conversation, id string) error {
	return s.execFound(ctx, "UPDATE messages SET data = NULL WHERE conversation = ? AND id = ? AND data IS NOT NULL", conversation, id)
}

// DequeueAfter removes the messages that were accepted after the one with this id from a
// conversation's queue, and returns them, oldest first. If the id is unknown, it removes all.
func (s *Store) DequeueAfter(ctx context.Context, conversation, id string) ([]event.UserMessage, error) {
	const later = `WHERE conversation = ?1 AND data IS NOT NULL
		AND position > coalesce((SELECT position FROM messages WHERE conversation = ?1 AND id = ?2), 0)`
	messages, err := query(ctx, s, scanJSON[event.UserMessage], "SELECT data FROM messages "+later+" ORDER BY position", conversation, id)
	if err != nil {
		return nil, err
	}
	return messages, s.exec(ctx, "UPDATE messages SET data = NULL "+later, conversation, id)
}

// Queue lists the messages that wait in a conversation, oldest first.
func (s *Store) Queue(ctx context.Context, conversation string) ([]event.UserMessage, error) {
	return query(ctx, s, scanJSON[event.UserMessage], "SELECT data FROM messages WHERE conversation = ? AND data IS NOT NULL ORDER BY position", conversation)
}

// QueuedMessage returns a message that waits in a conversation, or ErrNotFound.
func (s *Store) QueuedMessage(ctx context.Context, conversation, id string) (event.UserMessage, error) {
	return first(query(ctx, s, scanJSON[event.UserMessage], "SELECT data FROM messages WHERE conversation = ? AND id = ? AND data IS NOT NULL", conversation, id))
}

// ConversationsWithQueue lists the ids of the conversations in which messages wait.
func (s *Store) ConversationsWithQueue(ctx context.Context) ([]string, error) {
	return query(ctx, s, scanOne[string], "SELECT DISTINCT conversation FROM messages WHERE data IS NOT NULL")
}

// Accepted reports whether a conversation has accepted a message with this id, whatever became of it.
func (s *Store) Accepted(ctx context.Context, conversation, id string) (bool, error) {
	return first(query(ctx, s, scanOne[bool], "SELECT EXISTS (SELECT 1 FROM messages WHERE conversation = ? AND id = ?)", conversation, id))
}

// ConversationOfMessage returns the id of a conversation that has accepted a message with this id, or ErrNotFound.
func (s *Store) ConversationOfMessage(ctx context.Context, id string) (string, error) {
	return first(query(ctx, s, scanOne[string], "SELECT conversation FROM messages WHERE id = ? ORDER BY position LIMIT 1", id))
}

// markDelivered takes a message out of the queue, in the transaction that logs it.
func markDelivered(ctx context.Context, tx *sql.Tx, conversation, id string) error {
	first, err := affects(tx.ExecContext(ctx, `INSERT INTO messages (conversation, id) VALUES (?, ?)
		ON CONFLICT DO UPDATE SET data = NULL WHERE data IS NOT NULL`, conversation, id))
	if err == nil && !first {
		return ErrDuplicate
	}
	return err
}
