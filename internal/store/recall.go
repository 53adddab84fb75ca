package store

import (
	"context"
	"encoding/json"

	"ambit/internal/event"
)

// fewEvents is up to how many events it is quicker to list a scope's than to look up each match.
const fewEvents = 20_000

// Scope is the conversations in which one may look for earlier messages.
type Scope struct {
	// Workspace, unless it is empty, narrows them to its own and those of its worktrees.
	Workspace string
	// Except is the conversation that looks.
	Except string
}

// inScope is SQL that narrows a selection of conversations to the Scope in ?1 and ?2.
const inScope = `WHERE id != ?2 AND (?1 IN ('', workspace)
	OR workspace IN (SELECT w.folder FROM worktrees w WHERE w.workspace = ` + origin + `) OR workspace = ` + origin + `) `

// ConversationsIn lists up to limit of a scope's conversations, the most recently active first.
func (s *Store) ConversationsIn(ctx context.Context, scope Scope, limit int) ([]Conversation, error) {
	return query(ctx, s, scanConversation, selectConversations+inScope+"ORDER BY updated DESC, id DESC LIMIT ?3", scope.Workspace, scope.Except, limit)
}

// ConversationIn returns one of a scope's conversations, or ErrNotFound.
func (s *Store) ConversationIn(ctx context.Context, scope Scope, id string) (Conversation, error) {
	return first(query(ctx, s, scanConversation, selectConversations+inScope+"AND id = ?3", scope.Workspace, scope.Except, id))
}

// SearchIn is Search within a scope, less its search of titles.
func (s *Store) SearchIn(ctx context.Context, scope Scope, words string, limit int) ([]event.Event, error) {
	match := expression(words)
	if match == "" {
		return nil, nil
	}
	if err := s.Index(ctx); err != nil {
		return nil, err
	}
	ids, err := query(ctx, s, scanOne[string], "SELECT id FROM conversations "+inScope, scope.Workspace, scope.Except)
	if err != nil {
		return nil, err
	}
	encoded, _ := json.Marshal(ids) // strings always encode
	const ofScope = "SELECT seq FROM events WHERE conversation IN (SELECT value FROM json_each(?1))"
	size, err := first(query(ctx, s, scanOne[int], "SELECT count(*) FROM ("+ofScope+" LIMIT ?2)", string(encoded), fewEvents))
	if err != nil {
		return nil, err
	}
	within := "(SELECT conversation FROM events WHERE seq = words.rowid) IN (SELECT value FROM json_each(?1))"
	if size < fewEvents {
		within = "+rowid IN (" + ofScope + ")"
	}
	return query(ctx, s, scanEvent, selectEvents+`WHERE seq IN (SELECT rowid FROM words WHERE words MATCH ?2
		AND rowid <= (SELECT max((SELECT max(seq) FROM events WHERE conversation = value)) FROM json_each(?1))
		AND `+within+` ORDER BY rowid DESC LIMIT ?3) ORDER BY seq DESC`, string(encoded), match, limit)
}

// Tainted reports whether a conversation's log holds outside content, rewound or not, or a damaged record that may have.
func (s *Store) Tainted(ctx context.Context, id string) (bool, error) {
	return first(query(ctx, s, scanOne[bool], `SELECT EXISTS (SELECT 1 FROM events INDEXED BY events_that_taint
		WHERE conversation = ? AND (instr(data, '"outside":true') > 0 OR type = 'damaged' OR NOT json_valid(data)))`, id))
}

// Searchable reports whether an event is a message with text that no rewind has taken out, as of the last Index.
func (s *Store) Searchable(ctx context.Context, seq int64) (bool, error) {
	return first(query(ctx, s, scanOne[bool], "SELECT EXISTS (SELECT 1 FROM words WHERE rowid = ?)", seq))
}
