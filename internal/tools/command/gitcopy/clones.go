package gitcopy

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// CompleteClone gives a clone of one of the lenders the objects that it only borrows, from a place
// which no longer exists once the command has ended. gitDir is the clone's Git folder in root.
func CompleteClone(root *os.Root, gitDir string, lenders []*Copy) error {
	alternates := path.Join(gitDir, "objects/info/alternates")
	line, _ := readFile(root, alternates, maxPointer) // most repositories have none
	for _, lender := range lenders {
		rel, found := strings.CutPrefix(strings.TrimSuffix(string(line), "\n"), path.Join(lender.Real, RealName)+"/")
		if !found || path.Base(rel) != "objects" || !filepath.IsLocal(rel) {
			continue
		}
		store := os.DirFS(filepath.Join(lender.Real, rel))
		err := fs.WalkDir(store, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() || strings.HasPrefix(name, "info/") {
				return err
			}
			return copyInto(root, path.Join(gitDir, "objects", name), store, name)
		})
		if err != nil {
			return err
		}
		return root.Remove(alternates)
	}
	return nil
}

// copyInto leaves a file that is there already. A hard link would let the next command write to the lender's object.
func copyInto(root *os.Root, to string, from fs.FS, name string) error {
	source, err := from.Open(name)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := root.MkdirAll(path.Dir(to), 0o777); err != nil {
		return err
	}
	file, err := root.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o444)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = io.Copy(file, source)
	return errors.Join(err, file.Close())
}

// completeSubmodules is CompleteClone for the submodules that the command has cloned. It reports whether there were any.
func (r *reviewer) completeSubmodules(lenders []*Copy) (found bool, err error) {
	for _, change := range r.changed {
		gitDir, isAlternates := strings.CutSuffix(change.Path, "/objects/info/alternates")
		if isAlternates && !exists(filepath.Join(r.Real, gitDir, "HEAD")) {
			found, err = true, errors.Join(err, CompleteClone(r.root, gitDir, lenders))
		}
	}
	return found, err
}
