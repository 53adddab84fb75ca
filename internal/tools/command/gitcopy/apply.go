package gitcopy

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ambit/internal/msg"
)

// lockWait is how long the user's own Git may hold a file that is to be changed.
const lockWait = 2 * time.Second

// Apply makes changes of a Review in the real Git folder, each as Git would, through a lock file. It makes none if one of
// the files has changed since. approved says that they are the held ones, which may be programs.
func (c *Copy) Apply(changes []Change, approved bool) error {
	for _, change := range changes {
		if err := c.checkCurrent(change); err != nil {
			return err
		}
	}
	// A ref is packed before its own file goes, a deletion frees a name for a folder, and HEAD makes a folder a repository.
	rank := func(change Change) int {
		return slices.Index([]bool{path.Base(change.Path) == "packed-refs", !change.After.Exists, path.Base(change.Path) != "HEAD", true}, true)
	}
	changes = slices.Clone(changes)
	slices.SortStableFunc(changes, func(a, b Change) int { return rank(a) - rank(b) })
	for _, change := range changes {
		change.After.Executable = change.After.Executable && approved
		if err := c.apply(change); err != nil {
			return err
		}
	}
	return nil
}

func (c *Copy) checkCurrent(change Change) error {
	name := filepath.Join(c.Real, change.Path)
	for start := time.Now(); exists(name + ".lock"); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > lockWait {
			return msg.New("git.locked", "{path} exists, so another Git is at work here, or one has crashed", name+".lock")
		}
	}
	now, _, err := c.readReal(change.Path)
	if err == nil && !now.equal(change.Before) {
		return msg.New("error.about", "{name}: {cause}", name, msg.New("undo.changed_meanwhile", "changed in the meantime"))
	}
	return err
}

func (c *Copy) apply(change Change) error {
	name := filepath.Join(c.Real, change.Path)
	gitDir, inner := c.locate(change.Path)
	if !change.After.Exists {
		err := os.Remove(name)
		for inner = path.Dir(inner); inner != "." && !slices.Contains([]string{"refs", "refs/heads", "refs/tags", "hooks"}, inner); inner = path.Dir(inner) {
			_ = os.Remove(filepath.Join(c.Real, gitDir, inner)) // it stays unless it is empty
		}
		return ignoreAbsence(err)
	}
	if err := c.makeFolders(change.Path); err != nil {
		return err
	}
	lock := name + ".lock"
	if err := change.write(lock); err != nil {
		return err
	}
	if err := os.Rename(lock, name); err != nil {
		return errors.Join(err, os.Remove(lock))
	}
	return nil
}

// makeFolders makes those above a file, and with a new submodule's HEAD the ones that Git expects beside it.
// It follows no link, not even one of the user's, which could lead into the workspace.
func (c *Copy) makeFolders(rel string) error {
	for folder := path.Dir(rel); folder != "."; folder = path.Dir(folder) {
		if info, _ := os.Lstat(filepath.Join(c.Real, folder)); info != nil && !info.IsDir() {
			return msg.New("conflict.not_folder", "{path} is not a folder", filepath.Join(c.Real, folder))
		}
	}
	folder := filepath.Join(c.Real, path.Dir(rel))
	if path.Base(rel) == "HEAD" && c.isSubmodule(path.Dir(rel)) {
		return errors.Join(os.MkdirAll(folder+"/objects", 0o777), os.MkdirAll(folder+"/refs", 0o777))
	}
	return os.MkdirAll(folder, 0o777)
}

func (c *Copy) isSubmodule(folder string) bool {
	_, name := c.locate(folder)
	return strings.HasPrefix(name, "modules/")
}

// write keeps the date of the command's file, by which Git tells whether it can trust an index.
func (change Change) write(name string) error {
	if change.After.Link {
		return os.Symlink(string(change.After.Bytes), name)
	}
	mode := fs.FileMode(0o666)
	if change.real != nil && change.real.Mode().IsRegular() {
		mode = change.real.Mode().Perm() &^ 0o111
	}
	if change.After.Executable {
		mode |= 0o111
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(change.After.Bytes)
	if err = errors.Join(err, file.Close(), os.Chtimes(name, time.Time{}, change.copied.ModTime())); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}
