// Package blob keeps saved copies of files, each once, named by its SHA-256
// or by a Stamp, in a folder that only the owner can read.
//
// A copy gets its name only after its bytes are on the disk, and is checked
// against that name whenever it is read. Reading needs no lock; the caller
// lets one writer at a time use a Store.
package blob

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"ambit/internal/msg"
)

// MaxSize is the size of the largest file that is hashed unless a record asks for that.
const MaxSize = 64 << 20

// blockSize is the least room that a file takes on a usual disk.
const blockSize = 4096

// ErrLost says that a saved copy is missing or damaged.
var ErrLost = msg.New("undo.copy_lost", "its saved copy is missing or damaged")

// Sum is the SHA-256 of some content, or a Stamp. The zero Sum stands for none.
type Sum [sha256.Size]byte

// String is the sum in hex, or empty for the zero Sum.
func (s Sum) String() string {
	if s == (Sum{}) {
		return ""
	}
	return hex.EncodeToString(s[:])
}

// Cost is the room that a file of the given size takes.
func Cost(size int64) int64 { return (size/blockSize + 1) * blockSize }

// Store is a folder of saved copies.
type Store struct{ dir string }

// Open names a Store without touching the disk.
func Open(dir string) *Store { return &Store{dir} }

func (s *Store) copies() string   { return filepath.Join(s.dir, "copies") }
func (s *Store) incoming() string { return filepath.Join(s.dir, "incoming") }
func (s *Store) ledger() string   { return filepath.Join(s.dir, "used") }

// Path is where a copy is.
func (s *Store) Path(sum Sum) string { return filepath.Join(s.copies(), hex.EncodeToString(sum[:])) }

// Prepare makes the Store's folders and drops what a killed writer left unfinished.
func (s *Store) Prepare() error {
	if err := errors.Join(os.MkdirAll(s.copies(), 0o700), os.MkdirAll(s.incoming(), 0o700)); err != nil {
		return err
	}
	entries, err := os.ReadDir(s.incoming())
	for _, entry := range entries {
		err = errors.Join(err, os.Remove(filepath.Join(s.incoming(), entry.Name())))
	}
	return err
}

// Copy writes a saved copy to w. After ErrLost, what w got is worthless.
func (s *Store) Copy(w io.Writer, sum Sum) error {
	f, err := os.Open(s.Path(sum))
	if errors.Is(err, fs.ErrNotExist) {
		return ErrLost
	}
	if err != nil {
		return err
	}
	defer f.Close()
	if sum.IsStamp() {
		return copyStamped(w, f, sum)
	}
	got, _, err := Hash(io.TeeReader(f, w))
	if err == nil && got != sum {
		return ErrLost
	}
	return err
}

// Read returns a saved copy.
func (s *Store) Read(sum Sum) ([]byte, error) {
	var content bytes.Buffer
	if err := s.Copy(&content, sum); err != nil {
		return nil, err
	}
	return content.Bytes(), nil
}

// Check says whether a saved copy is whole.
func (s *Store) Check(sum Sum) error { return s.Copy(io.Discard, sum) }

// Used is the room that the Store takes. A crash can leave it too high until
// the next Collect.
func (s *Store) Used() int64 {
	text, _ := os.ReadFile(s.ledger())
	used, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil {
		used, _ = s.sweep(func(Sum) bool { return true })
	}
	return used
}

// Charge adds to Used, also for files that the caller keeps beside the copies.
func (s *Store) Charge(cost int64) error { return s.setUsed(s.Used() + cost) }

// setUsed overwrites in place at a fixed width, so a reader never sees an empty file.
func (s *Store) setUsed(used int64) error {
	f, err := os.OpenFile(s.ledger(), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(f, "%020d", used)
	return errors.Join(err, f.Close())
}

// Collect removes the copies that are not needed, and counts Used afresh as
// the rest plus beside.
func (s *Store) Collect(needed func(Sum) bool, beside int64) error {
	used, err := s.sweep(needed)
	if err != nil {
		return err
	}
	return s.setUsed(used + beside)
}

func (s *Store) sweep(needed func(Sum) bool) (used int64, err error) {
	entries, err := os.ReadDir(s.copies())
	for _, entry := range entries {
		raw, bad := hex.DecodeString(entry.Name())
		if bad != nil || len(raw) != sha256.Size {
			continue
		}
		if !needed(Sum(raw)) {
			err = errors.Join(err, os.Remove(s.Path(Sum(raw))))
		} else if info, err := entry.Info(); err == nil {
			used += Cost(info.Size())
		}
	}
	return used, err
}

// Hash reads r to its end.
func Hash(r io.Reader) (Sum, int64, error) {
	h := sha256.New()
	size, err := CopySmallBuffer(h, r)
	return Sum(h.Sum(nil)), size, err
}

// CopySmallBuffer is io.Copy with a buffer small enough to make one for each of many thousand files.
func CopySmallBuffer(w io.Writer, r io.Reader) (int64, error) {
	return io.CopyBuffer(struct{ io.Writer }{w}, struct{ io.Reader }{r}, make([]byte, 8<<10))
}
