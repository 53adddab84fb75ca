// Package disclosure decides how much of a workspace's sensitive files commands may see.
//
// A file that the model or a sandboxed command made holds nothing that they did not know, so it
// is shown for as long as it stays as they left it. Of any other .env file, commands get the
// public entries. All else is withheld.
//
// No decision compares a user's value with text that a command or the model can choose, since
// the outcome would confirm a guess. What the model wrote is therefore noted when it is written,
// and an example file counts only if it is older than the values, or than Ambit's first work here.
package disclosure

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"ambit/internal/redact"
	"ambit/internal/workspace/dotenv"
)

// maxMade is how many made files are remembered before the deleted ones are forgotten.
const maxMade = 300

// Record remembers, for all of a workspace's conversations, where its sensitive files came from.
// Paths are absolute. It is safe for concurrent use.
type Record struct {
	file   string
	opened time.Time
	masker *redact.Masker

	mu sync.Mutex
	// taught has the time of each file whose secrets the masker knows.
	taught map[string]time.Time
}

// state is the stored form. It holds digests, never values.
type state struct {
	// Since is before anything that a command or the model changed.
	Since time.Time `json:"since"`
	// Made has the digest of each file as the model or a command left it.
	Made map[string]string `json:"made"`
	// Public has, by file and name, the digest of the one value that the model or an example file supplied.
	Public map[string]map[string]string `json:"public"`
	// Private has the digests of entries into which an edit may have moved a withheld value.
	Private map[string]bool `json:"private"`
	// Untracked has the paths that a command must not uncover by adding them to Git's index.
	Untracked map[string]bool `json:"untracked"`
}

// New returns the Record that is stored in file. It reads and creates nothing until it is used.
func New(file string, masker *redact.Masker) *Record {
	return &Record{file: file, opened: time.Now(), masker: masker, taught: map[string]time.Time{}}
}

// load takes a damaged record for one that vouches for nothing.
func (r *Record) load() (s *state, stored []byte) {
	s = &state{Made: map[string]string{}, Public: map[string]map[string]string{}, Private: map[string]bool{}, Untracked: map[string]bool{}}
	stored, err := os.ReadFile(r.file)
	if os.IsNotExist(err) {
		s.Since = r.opened
	}
	_ = json.Unmarshal(stored, s)
	return s, stored
}

// update stores what change does to the state. change may be called twice.
func (r *Record) update(change func(*state)) error {
	changed := func() (*state, bool) {
		s, stored := r.load()
		change(s)
		encoded, _ := json.Marshal(s) // it holds only strings and a time
		return s, !bytes.Equal(encoded, stored)
	}
	if _, differs := changed(); !differs {
		return nil
	}
	lock := flock.New(r.file + ".lock")
	err := os.MkdirAll(filepath.Dir(r.file), 0o700)
	if err == nil {
		err = lock.Lock()
	}
	if err == nil {
		defer lock.Close()
		s, _ := changed()
		err = r.save(s)
	}
	if err != nil {
		return fmt.Errorf("save the record of sensitive files: %w", err)
	}
	return nil
}

func (r *Record) save(s *state) error {
	// A .env that is gone may come back, by undo or from the user.
	gone := func(path string) bool {
		_, err := os.Lstat(path)
		return os.IsNotExist(err) && !dotenv.IsFile(path)
	}
	maps.DeleteFunc(s.Untracked, func(path string, _ bool) bool { return gone(path) })
	if len(s.Made) > maxMade {
		maps.DeleteFunc(s.Made, func(path, _ string) bool { return gone(path) })
	}
	encoded, _ := json.Marshal(s) // as in update
	if err := os.WriteFile(r.file+".new", encoded, 0o600); err != nil {
		return err
	}
	return os.Rename(r.file+".new", r.file)
}

// WasUntracked returns a test for the files that commands were once kept from, by themselves or with their folder.
func (r *Record) WasUntracked() func(path string) bool {
	s, _ := r.load()
	return func(path string) bool {
		for !s.Untracked[path] && path != filepath.Dir(path) {
			path = filepath.Dir(path)
		}
		return s.Untracked[path]
	}
}

// NoteTracked says that the user has added a file to Git, so that it need no longer be kept from commands.
func (r *Record) NoteTracked(path string) error {
	return r.update(func(s *state) { delete(s.Untracked, path) })
}

func (s *state) publish(path string, entry dotenv.Entry) {
	if entry.Name == "" {
		return
	}
	if s.Public[path] == nil {
		s.Public[path] = map[string]string{}
	}
	s.Public[path][entry.Name] = entryDigest(entry)
}

func (s *state) shows(path string, entry dotenv.Entry) bool {
	digest := entryDigest(entry)
	return s.Public[path][entry.Name] == digest || entry.Public() && !s.Private[digest]
}

func entryDigest(entry dotenv.Entry) string { return digest([]byte(entry.Name + "=" + entry.Value())) }

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:16])
}
