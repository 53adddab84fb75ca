package eval

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"ambit/internal/workspace/git"
)

// Hidden names the files that are put in place for the check, after the run.
type Hidden struct {
	// Commit is where the files and folders in Paths are taken from.
	Commit string
	Paths  list
	// Folder is copied over the task's folder.
	Folder string
	Files  map[string]string

	// read holds the files of Commit and Folder.
	read map[string]hiddenFile
}

type hiddenFile struct {
	content []byte
	mode    fs.FileMode
}

func (h Hidden) given() bool { return h.Commit != "" || h.Folder != "" || len(h.Files) > 0 }

func (t *Task) readHidden(ctx context.Context) (err error) {
	h := &t.Hidden
	h.read = map[string]hiddenFile{}
	if h.Commit != "" {
		if err := t.readHiddenCommit(ctx); err != nil {
			return fmt.Errorf("hidden.commit: %w", err)
		}
	}
	if h.Folder == "" {
		return nil
	}
	if h.Folder, err = t.locateFolder(h.Folder); err != nil {
		return fmt.Errorf("hidden.folder: %w", err)
	}
	folder := os.DirFS(h.Folder)
	return fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := fs.Stat(folder, name)
		if err != nil || !info.Mode().IsRegular() {
			return fmt.Errorf("hidden.folder: %s is not a plain file", name)
		}
		content, err := fs.ReadFile(folder, name)
		h.read[name] = hiddenFile{content, info.Mode().Perm()}
		return err
	})
}

func (t *Task) readHiddenCommit(ctx context.Context) error {
	tree, err := t.tree(ctx, t.Hidden.Commit)
	if err != nil {
		return err
	}
	client := git.New(t.Repository, t.environ)
	for _, wanted := range t.Hidden.Paths {
		listing, err := client.Output(ctx, "ls-tree", "-r", "-z", "--full-tree", tree, "--", wanted)
		if err != nil {
			return err
		}
		if len(listing) == 0 {
			return fmt.Errorf("%s has no %s", t.Hidden.Commit, wanted)
		}
		for _, entry := range entries(listing) {
			about, name, _ := strings.Cut(entry, "\t")
			fields := strings.Fields(about) // mode, type, object
			mode := fs.FileMode(0o600)
			switch fields[0] {
			case "100644":
			case "100755":
				mode = 0o700
			default:
				return fmt.Errorf("%s is not a plain file; list the files beside it instead", name)
			}
			content, err := client.Output(ctx, "cat-file", "blob", fields[2])
			if err != nil {
				return err
			}
			t.Hidden.read[name] = hiddenFile{content, mode}
		}
	}
	return nil
}

func (h Hidden) folders(root *os.Root) error {
	for name, file := range h.read {
		if err := overwrite(root, name, file.content, file.mode); err != nil {
			return err
		}
	}
	return overwriteAll(root, h.Files)
}

func overwriteAll(root *os.Root, files map[string]string) error {
	for name, content := range files {
		if err := overwrite(root, name, []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// overwrite makes a new file at name, whatever is in its way: a link, a folder or a read-only parent.
func overwrite(root *os.Root, name string, content []byte, mode fs.FileMode) error {
	dir := "."
	for part := range strings.SplitSeq(path.Dir(path.Clean(name)), "/") {
		dir = path.Join(dir, part)
		if info, err := root.Lstat(dir); err == nil && !info.IsDir() {
			if err := root.Remove(dir); err != nil {
				return err
			}
		}
		if err := errors.Join(root.MkdirAll(dir, 0o700), root.Chmod(dir, 0o700)); err != nil {
			return err
		}
	}
	if err := root.RemoveAll(name); err != nil {
		return err
	}
	return root.WriteFile(name, content, mode)
}
