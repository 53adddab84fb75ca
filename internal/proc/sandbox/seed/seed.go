// Package seed starts a workspace's package cache from the user's.
//
// What never changes, such as one version of a package, becomes a link to the user's
// copy, which commands can only read. What a tool rewrites is copied. The tool then
// finds all that the project needs, and can add to it.
package seed

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Entry is a file or folder of a cache, by its path from the top, with slashes.
type Entry struct {
	Path string
	// Copy says that it is a file which the tool may rewrite, or that commands cannot read where it is.
	Copy bool
}

// Manifest is a file that says what a project depends on. Commands can write it, so it is not trusted.
type Manifest struct {
	Name    string
	Content []byte
}

// Lister returns what a project with these manifests may need from the user's cache. The entries need not exist.
type Lister func(user fs.FS, manifests []Manifest) []Entry

// Cache is one tool's two caches.
type Cache struct {
	// User is the user's folder, and Lent is where commands see that.
	User, Lent string
	// Own is the workspace's folder. Commands can write there.
	Own *os.Root
}

// Fill adds the entries that the user has, and drops links to those that are gone. It reports
// whether the workspace has one that the user lacks. What cannot be added, the tool downloads.
func (c Cache) Fill(entries []Entry) (ownOnly bool) {
	for _, entry := range entries {
		name, err := filepath.Localize(entry.Path)
		if err != nil {
			continue
		}
		theirs, missing := os.Stat(filepath.Join(c.User, name))
		ours, absent := c.Own.Lstat(name)
		linked := absent == nil && ours.Mode()&fs.ModeSymlink != 0
		switch {
		case missing != nil && linked:
			_ = c.Own.Remove(name)
		case missing != nil:
			ownOnly = ownOnly || absent == nil
		case !entry.Copy && absent != nil:
			_ = c.withParents(name, func() error { return c.Own.Symlink(filepath.Join(c.Lent, name), name) })
		case entry.Copy && theirs.Mode().IsRegular() && (absent != nil || linked || theirs.ModTime().After(ours.ModTime())):
			_ = c.withParents(name, func() error { return c.copy(name, theirs) })
		}
	}
	return ownOnly
}

// withParents makes the folders above name only if create misses them, since most are there.
func (c Cache) withParents(name string, create func() error) error {
	if err := create(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(c.Own.MkdirAll(filepath.Dir(name), 0o755), create())
}

// copy makes the file appear whole, as a command may be running.
func (c Cache) copy(name string, info fs.FileInfo) error {
	draft := name + "." + rand.Text()
	target, err := c.Own.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	source, err := os.Open(filepath.Join(c.User, name))
	if err == nil {
		defer source.Close()
		_, err = io.Copy(target, source)
	}
	if err = errors.Join(err, target.Close(), c.Own.Chtimes(draft, info.ModTime(), info.ModTime())); err == nil {
		err = c.Own.Rename(draft, name)
	}
	if err != nil {
		_ = c.Own.Remove(draft)
	}
	return err
}
