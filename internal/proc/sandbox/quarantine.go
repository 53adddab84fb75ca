package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Quarantined is something that a command made where it may not, and that was moved away.
type Quarantined struct {
	// From is where the command made it, and Folder holds it now.
	From, Folder string
	// Stored is its own path in Folder.
	Stored string
	// Err, if set, says why it is still at From.
	Err error
}

// Watchlist is what to look at once a confined command has run. It is plain
// data, so that it can be stored and outlive a killed Ambit.
type Watchlist struct {
	// Folder is where quarantined things go.
	Folder  string
	Watches []Watch
	// Writable lists the real paths at and beneath which the command can write, or choose where a name leads.
	Writable []string
}

func (s *Sandbox) watchlist(l *layout) Watchlist {
	caches := filepath.Dir(s.workspaceData())
	writable := []string{caches, "/dev", "/proc"}
	for path, r := range l.rules {
		if r.writes() && !l.above(path).writes() {
			writable = append(writable, path)
		}
	}
	return Watchlist{Folder: filepath.Join(s.workspaceData(), "quarantine"), Watches: l.watches, Writable: writable}
}

// MayWrite says whether a command may have made what is at a real path. The caches
// and temporary folders of other commands count too, and everything does if nothing is known.
func (l Watchlist) MayWrite(path string) bool {
	return len(l.Writable) == 0 || strings.Contains(path, separator+privatePrefix) || withinAny(path, l.Writable)
}

// QuarantineNew quarantines what the command has created at protected paths, and puts
// back the protected links that it changed. Label names the command. Spare, if
// set, picks out the paths that are known to be someone else's work.
func (l Watchlist) QuarantineNew(label string, spare func(path string) bool) []Quarantined {
	var moved []Quarantined
	for _, w := range l.Watches {
		path := filepath.Join(w.Dir, w.Name)
		if target, _ := os.Readlink(path); w.Target != "" && target == w.Target || spare != nil && spare(path) {
			continue
		}
		moved = append(moved, l.Quarantine(label, w.Dir, w.Name)...)
		if w.Target != "" {
			if err := os.Symlink(w.Target, path); err != nil {
				moved = append(moved, Quarantined{From: path, Err: err})
			}
		}
	}
	return moved
}

// Quarantine moves those of the names beneath dir that exist to a new folder
// among Ambit's data, beside a note of the command that made them. Where a name
// leads through a symbolic link, the link is what is moved.
func (l Watchlist) Quarantine(label, dir string, names ...string) []Quarantined {
	root, err := os.OpenRoot(dir)
	if errors.Is(err, fs.ErrPermission) && os.Chmod(dir, 0o700) == nil {
		root, err = os.OpenRoot(dir)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil // removed since the command died
	} else if err != nil {
		return []Quarantined{{From: dir, Err: err}}
	}
	defer root.Close()
	folder := filepath.Join(l.Folder, time.Now().UTC().Format("20060102-150405-")+rand.Text()[:6])
	var moved []Quarantined
	for _, name := range names {
		if name = firstLinkOrName(root, filepath.FromSlash(name)); name == "" {
			continue
		}
		item := Quarantined{From: filepath.Join(dir, name), Stored: filepath.Join(folder, "files", name)}
		item.Folder, item.Err = moveOut(root, name, folder)
		_ = os.WriteFile(filepath.Join(folder, "command.txt"), []byte(label+"\n"), 0o600) // the result names the command too
		moved = append(moved, item)
	}
	return moved
}

// firstLinkOrName returns the name, or the first link on the way to it, or "" if there is nothing.
func firstLinkOrName(root *os.Root, name string) string {
	here := "."
	for part := range strings.SplitSeq(name, separator) {
		parent := here
		here = filepath.Join(here, part)
		info, err := root.Lstat(here)
		if errors.Is(err, fs.ErrPermission) && unlock(root, parent) {
			info, err = root.Lstat(here)
		}
		if err != nil {
			return ""
		}
		if info.Mode()&fs.ModeSymlink != 0 {
			break
		}
	}
	return here
}

// unlock gives the owner back the rights to a folder, which a command may have taken away.
func unlock(root *os.Root, dir string) bool {
	info, err := root.Lstat(dir)
	return err == nil && info.IsDir() && root.Chmod(dir, info.Mode().Perm()|0o700) == nil
}

// moveOut moves name from root to folder, and returns where it went. It first takes a
// harmless name at the top, where it stays if it cannot be moved further.
func moveOut(root *os.Root, name, folder string) (string, error) {
	aside := "quarantined-" + rand.Text()[:8]
	if root.Rename(name, aside) != nil {
		for _, dir := range []string{".", filepath.Dir(name), name} {
			unlock(root, dir)
		}
		if err := root.Rename(name, aside); err != nil {
			return "", err
		}
	}
	from, to := filepath.Join(root.Name(), aside), filepath.Join(folder, "files", name)
	if os.MkdirAll(filepath.Dir(to), 0o700) == nil && (os.Rename(from, to) == nil || copyOut(root, aside, to) == nil && removeTree(from) == nil) {
		return folder, nil
	}
	return from, nil
}

// copyOut is for a quarantine on another file system.
func copyOut(root *os.Root, name, to string) error {
	info, err := root.Lstat(name)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		tree, err := fs.Sub(root.FS(), name)
		if err != nil {
			return err
		}
		return os.CopyFS(to, tree)
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := root.Readlink(name)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file", name)
	}
	source, err := root.Open(name)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}
