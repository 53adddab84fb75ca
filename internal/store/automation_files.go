package store

import (
	"context"
	"database/sql"
)

// FileStamp is what tells one version of a file from the next.
type FileStamp struct {
	// Modified is in Unix nanoseconds.
	Size, Modified int64
	// Sum is the hash of its content, or zero if that was not read.
	Sum [32]byte
}

// FileUpdates changes an automation's list of watched files. Nil takes a path off the list.
type FileUpdates map[string]*FileStamp

// AutomationFiles returns each watched file as it was when its last change was dealt with.
func (s *Store) AutomationFiles(ctx context.Context, id string) (map[string]FileStamp, error) {
	files := map[string]FileStamp{}
	_, err := query(ctx, s, func(rows *sql.Rows, _ *struct{}) error {
		var path string
		var stamp FileStamp
		var sum []byte
		err := rows.Scan(&path, &stamp.Size, &stamp.Modified, &sum)
		copy(stamp.Sum[:], sum)
		files[path] = stamp
		return err
	}, "SELECT path, size, modified, sum FROM automation_files WHERE automation = ?", id)
	return files, err
}

func putFiles(ctx context.Context, tx *sql.Tx, id string, updates FileUpdates) (err error) {
	for path, stamp := range updates {
		if stamp == nil {
			_, err = tx.ExecContext(ctx, "DELETE FROM automation_files WHERE automation = ? AND path = ?", id, []byte(path))
		} else {
			_, err = tx.ExecContext(ctx, "REPLACE INTO automation_files VALUES (?, ?, ?, ?, ?)", id, []byte(path), stamp.Size, stamp.Modified, stamp.Sum[:])
		}
		if err != nil {
			return err
		}
	}
	return nil
}
