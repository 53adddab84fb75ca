package worktree

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"

	"ambit/internal/change/clone"
	"ambit/internal/msg"
	"ambit/internal/workspace"
)

// maxCopiedBuild is the size of a build tool's folder beyond which it is left out, unless it can be cloned.
const maxCopiedBuild = 1 << 30

// copyUncommitted makes the worktree's files what the checkout's are, less sensitive files that Git does not track,
// repositories, reports and whatever is ignored and large. What may not be read is left out, or Git would show it.
func (m Manager) copyUncommitted(ctx context.Context, w *Worktree, entries []entry) (err error) {
	var unreadable workspace.PathRules
	if m.Unreadable != nil {
		if unreadable, err = m.Unreadable(ctx, w.Origin); err != nil {
			return err
		}
	}
	top, err := os.OpenRoot(w.Top)
	if err != nil {
		return err
	}
	defer top.Close()
	checkout := w.checkout()
	var tracked, others []string
	for _, e := range entries {
		switch {
		case !e.ignored && unreadable.Find(filepath.Join(checkout, e.path)) != nil:
		case e.tracked:
			tracked = append(tracked, e.path)
			_ = top.RemoveAll(e.path) // it fails for what lay beneath a folder that is gone
		case e.dependency, exists(checkout, e.path, ".git"):
		case !e.ignored || !workspace.InReport(e.path) && fits(checkout, e.path, maxIgnoredFiles, maxIgnoredBytes):
			others = append(others, e.path)
		}
	}
	for _, name := range tracked {
		for folder := path.Dir(name); folder != "." && !isFolder(checkout, folder); folder = path.Dir(folder) {
			_ = top.Remove(folder) // only if it is empty
		}
	}
	files := tracked[:0]
	for _, name := range tracked {
		if !isFolder(checkout, name) { // a folder in a file's place has entries of its own
			files = append(files, name)
		}
	}
	if err := new(copier).copy(ctx, checkout, w.Top, files...); err != nil {
		return err
	}
	skip := func(name string) bool { return workspace.Sensitive(name) || workspace.InCache(name) }
	return (&copier{oldTop: checkout, newTop: w.Top, skip: skip}).copy(ctx, checkout, w.Top, others...)
}

func isFolder(parts ...string) bool {
	info, err := os.Lstat(filepath.Join(parts...))
	return err == nil && info.IsDir()
}

// copyDependencies gives the worktree the checkout's installed packages and build folders. Each appears whole or not at all.
func (w *Worktree) copyDependencies(ctx context.Context, entries []entry) error {
	top, err := os.OpenRoot(w.Top)
	if err != nil {
		return err
	}
	defer top.Close()
	checkout, staging := w.checkout(), filepath.Join(w.side(), "staging")
	defer workspace.RemoveTree(staging) //nolint:errcheck // Remove tries again
	for _, e := range entries {
		if !e.dependency || exists(w.Top, e.path) || !w.worthCopying(e.path) {
			continue
		}
		err := (&copier{oldTop: checkout, newTop: w.Top, installed: true}).copy(ctx, checkout, staging, e.path)
		if err == nil {
			err = top.MkdirAll(path.Dir(e.path), 0o777)
		}
		if err == nil {
			err = ignoreGone(os.Rename(filepath.Join(staging, e.path), filepath.Join(w.Top, e.path)))
		}
		if err != nil {
			return msg.New("worktree.copy_failed", "cannot copy {name} to the worktree: {cause}", e.path, err)
		}
	}
	return nil
}

// isBuildFolder tells a folder that a build fills by itself from one of installed packages.
func isBuildFolder(top, folder string) bool {
	return path.Base(folder) == "target" || exists(top, folder, "CACHEDIR.TAG") && !exists(top, folder, "pyvenv.cfg")
}

func (w *Worktree) worthCopying(folder string) bool {
	checkout := w.checkout()
	if !isBuildFolder(checkout, folder) {
		return true
	}
	if tag, err := os.Open(filepath.Join(checkout, folder, "CACHEDIR.TAG")); err == nil {
		defer tag.Close()
		if clone.Possible(tag, w.Top) {
			return true
		}
	}
	return fits(checkout, folder, math.MaxInt, maxCopiedBuild)
}

// stampFolder changes whenever a file in the folder does.
func stampFolder(top, folder string) string {
	sum := fnv.New128a()
	eachFile(top, folder, func(name string, info fs.FileInfo) bool {
		fmt.Fprintln(sum, name, stamp(info))
		return true
	})
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// Start is Create and Prepare for a worktree without a set-up command. It returns before the
// dependencies are there: wait returns once they are, or ctx has ended. It must be called before Result and Remove.
func (m Manager) Start(ctx context.Context, w Worktree) (_ *Worktree, wait func() error, _ error) {
	m = m.caching()
	entries, err := m.create(ctx, &w)
	if err != nil {
		return nil, nil, err
	}
	prepared, err := m.Prepare(ctx, w)
	if err != nil {
		return nil, nil, err
	}
	done := make(chan struct{})
	var copyErr error
	go func() {
		defer close(done)
		copyErr = errors.Join(w.copyDependencies(ctx, entries), w.stampDependencies(entries))
	}()
	return prepared, func() error {
		<-done
		return copyErr
	}, nil
}
