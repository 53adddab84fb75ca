package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"math"
	"slices"

	"ambit/internal/event"
)

// Index brings the search index up to date, in steps short enough for runs to
// write in between. Appending never touches the index.
func (s *Store) Index(ctx context.Context) error {
	for {
		if more, err := s.indexStep(ctx); err != nil || !more {
			return err
		}
	}
}

func (s *Store) indexStep(ctx context.Context) (more bool, err error) {
	s.indexing.Lock()
	defer s.indexing.Unlock()
	filter := Filter{Types: []event.Payload{new(event.UserMessage), new(event.Reply), new(event.Rewound)}}
	if filter.After, err = first(query(ctx, s, scanOne[int64], "SELECT seq FROM indexed")); err != nil {
		return false, err
	}
	page, more, err := s.EventPage(ctx, filter, 500, 1<<20)
	if len(page) == 0 {
		return false, err
	}
	return more, s.transact(ctx, func(tx *sql.Tx) error {
		// Another process may have done this step meanwhile.
		ours, err := affects(tx.ExecContext(ctx, "UPDATE indexed SET seq = ? WHERE seq = ?", page[len(page)-1].Seq, filter.After))
		for i := 0; ours && err == nil && i < len(page); i++ {
			err = indexEvent(ctx, tx, page[i])
		}
		return err
	})
}

func indexEvent(ctx context.Context, tx *sql.Tx, e event.Event) (err error) {
	if rewound, ok := e.Data.(*event.Rewound); ok {
		_, err = tx.ExecContext(ctx, "DELETE FROM words WHERE rowid IN (SELECT seq FROM events WHERE conversation = ? AND seq BETWEEN ? AND ?)", e.Conversation, rewound.To, e.Seq)
	} else if text := MessageText(e.Data); text != "" {
		_, err = tx.ExecContext(ctx, "INSERT INTO words (rowid, text) VALUES (?, ?)", e.Seq, pairs([]rune(text)))
	}
	return err
}

// Search returns the newest messages that hold every word of a query, less rewound ones. A conversation
// whose title does is found by its first message. If before is not zero, they are those before that sequence number.
func (s *Store) Search(ctx context.Context, words string, before int64, limit int) ([]event.Event, error) {
	match := expression(words)
	if match == "" {
		return nil, nil
	}
	if err := s.Index(ctx); err != nil {
		return nil, err
	}
	titled, err := s.searchTitles(ctx, QueryTerms(words))
	if err != nil {
		return nil, err
	}
	ids, _ := json.Marshal(titled) // strings always encode
	return query(ctx, s, scanEvent, selectEvents+`WHERE seq < ?2 AND seq IN (
			SELECT * FROM (SELECT rowid FROM words WHERE words MATCH ?1 AND rowid < ?2 ORDER BY rowid DESC LIMIT ?3)
			UNION ALL
			SELECT (SELECT seq FROM events WHERE conversation = value AND EXISTS (SELECT 1 FROM words WHERE rowid = seq) ORDER BY seq LIMIT 1)
			FROM json_each(?4)
		) ORDER BY seq DESC LIMIT ?3`, match, cmp.Or(before, math.MaxInt64), limit, string(ids))
}

// searchTitles returns the conversations whose titles hold every term. Titles change, and are few, so they have no index.
func (s *Store) searchTitles(ctx context.Context, terms []string) (ids []string, _ error) {
	all, err := query(ctx, s, func(rows *sql.Rows, c *Conversation) error { return rows.Scan(&c.ID, &c.Title) }, "SELECT id, title FROM conversations")
	for _, c := range all {
		title := fold(c.Title)
		if !slices.ContainsFunc(terms, func(term string) bool { return !startsAWord(title, fold(term)) }) {
			ids = append(ids, c.ID)
		}
	}
	return ids, err
}
