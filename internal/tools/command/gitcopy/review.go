package gitcopy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/msg"
)

// maxFile bounds what is read of the Copy. The index of a million files has about a tenth of it.
const maxFile = 1 << 30

// Content is what a path holds. The zero value is nothing.
type Content struct {
	Exists bool
	// The Bytes of a Link are its target.
	Link, Executable bool
	Bytes            []byte
}

func (c Content) equal(other Content) bool {
	return c.Exists == other.Exists && c.Link == other.Link && c.Executable == other.Executable && bytes.Equal(c.Bytes, other.Bytes)
}

// Change is a file of the Copy that differs from the real one.
type Change struct {
	// Path is relative to the folder.
	Path          string
	Before, After Content
	// real is the file that Before was read from, and copied the one that After was.
	real, copied fs.FileInfo
}

// Review is what a command has changed in a Copy. The next Refresh takes back whatever is not applied.
type Review struct {
	// Harmless and Held are for Apply, the latter only with the user's approval.
	Harmless, Held []Change
	// Warnings tell of what was dropped.
	Warnings []*msg.Message
	// Work is for Keep, if Dropped says that some of it may be left out of Harmless, or if Apply fails.
	Work    []Work
	Dropped bool
}

// Review adds the command's new objects to the real folder, and sorts its other changes. all lists the command's Copies.
func (c *Copy) Review(ctx context.Context, all []*Copy) (Review, error) {
	root, err := openOwn(c.Dir)
	if err != nil {
		return Review{}, err
	}
	defer root.Close()
	r := reviewer{Copy: c, root: root, seen: map[string]bool{}}
	if err := r.findChanges(all); err != nil {
		clear(c.synced)
		return Review{}, errors.Join(err, c.empty(root))
	}
	for rel, was := range c.synced {
		if !r.seen[rel] && was.copied != nil && !was.copied.IsDir() {
			r.changed = append(r.changed, Change{Path: rel})
		}
	}
	slices.SortFunc(r.changed, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	err = r.sort(ctx)
	return r.Review, errors.Join(err, r.takeBack())
}

// empty removes all that it can, so that the next command starts afresh.
func (c *Copy) empty(root *os.Root) error {
	entries, err := fs.ReadDir(root.FS(), ".")
	for _, entry := range entries {
		err = errors.Join(err, root.RemoveAll(entry.Name()))
	}
	return err
}

type reviewer struct {
	*Copy
	Review
	root    *os.Root
	seen    map[string]bool
	changed []Change
	// objects lists the new files in object stores.
	objects []string
	// private holds the changed paths that may stay as they are in the Copy.
	private map[string]bool
}

func (r *reviewer) findChanges(all []*Copy) error {
	if err := r.walk("."); err != nil {
		return err
	}
	if cloned, err := r.completeSubmodules(all); !cloned || err != nil {
		return err
	}
	r.changed = nil
	return r.walk(".")
}

func (r *reviewer) walk(rel string) error {
	entries, err := os.ReadDir(filepath.Join(r.Dir, rel))
	if errors.Is(err, fs.ErrPermission) && r.root.Chmod(rel, 0o755) == nil {
		entries, err = os.ReadDir(filepath.Join(r.Dir, rel))
	}
	for _, entry := range entries {
		inner := path.Join(rel, entry.Name())
		if entry.IsDir() {
			err = errors.Join(err, r.walk(inner))
			continue
		}
		info, failed := entry.Info()
		if r.seen[inner] = true; failed == nil && !unchanged(r.synced[inner].copied, info) {
			r.changed = append(r.changed, Change{Path: inner, copied: info})
		}
		err = errors.Join(err, failed)
	}
	return err
}

// takeBack removes the changed files from the Copy, so that the next Refresh copies the real ones, applied or not.
func (r *reviewer) takeBack() (err error) {
	for _, change := range r.changed {
		was, mirrored := r.synced[change.Path]
		if r.private[change.Path] && change.copied != nil {
			if mirrored {
				r.synced[change.Path] = syncedPath{was.real, change.copied}
			}
			continue
		}
		delete(r.synced, change.Path)
		if change.copied != nil {
			err = errors.Join(err, r.root.Remove(change.Path))
		}
		// An empty rebase-merge would still say that a rebase is in progress.
		for folder := path.Dir(change.Path); folder != "." && r.root.Remove(folder) == nil; {
			folder = path.Dir(folder)
		}
	}
	return err
}

func (r *reviewer) sort(ctx context.Context) error {
	r.private = map[string]bool{}
	var candidates []Change
	for _, change := range r.changed {
		switch r.kindOf(change.Path) {
		case object:
			r.objects = append(r.objects, change.Path)
		case private:
			r.private[change.Path] = true
		case applicable:
			candidates = append(candidates, change)
		}
	}
	if err := r.importObjects(ctx); err != nil {
		return err
	}
	if r.Repository != nil {
		r.findWork()
	}
	for _, change := range candidates {
		goOn, err := r.consider(ctx, change)
		if !goOn || err != nil {
			r.Harmless, r.Held, r.Dropped = nil, nil, true
			return err
		}
	}
	return r.refuseStandIns(ctx)
}

// consider returns false if none of the command's changes can be applied.
func (r *reviewer) consider(ctx context.Context, change Change) (goOn bool, err error) {
	if change.After, err = readContent(r.root, change.Path); err != nil {
		return false, err
	}
	if change.Before, change.real, err = r.readReal(change.Path); err != nil || change.Before.equal(change.After) {
		return true, err
	}
	outdated := !unchanged(r.synced[change.Path].real, change.real)
	if r.Repository == nil {
		if outdated {
			return r.conflict(change)
		}
		r.Held = append(r.Held, change)
		return true, nil
	}
	gitDir, name := r.locate(change.Path)
	if reason := r.whyNotOurs(gitDir, name, change); reason != nil {
		r.warn(reason)
		return gitDir != "." || r.hasHead(gitDir), nil
	}
	switch {
	case name == "index" && !change.After.Link:
		return r.considerIndex(ctx, gitDir, change, outdated)
	case outdated && isExpendable(name):
		return true, nil
	case outdated:
		return r.conflict(change)
	}
	switch r.judge(gitDir, name, change) {
	case harmless:
		r.Harmless = append(r.Harmless, change)
	case held:
		r.Held = append(r.Held, change)
	}
	return true, nil
}

func (r *reviewer) conflict(change Change) (goOn bool, _ error) {
	if r.Repository == nil {
		r.warn(msg.New("git.folder_changed_meanwhile", "None of the command's changes in the protected {folder} were applied, because someone else changed {path} there while it ran", filepath.Base(r.Real), change.Path))
		return false, nil
	}
	r.warn(msg.New("git.changed_meanwhile", "The command's changes to Git were not applied, because someone else changed {path} while it ran. Its changes to other files stand. Check `git status` before going on",
		path.Join(r.Repository.Name, change.Path)))
	return false, nil
}

// silently stands for a reason that needs no telling.
var silently = &msg.Message{}

func (r *reviewer) warn(warning *msg.Message) {
	if warning != silently && !slices.Contains(msg.Texts(r.Warnings), warning.Text) {
		r.Warnings = append(r.Warnings, warning)
	}
}

func (c *Copy) readReal(rel string) (Content, fs.FileInfo, error) {
	root, err := os.OpenRoot(c.Real)
	if err != nil {
		return Content{}, nil, err
	}
	defer root.Close()
	info, _ := root.Lstat(rel) // reading it reports a failure
	content, err := readContent(root, rel)
	if !content.Exists {
		info = nil
	}
	return content, info, err
}

// readContent takes a folder, and whatever lies beneath a link, for nothing.
func readContent(root *os.Root, rel string) (Content, error) {
	for folder := path.Dir(rel); folder != "."; folder = path.Dir(folder) {
		if info, _ := root.Lstat(folder); info == nil || !info.IsDir() {
			return Content{}, nil
		}
	}
	info, err := root.Lstat(rel)
	switch {
	case err != nil || info.IsDir():
		return Content{}, ignoreAbsence(err)
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := root.Readlink(rel)
		return Content{Exists: true, Link: true, Bytes: []byte(target)}, err
	}
	content, err := readFile(root, rel, maxFile)
	if err != nil {
		return Content{}, fmt.Errorf("%s: %w", rel, err)
	}
	return Content{Exists: true, Executable: info.Mode()&0o111 != 0, Bytes: content}, nil
}
