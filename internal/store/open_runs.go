package store

import (
	"context"

	"ambit/internal/event"
)

// OpenRuns returns the newest event's sequence number, and the conversations
// that had a run started and not finished at that point.
func (s *Store) OpenRuns(ctx context.Context) (seq int64, unfinished []string, err error) {
	if seq, err = s.LastSeq(ctx); err != nil {
		return 0, nil, err
	}
	unfinished, err = query(ctx, s, scanOne[string],
		`SELECT id FROM conversations WHERE ?1 =
			(SELECT type FROM events WHERE conversation = id AND seq <= ?3 AND type IN (?1, ?2) ORDER BY seq DESC LIMIT 1)`,
		new(event.RunStarted).Type(), new(event.RunFinished).Type(), seq)
	return seq, unfinished, err
}
