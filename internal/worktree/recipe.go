package worktree

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/bmatcuk/doublestar/v4"

	"ambit/internal/msg"
	"ambit/internal/workspace"
)

// Recipe says how a new worktree is made fit for work.
type Recipe struct {
	// Setup is a command, which the caller runs.
	Setup []string `json:"setup,omitempty"`
	// Copy lists files, folders and patterns to bring from the user's workspace.
	Copy []string `json:"copy,omitempty"`
}

// Check refuses an entry of Copy that leads out of the workspace dir, or matches nothing in it.
func (r Recipe) Check(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	_, err = r.matches(root)
	return err
}

func (r Recipe) matches(root *os.Root) (all []string, _ error) {
	for _, entry := range r.Copy {
		pattern := path.Clean(filepath.ToSlash(entry))
		if !filepath.IsLocal(pattern) || pattern == "." || workspace.InGit(pattern) {
			return nil, msg.New("worktree.copy_outside", "cannot copy {entry:q} to a worktree: name something inside the workspace, relative to it", entry)
		}
		found := []string{pattern}
		if _, err := root.Lstat(pattern); err != nil {
			if found, _ = doublestar.Glob(root.FS(), pattern, doublestar.WithNoFollow()); len(found) == 0 {
				return nil, msg.New("worktree.copy_no_match", "cannot copy {entry:q} to a worktree: nothing in {folder} matches it", entry, root.Name())
			}
		}
		all = append(all, found...)
	}
	return all, nil
}

func (r Recipe) copyFiles(fromDir, toDir string) error {
	from, err := os.OpenRoot(fromDir)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenRoot(toDir)
	if err != nil {
		return err
	}
	defer to.Close()
	names, err := r.matches(from)
	for _, name := range names {
		if err := copyTree(from, to, name); err != nil {
			return msg.New("worktree.copy_failed", "cannot copy {name} to the worktree: {cause}", name, err)
		}
	}
	return err
}

// copyTree copies links as links, and leaves out repositories, pipes and devices.
func copyTree(from, to *os.Root, name string) error {
	info, err := from.Lstat(name)
	if err != nil || workspace.InGit(name) {
		return err
	}
	if err := to.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	switch {
	case info.IsDir():
		entries, err := fs.ReadDir(from.FS(), name)
		for _, entry := range entries {
			err = errors.Join(err, copyTree(from, to, path.Join(name, entry.Name())))
		}
		return err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := from.Readlink(name)
		return errors.Join(err, to.RemoveAll(name), to.Symlink(target, name))
	case info.Mode().IsRegular():
		return copyFile(from, to, name, info.Mode().Perm())
	}
	return nil
}

func copyFile(from, to *os.Root, name string, mode fs.FileMode) error {
	source, err := from.Open(name)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := to.RemoveAll(name); err != nil {
		return err
	}
	target, err := to.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
