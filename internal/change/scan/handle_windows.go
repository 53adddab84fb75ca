package scan

import (
	"errors"
	"io"
	"os"
)

// handle is an open folder.
type handle struct {
	root   *os.Root
	folder *os.File
}

func openRoot(root *os.Root) (handle, error) { return handle{root: root}.open(".") }

func (h handle) open(name string) (handle, error) {
	root, err := h.root.OpenRoot(name)
	if err != nil {
		return handle{}, err
	}
	folder, err := root.Open(".")
	if err != nil {
		return handle{}, errors.Join(err, root.Close())
	}
	return handle{root, folder}, nil
}

func (h handle) file() *os.File     { return h.folder }
func (h handle) datesFolders() bool { return false }
func (h handle) close()             { _, _ = h.folder.Close(), h.root.Close() }

// birth does not know: a new file inherits the time of one that just had its name.
func (h handle) birth(string) (born int64, links int) { return 0, 0 }

// read returns the start of a file, or nothing.
func (h handle) read(name string, limit int64) string {
	f, err := h.root.Open(name)
	if err != nil {
		return ""
	}
	defer f.Close()
	text, _ := io.ReadAll(io.LimitReader(f, limit))
	return string(text)
}

func (h handle) stat(name string) (Stat, error) {
	info, err := h.root.Lstat(name)
	if err != nil {
		return Stat{}, err
	}
	return Stat{Size: info.Size(), Mtime: info.ModTime().UnixNano(), Mode: info.Mode()}, nil
}
