// Package kept stores a conversation's long texts, such as the output of a test
// run, so that a model can be sent a part and read the rest with the file tools.
//
// A text is a numbered file in a folder of the conversation's own, inside
// Ambit's data folder, which commands cannot reach. The file tools show it as
// /kept/NUMBER. A number is never used twice. Texts are stored as they are
// given, so callers mask them first.
package kept

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Dir is the folder in which the file tools show the texts.
const Dir = "/kept"

const (
	// MaxText is how much of one text is stored.
	MaxText = 32 << 20
	// quota is the size past which a conversation's oldest texts make way for a new one.
	quota = 128 << 20
)

// Store is the kept texts of one conversation. It is safe for concurrent use.
type Store struct {
	dir   string
	quota int64

	mu   sync.Mutex
	root *os.Root
}

// New returns the texts in dir, an absolute path, which is created with the first of them.
func New(dir string) *Store { return &Store{dir: dir, quota: quota} }

// Save stores a text and returns the path at which the file tools read it.
func (s *Store) Save(text string) (string, error) {
	file, err := s.Create()
	if err != nil {
		return "", err
	}
	_, err = io.WriteString(file, text)
	return file.Path, errors.Join(err, file.Close())
}

// Create begins a text that is written in pieces. It can be read at once.
func (s *Store) Create() (*File, error) { return s.create("") }

// SaveImage stores an image, under a name by which the user's programs know its type, and returns its real path.
func (s *Store) SaveImage(data []byte, mediaType string) (string, error) {
	file, err := s.create("." + path.Base(mediaType))
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	return filepath.Join(s.dir, path.Base(file.Path)), nil
}

func (s *Store) create(extension string) (*File, error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, err
	}
	root, err := s.Root()
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	last, err := s.makeRoom()
	if err != nil {
		return nil, err
	}
	name := strconv.Itoa(last+1) + extension
	file, err := root.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	return &File{Path: path.Join(Dir, name), file: file}, nil
}

// makeRoom removes the texts that are past the quota, and returns the number of the newest, which always stays.
func (s *Store) makeRoom() (last int, err error) {
	entries, err := fs.ReadDir(s.root.FS(), ".")
	if err != nil || len(entries) == 0 {
		return 0, err
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return cmp.Compare(number(b), number(a)) })
	var total int64
	for i, entry := range entries {
		if info, err := entry.Info(); err == nil {
			total += info.Size()
		}
		if total > s.quota && i > 0 {
			_ = s.root.Remove(entry.Name()) // the next text tries again
		}
	}
	return number(entries[0]), nil
}

func number(entry fs.DirEntry) int {
	name, _, _ := strings.Cut(entry.Name(), ".")
	n, _ := strconv.Atoi(name) // anything else is the oldest
	return n
}

// Root returns the folder, which is open until Close. It gives fs.ErrNotExist while nothing is kept.
func (s *Store) Root() (*os.Root, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.root != nil {
		return s.root, nil
	}
	dir, err := filepath.EvalSymlinks(s.dir)
	if err == nil {
		s.root, err = os.OpenRoot(dir)
	}
	return s.root, err
}

// Close releases the folder. The texts stay.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.root == nil {
		return nil
	}
	return s.root.Close()
}

// File is a text that is being written.
type File struct {
	// Path is where the file tools read it.
	Path string
	file *os.File
	size int
}

// Write drops what comes after MaxText, and ends the text with a line that says so.
func (f *File) Write(p []byte) (int, error) {
	if f.Truncated() {
		return len(p), nil
	}
	_, err := f.file.Write(p[:min(len(p), MaxText-f.size)])
	f.size += len(p)
	if err == nil && f.Truncated() {
		_, err = fmt.Fprintf(f.file, "\n[The rest was not kept: the limit is %d MB.]\n", MaxText>>20)
	}
	return len(p), err
}

// Reader reads what has been stored, from the start and until Close.
func (f *File) Reader() io.Reader { return io.NewSectionReader(f.file, 0, math.MaxInt64) }

// Truncated reports whether more was written than is stored.
func (f *File) Truncated() bool { return f.size > MaxText }

// Close ends the text.
func (f *File) Close() error { return f.file.Close() }
