package store

import (
	"context"
	"database/sql"
	"sync"
)

// preparedQueries is a queryer that parses each statement once for each connection. A run asks for its
// folder's trust, modes and rules before every step, and parsing those took longer than answering them.
// Statements must take their values as arguments, since none is ever forgotten.
type preparedQueries struct {
	db     *sql.DB
	byText sync.Map
}

func (p *preparedQueries) QueryContext(ctx context.Context, statement string, args ...any) (*sql.Rows, error) {
	prepared, found := p.byText.Load(statement)
	if !found {
		fresh, err := p.db.PrepareContext(ctx, statement)
		if err != nil {
			return nil, err
		}
		if prepared, found = p.byText.LoadOrStore(statement, fresh); found {
			_ = fresh.Close() // another caller was first
		}
	}
	return prepared.(*sql.Stmt).QueryContext(ctx, args...)
}
