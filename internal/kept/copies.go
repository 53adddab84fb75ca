package kept

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Copies holds the temporary files that a conversation's answers name, so that the user can still be shown them.
// No tool reads it.
type Copies struct {
	dir   string
	quota int64
}

// NewCopies returns the copies in dir, which is created with the first of them.
func NewCopies(dir string) Copies { return Copies{dir: dir, quota: quota} }

func (c Copies) path(name string) string {
	sum := sha256.Sum256([]byte(name))
	return filepath.Join(c.dir, hex.EncodeToString(sum[:16]))
}

// Open opens the copy that was saved under a name.
func (c Copies) Open(name string) (*os.File, error) { return os.Open(c.path(name)) }

// Save replaces the copy of a name. The oldest others make way for it.
func (c Copies) Save(name string, content []byte) error {
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	c.makeRoom(int64(len(content)))
	file, err := os.CreateTemp(c.dir, "new-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(content)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), c.path(name))
}

func (c Copies) makeRoom(total int64) {
	entries, _ := os.ReadDir(c.dir) // the next copy tries again
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return cmp.Compare(b.ModTime().UnixNano(), a.ModTime().UnixNano()) })
	for _, file := range files {
		if total += file.Size(); total > c.quota {
			_ = os.Remove(filepath.Join(c.dir, file.Name())) // as above
		}
	}
}
