package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
)

// RemoveTree is os.RemoveAll that also removes folders which a command has made read-only.
func RemoveTree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // the removal below reports what remains
		}
		return nil
	})
	return os.RemoveAll(dir)
}
