// Package workspace decides which file a name means, and whether it is in bounds.
//
// A Workspace is one folder and any number of added ones, writable or read-only,
// each held as an os.Root. Resolve turns a name from a model or a user into a
// Path inside one of them, with every symbolic link followed, or refuses it.
// Files are then opened through the root, so a link that is swapped afterwards
// still cannot lead outside.
//
// Sensitive, IsControlFile and InGit classify a path by name alone. They ignore case
// and the other differences that some file system ignores.
package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"ambit/internal/msg"
)

// Workspace is the set of folders that tools may use. It is safe for concurrent use.
type Workspace struct {
	// roots has the workspace's own folder first, and the read-only ones last. Each is named by its real absolute path.
	roots []*os.Root
	// writable counts the added folders that can be changed.
	writable int
	rules    atomic.Pointer[PathRules]
}

// Open opens dir, and the added folders as read-only roots.
func Open(dir string, added ...string) (*Workspace, error) {
	w := &Workspace{}
	for _, name := range append([]string{dir}, added...) {
		root, err := openRoot(name)
		if err != nil {
			return nil, errors.Join(cannotOpen(name, err), w.Close())
		}
		w.roots = append(w.roots, root)
	}
	return w, nil
}

// AddWritable adds a folder that can be changed. It must come before any other use.
func (w *Workspace) AddWritable(dir string) error {
	root, err := openRoot(dir)
	if err != nil {
		return cannotOpen(dir, err)
	}
	if found, inside := w.locate(root.Name()); inside && !found.ReadOnly {
		return root.Close()
	}
	w.writable++
	w.roots = slices.Insert(w.roots, w.writable, root)
	return nil
}

func cannotOpen(name string, err error) error {
	return msg.New("workspace.cannot_open", "cannot open the folder {name} ({cause}). Name a folder that exists and can be read", name, Cause(err))
}

func openRoot(name string) (*os.Root, error) {
	abs, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	if abs, err = filepath.EvalSymlinks(abs); err != nil {
		return nil, err
	}
	if info, err := os.Stat(abs); err == nil && !info.IsDir() {
		return nil, msg.New("workspace.not_folder", "it is not a folder")
	}
	return os.OpenRoot(abs)
}

// Dir returns the real absolute path of the workspace's own folder.
func (w *Workspace) Dir() string { return w.roots[0].Name() }

// Root returns the workspace's own folder.
func (w *Workspace) Root() *os.Root { return w.roots[0] }

// Writable returns the real absolute paths of the added folders that can be changed.
func (w *Workspace) Writable() []string { return pathsOf(w.roots[1 : 1+w.writable]) }

// Added returns the real absolute paths of the read-only folders.
func (w *Workspace) Added() []string { return pathsOf(w.roots[1+w.writable:]) }

func pathsOf(roots []*os.Root) (dirs []string) {
	for _, root := range roots {
		dirs = append(dirs, root.Name())
	}
	return dirs
}

// WritableRoots returns the folders that can be changed, sorted by path. One that lies
// in another is left out, even if it is the workspace's own.
func (w *Workspace) WritableRoots() (outermost []*os.Root) {
	byPath := func(a, b *os.Root) int { return strings.Compare(a.Name(), b.Name()) }
	for _, root := range slices.SortedFunc(slices.Values(w.roots[:1+w.writable]), byPath) {
		holds := func(other *os.Root) bool {
			_, inside := Within(other.Name(), root.Name())
			return inside
		}
		if !slices.ContainsFunc(outermost, holds) {
			outermost = append(outermost, root)
		}
	}
	return outermost
}

// Within returns the name, with slashes, that an absolute path has in a folder, if it is that folder or lies in it.
func Within(dir, abs string) (rel string, inside bool) {
	rel, err := filepath.Rel(dir, abs)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// Absolute returns the path that a name, such as Path.Name gives, means in the workspace dir.
func Absolute(dir, name string) string {
	if name = filepath.FromSlash(name); filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

// Close releases the folders.
func (w *Workspace) Close() error {
	var errs []error
	for _, root := range w.roots {
		errs = append(errs, root.Close())
	}
	return errors.Join(errs...)
}

// Cause strips the system call and path from a file error, for a message that names the file itself.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
