// Package store keeps Ambit's records in one SQLite database: the event log,
// its search index, providers, trust, rules and settings. It holds no credential.
//
// Several processes may share the database. A write is acknowledged once it is
// in the write-ahead log, so it survives the process being killed; a power cut
// can lose the newest writes, but never leaves half of one. What the outside
// world relies on, such as a webhook's delivery or a payment, is flushed to the disk first.
package store

import (
	"context"
	"database/sql"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"ambit/internal/msg"
)

// Each migration ends by setting user_version to its own number, so that an
// up-to-date database is recognised with one read.
//
//go:embed migrations/*.sql
var migrations embed.FS

// ErrNotFound is returned for a record that does not exist.
var ErrNotFound = msg.New("store.not_found", "not found")

// Store is an open database. It is safe for concurrent use.
type Store struct {
	dir string
	// One connection writes, so that this process's writers queue here rather
	// than in SQLite's busy handler. Readers never wait for it.
	writer, reader *sql.DB
	queries        preparedQueries
	indexing       sync.Mutex
	feed           feed
	closed         chan struct{}
	closing        sync.Once
}

const fileName = "ambit.db"

// Exists reports whether dir holds a database.
func Exists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, fileName))
	return err == nil
}

// Open opens the database in dir, creating or upgrading it as needed.
// A database from a newer Ambit is refused and left untouched.
func Open(ctx context.Context, dir string) (*Store, error) {
	if err := os.MkdirAll(filepath.Join(dir, "locks"), 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the data folder (AMBIT_HOME names another): %w", err)
	}
	path := filepath.Join(dir, fileName)
	s := &Store{dir: dir, closed: make(chan struct{})}
	var err error
	if s.writer, err = sql.Open("sqlite", source(path, "_txlock=immediate")); err != nil {
		return nil, err
	}
	s.writer.SetMaxOpenConns(1)
	if s.reader, err = sql.Open("sqlite", source(path, "_pragma=query_only(1)")); err != nil {
		return nil, errors.Join(err, s.writer.Close())
	}
	s.queries.db = s.reader
	s.reader.SetConnMaxIdleTime(30 * time.Second) // each connection holds a page cache
	if err := s.upgrade(ctx, path); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open %s: %w", path, explainFull(err)), s.Close())
	}
	return s, nil
}

func source(path, option string) string {
	address := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "_pragma=busy_timeout(30000)&_pragma=synchronous(normal)&_pragma=foreign_keys(1)&" + option,
	}
	return address.String()
}

// Close closes the database.
func (s *Store) Close() error {
	s.closing.Do(func() { close(s.closed) })
	return errors.Join(s.reader.Close(), s.writer.Close())
}

func (s *Store) upgrade(ctx context.Context, path string) error {
	files, _ := fs.Sub(migrations, "migrations") // the embedded folder exists
	steps, _ := fs.Glob(files, "*.sql")
	// Whoever creates the file holds the lock until it is in WAL mode, since that
	// switch fails rather than waits if someone else is reading.
	lock := flock.New(filepath.Join(s.dir, "locks", "schema"))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		// SQLite gives its other files the mode of this one.
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			return err
		}
	}
	var version int
	if err := s.writer.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil {
		return withAdvice(err)
	}
	switch {
	case version == len(steps):
		return nil
	case version > len(steps):
		return fmt.Errorf("it was written by a newer Ambit (format %d; this one reads up to %d) and was left untouched. Upgrade Ambit, or set AMBIT_HOME to another folder", version, len(steps))
	}
	if _, err := s.writer.ExecContext(ctx, "PRAGMA journal_mode = wal"); err != nil {
		return err
	}
	migrator, err := goose.NewProvider(goose.DialectSQLite3, s.writer, files)
	if err != nil {
		return err
	}
	_, err = migrator.Up(ctx)
	return err
}

// primaryCode masks the detail out of an SQLite result code.
const primaryCode = 0xff

// withAdvice tells how to get past a damaged database. One that a full disk keeps from opening is best left where it is.
func withAdvice(err error) error {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		switch failure.Code() & primaryCode {
		case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
			return fmt.Errorf("%w; it was left as it is, and moving it away lets Ambit start afresh", err)
		case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR:
			return msg.New("store.check_space", "{cause}; check that the disk has free space", err)
		}
	}
	return err
}

// queryer is the store's reader, or a transaction.
type queryer interface {
	QueryContext(ctx context.Context, statement string, args ...any) (*sql.Rows, error)
}

// query returns what scan makes of each row.
func query[T any](ctx context.Context, s *Store, scan func(*sql.Rows, *T) error, statement string, args ...any) ([]T, error) {
	return queryIn(ctx, &s.queries, scan, statement, args...)
}

// queryIn is query for a read that may be part of a transaction.
func queryIn[T any](ctx context.Context, from queryer, scan func(*sql.Rows, *T) error, statement string, args ...any) ([]T, error) {
	rows, err := from.QueryContext(ctx, statement, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var item T
		if err := scan(rows, &item); err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}

func scanOne[T any](rows *sql.Rows, value *T) error { return rows.Scan(value) }

// scanJSON reads a row of one JSON column.
func scanJSON[T any](rows *sql.Rows, value *T) error {
	var data sql.RawBytes
	if err := rows.Scan(&data); err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

// transact makes changes all or not at all.
func (s *Store) transact(ctx context.Context, change func(*sql.Tx) error) error {
	return s.notifyUnless(s.transactQuietly(ctx, change))
}

// transactDurably is transact for changes that must outlast a power cut. It returns once they are on the disk.
func (s *Store) transactDurably(ctx context.Context, change func(*sql.Tx) error) error {
	conn, err := s.writer.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	// If this fails, later writes are only slower.
	defer conn.ExecContext(context.WithoutCancel(ctx), "PRAGMA synchronous = normal; PRAGMA fullfsync = off") //nolint:errcheck // see above
	if _, err := conn.ExecContext(ctx, "PRAGMA synchronous = full; PRAGMA fullfsync = on"); err != nil {
		return err
	}
	return s.notifyUnless(transactOn(ctx, conn.BeginTx, change))
}

// notifyUnless wakes the feed after a write that gave no error.
func (s *Store) notifyUnless(err error) error {
	if err == nil {
		s.Notify()
	}
	return explainFull(err)
}

// transactQuietly is transact without waking the feed.
func (s *Store) transactQuietly(ctx context.Context, change func(*sql.Tx) error) error {
	return transactOn(ctx, s.writer.BeginTx, change)
}

func transactOn(ctx context.Context, begin func(context.Context, *sql.TxOptions) (*sql.Tx, error), change func(*sql.Tx) error) error {
	tx, err := begin(ctx, nil)
	if err != nil {
		return explainFull(err)
	}
	defer tx.Rollback() //nolint:errcheck // it has nothing to do after Commit, and no better error before
	if err := change(tx); err != nil {
		return explainFull(err)
	}
	return explainFull(tx.Commit())
}

// first returns the first result of a query, or ErrNotFound.
func first[T any](all []T, err error) (T, error) {
	if len(all) > 0 {
		return all[0], nil
	}
	var none T
	if err == nil {
		err = ErrNotFound
	}
	return none, err
}

// firstOrZero is first for a record that need not exist.
func firstOrZero[T any](all []T, err error) (T, error) {
	found, _ := first(all, err)
	return found, err
}

func (s *Store) exec(ctx context.Context, statement string, args ...any) error {
	_, err := s.writer.ExecContext(ctx, statement, args...)
	return s.notifyUnless(err)
}

// execFound is exec for a statement that must affect a row, or else gives ErrNotFound.
func (s *Store) execFound(ctx context.Context, statement string, args ...any) error {
	found, err := affects(s.writer.ExecContext(ctx, statement, args...))
	if err == nil && !found {
		return ErrNotFound
	}
	return s.notifyUnless(err)
}

// affects reports whether a statement changed any row.
func affects(result sql.Result, err error) (bool, error) {
	if err != nil {
		return false, err
	}
	count, err := result.RowsAffected()
	return count > 0, err
}

var errFull = msg.New("store.disk_full", "the change cannot be saved. Check that the disk has free space")

// explainFull replaces SQLite's words for a full disk. Every write's error passes through it.
func explainFull(err error) error {
	if IsFull(err) && !errors.Is(err, errFull) {
		return errFull.Wrapping(err)
	}
	return err
}

// IsFull reports whether a write failed for lack of disk space.
func IsFull(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && (failure.Code()&primaryCode == sqlite3.SQLITE_FULL || failure.Code()&primaryCode == sqlite3.SQLITE_IOERR)
}
