package blob

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const stampPrefix = "\x00stamp\x00\x01"

// Stamp returns a Sum that names a file's content by its size and modification time, so that nothing has to be read.
// id tells apart files that agree in both, and is usually the inode. A stamped copy carries that
// time, is checked by it, and gives it to the file that it restores.
func Stamp(id uint64, size, mtime int64) (sum Sum) {
	copy(sum[:], stampPrefix)
	binary.BigEndian.PutUint64(sum[8:], uint64(size))
	binary.BigEndian.PutUint64(sum[16:], uint64(mtime))
	binary.BigEndian.PutUint64(sum[24:], id)
	return sum
}

// IsStamp says that the Sum is a Stamp, and no hash.
func (s Sum) IsStamp() bool { return string(s[:8]) == stampPrefix }

// Date is a Stamp's modification time.
func (s Sum) Date() time.Time { return time.Unix(0, int64(binary.BigEndian.Uint64(s[16:]))) }

// Fits says that a Stamp has a regular file's size and time. A file system may have dropped the fraction of a second.
func (s Sum) Fits(info fs.FileInfo) bool {
	date := info.ModTime()
	return s.IsStamp() && info.Mode().IsRegular() && uint64(info.Size()) == binary.BigEndian.Uint64(s[8:]) &&
		(date.Equal(s.Date()) || date.Equal(s.Date().Truncate(time.Second)))
}

// ErrNotAsStamped says that a file was written to after it was stamped.
var ErrNotAsStamped = errors.New("it changed while it was being saved")

// CopyStamped copies a stamped file to a new one, as a clone where the file system can. It leaves that open and not synced.
func CopyStamped(source *os.File, stamp Sum, to string) (*os.File, error) {
	f, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	if _, err = io.Copy(f, io.LimitReader(source, int64(binary.BigEndian.Uint64(stamp[8:])))); err == nil {
		err = os.Chtimes(to, time.Time{}, stamp.Date())
	}
	if info, failed := source.Stat(); err == nil && (failed != nil || !stamp.Fits(info)) {
		err = ErrNotAsStamped
	}
	if err != nil {
		return nil, errors.Join(err, f.Close(), os.Remove(to))
	}
	return f, nil
}

// Keep saves an open file under its Stamp. If leaving is set, nobody will write to
// that file again, so a hard link does where the Store is on the same file system.
func (b *Batch) Keep(source *os.File, stamp Sum, leaving bool) error {
	info, err := source.Stat()
	if err != nil || b.Has(stamp) {
		return err
	}
	if !stamp.Fits(info) {
		return ErrNotAsStamped
	}
	temp := filepath.Join(b.store.incoming(), rand.Text())
	if !leaving || !linkTo(source.Name(), temp, info) {
		f, err := CopyStamped(source, stamp, temp)
		if err != nil {
			return err
		}
		b.syncs.File(f)
	}
	if !b.claim(stamp, info.Size(), temp) {
		return os.Remove(temp)
	}
	return nil
}

// linkTo makes a hard link, unless the name has come to lead to another file.
func linkTo(name, to string, file fs.FileInfo) bool {
	if os.Link(name, to) != nil {
		return false
	}
	linked, err := os.Lstat(to)
	if err != nil || !os.SameFile(linked, file) {
		_ = os.Remove(to) // the caller's copy fails if it stays
		return false
	}
	return true
}

// Unlink drops a copy that is a hard link to a file which has stayed in the workspace after all.
func (s *Store) Unlink(stamp Sum, file fs.FileInfo) error {
	if kept, _ := os.Lstat(s.Path(stamp)); kept != nil && os.SameFile(kept, file) {
		return os.Remove(s.Path(stamp))
	}
	return nil
}

// copyStamped is Copy for an open copy.
func copyStamped(w io.Writer, f *os.File, stamp Sum) error {
	if w != io.Discard {
		if _, err := io.Copy(w, f); err != nil {
			return err
		}
	}
	if info, err := f.Stat(); err != nil || !stamp.Fits(info) {
		return ErrLost
	}
	return nil
}
