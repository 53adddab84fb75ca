package worktree

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"ambit/internal/change/clone"
	"ambit/internal/workspace"
)

const (
	parallelFolders = 8
	maxLauncher     = 1 << 20
)

// copier copies files and folders from one root to another, as clones where the file system can make
// those. It never makes a hard link, through which the original could be changed. Links are copied
// as links, and repositories, pipes and devices are left out.
type copier struct {
	from, to *os.Root
	// oldTop, if set, is replaced by newTop in the targets of links, so that none leads back into the checkout.
	oldTop, newTop string
	// installed says that these are dependencies: files keep their times, and launchers get newTop too.
	installed bool
	// skip, if set, leaves out a path.
	skip func(name string) bool

	cannotClone atomic.Bool
}

// copy replaces each name's counterpart. A name that has gone is no error.
func (c *copier) copy(ctx context.Context, fromDir, toDir string, names ...string) (err error) {
	if len(names) == 0 {
		return nil
	}
	if c.from, err = os.OpenRoot(fromDir); err != nil {
		return err
	}
	defer c.from.Close()
	if err := os.MkdirAll(toDir, 0o777); err != nil {
		return err
	}
	if c.to, err = os.OpenRoot(toDir); err != nil {
		return err
	}
	defer c.to.Close()
	var group errgroup.Group
	group.SetLimit(parallelFolders)
	for _, name := range names {
		if info, missing := c.from.Lstat(name); missing == nil && err == nil {
			err = c.entries(ctx, &group, path.Dir(name), []fs.DirEntry{fs.FileInfoToDirEntry(info)})
		}
	}
	return errors.Join(err, group.Wait())
}

// entries copies some of a folder's entries, or all if none is given.
func (c *copier) entries(ctx context.Context, group *errgroup.Group, folder string, entries []fs.DirEntry) error {
	from, err := c.from.OpenRoot(folder)
	if err != nil {
		return ignoreGone(err)
	}
	defer from.Close()
	if entries == nil {
		entries, err = fs.ReadDir(from.FS(), ".")
	}
	if err = errors.Join(err, c.to.MkdirAll(folder, 0o777)); err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case workspace.InGit(name) || c.skip != nil && c.skip(name):
		case entry.IsDir():
			if inner := func() error { return c.entries(ctx, group, name, nil) }; !group.TryGo(inner) {
				err = inner()
			}
		case entry.Type()&fs.ModeSymlink != 0:
			err = c.link(name)
		case entry.Type().IsRegular():
			err = c.file(from, name)
		}
		if ignoreGone(err) != nil {
			return err
		}
	}
	return nil
}

func ignoreGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (c *copier) link(name string) error {
	target, err := c.from.Readlink(name)
	if err != nil {
		return err
	}
	if rel, inside := workspace.Within(c.oldTop, target); c.oldTop != "" && filepath.IsAbs(target) && inside {
		target = filepath.Join(c.newTop, rel)
	}
	return errors.Join(c.to.RemoveAll(name), c.to.Symlink(target, name))
}

func (c *copier) file(folder *os.Root, name string) error {
	source, err := folder.Open(path.Base(name))
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target := filepath.Join(c.to.Name(), filepath.FromSlash(name))
	if !c.installed {
		return errors.Join(c.to.RemoveAll(name), c.write(source, target, info.Mode().Perm()))
	}
	if isLauncher(name) && info.Size() <= maxLauncher {
		err = c.writeRelocated(source, target, info.Mode().Perm())
	} else {
		err = c.write(source, target, info.Mode().Perm())
	}
	return errors.Join(err, os.Chtimes(target, time.Time{}, info.ModTime()))
}

func (c *copier) write(source *os.File, target string, mode fs.FileMode) error {
	if !c.cannotClone.Load() {
		if clone.File(source, target) == nil {
			return os.Chmod(target, mode)
		}
		c.cannotClone.Store(true)
	}
	written, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(written, source)
	return errors.Join(err, written.Close())
}

// isLauncher says that an installer writes the project's absolute path into such a file. Left
// as they are, .venv/bin/pip would install into the checkout, and tests would import its sources.
func isLauncher(name string) bool {
	folder, file := path.Base(path.Dir(name)), path.Base(name)
	return folder == "bin" || folder == ".bin" || folder == "Scripts" || file == "pyvenv.cfg" || file == "direct_url.json" ||
		path.Ext(file) == ".pth" || path.Ext(file) == ".egg-link" || strings.HasPrefix(file, "__editable__") || strings.HasPrefix(file, "_editable_")
}

func (c *copier) writeRelocated(source *os.File, target string, mode fs.FileMode) error {
	content, err := io.ReadAll(source)
	if err != nil {
		return err
	}
	if bytes.Contains(content, []byte(c.oldTop)) && bytes.IndexByte(content, 0) < 0 {
		wholePath := regexp.MustCompile(regexp.QuoteMeta(c.oldTop) + `($|[^\w.-])`)
		content = wholePath.ReplaceAll(content, []byte(strings.ReplaceAll(c.newTop, "$", "$$")+"$1"))
	}
	return os.WriteFile(target, content, mode)
}
