package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"ambit/internal/msg"
)

// ErrBusy says that a conversation has another owner.
var ErrBusy = msg.New("store.open_elsewhere", "it is open in another Ambit process")

// Conversation is the record that a log of events belongs to.
type Conversation struct {
	ID string `json:"id"`
	// Workspace is a real absolute path, or empty for none.
	Workspace string `json:"workspace"`
	Title     string `json:"title"`
	// MaskKey keeps the placeholders for secrets the same across resumes.
	MaskKey []byte    `json:"-"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`

	Pinned   bool `json:"pinned,omitempty"`
	Archived bool `json:"archived,omitempty"`
}

// NewID returns an id for a conversation or a run, short enough to type.
func NewID() string { return strings.ToLower(rand.Text()[:12]) }

// NewConversation returns a conversation that is saved with its first event.
func NewConversation(workspace string) Conversation {
	return Conversation{ID: NewID(), Workspace: workspace, MaskKey: []byte(rand.Text())}
}

const selectConversations = "SELECT id, workspace, title, mask_key, created, updated, pinned, archived FROM conversations "

func scanConversation(rows *sql.Rows, c *Conversation) error {
	var created, updated int64
	err := rows.Scan(&c.ID, &c.Workspace, &c.Title, &c.MaskKey, &created, &updated, &c.Pinned, &c.Archived)
	c.Created, c.Updated = time.UnixMicro(created), time.UnixMicro(updated)
	return err
}

// Conversation finds the one conversation whose id starts with prefix.
func (s *Store) Conversation(ctx context.Context, prefix string) (Conversation, error) {
	found, err := query(ctx, s, scanConversation, selectConversations+"WHERE ?1 != '' AND id >= ?1 AND id < ?1 || '~' LIMIT 2", prefix)
	if len(found) > 1 {
		return Conversation{}, msg.New("store.ambiguous_id", "several conversations have IDs that start with {prefix:q}; give more of it", prefix)
	}
	return first(found, err)
}

// ConversationByID finds a conversation by its whole id.
func (s *Store) ConversationByID(ctx context.Context, id string) (Conversation, error) {
	return first(query(ctx, s, scanConversation, selectConversations+"WHERE id = ?", id))
}

// Conversations lists up to limit conversations, the most recently active
// first. A workspace that is not empty narrows the list to its own, and those in its conversations' worktrees.
func (s *Store) Conversations(ctx context.Context, workspace string, limit int) ([]Conversation, error) {
	return query(ctx, s, scanConversation, selectConversations+`WHERE ?1 IN ('', workspace)
		OR workspace IN (SELECT w.folder FROM worktrees w WHERE w.workspace = ?1) ORDER BY updated DESC, id DESC LIMIT ?2`, workspace, limit)
}

// LockConversation makes the caller a conversation's one writer until the returned lock is
// closed or the process ends. It gives ErrBusy if there is another.
func (s *Store) LockConversation(id string) (io.Closer, error) {
	lock := flock.New(s.lockPath(id))
	// ConversationLocked takes the lock for an instant, so one refusal proves nothing.
	ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, ErrBusy
	} else if err != nil {
		return nil, err
	}
	return lock, nil
}

// ConversationLocked reports whether some process owns the conversation now.
func (s *Store) ConversationLocked(id string) bool {
	lock := flock.New(s.lockPath(id))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// KeptDir is the folder of a conversation's long texts. DeleteConversation removes it.
func (s *Store) KeptDir(id string) string { return filepath.Join(s.dir, "kept", id) }

// ShownDir is the folder of the temporary files that a conversation's answers name. DeleteConversation removes it.
func (s *Store) ShownDir(id string) string { return filepath.Join(s.dir, "shown", id) }

func (s *Store) lockPath(id string) string {
	return filepath.Join(s.dir, "locks", "conversation-"+id)
}
