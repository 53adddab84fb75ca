package gitcopy

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
)

// File is a private copy of one protected file, which a command sees in its place.
type File struct {
	// Real is the file that it stands in for, and Copied holds it.
	Real, Copied string

	before Content
}

// Refresh brings the copy up to date. One that is stays as it is, so that Git need not read it again.
func (f *File) Refresh() (err error) {
	if f.before, err = contentAt(f.Real); err != nil || !f.before.Exists || f.before.Link {
		return cmp.Or(err, errNotPlain)
	}
	if copied, err := contentAt(f.Copied); err == nil && copied.equal(f.before) {
		return nil
	}
	mode := fs.FileMode(0o644)
	if f.before.Executable {
		mode = 0o755
	}
	return cmp.Or(os.MkdirAll(filepath.Dir(f.Copied), 0o700), os.RemoveAll(f.Copied), os.WriteFile(f.Copied, f.before.Bytes, mode))
}

// Review returns what an ended command changed, if anything. removed says that it deleted the file.
func (f *File) Review(removed bool) (changes []Change, err error) {
	change := Change{Path: filepath.Base(f.Real), Before: f.before}
	if !removed {
		change.After, err = contentAt(f.Copied)
	}
	if err != nil || change.After.equal(change.Before) {
		return nil, err
	}
	return []Change{change}, nil
}

func contentAt(path string) (Content, error) {
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return Content{}, err
	}
	defer root.Close()
	return readContent(root, filepath.Base(path))
}
