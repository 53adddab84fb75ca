// Package workspace decides which file a name means, and whether it is in bounds.
//
// A Workspace is one writable folder and any number of added, read-only ones,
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
	"sync/atomic"

	"ambit/internal/msg"
)

// Workspace is the set of folders that tools may use. It is safe for concurrent use.
type Workspace struct {
	// roots has the writable folder first. Each is named by its real absolute path.
	roots []*os.Root
	rules atomic.Pointer[PathRules]
}

// Open opens dir, and the added folders as read-only roots.
func Open(dir string, added ...string) (*Workspace, error) {
	w := &Workspace{}
	for _, name := range append([]string{dir}, added...) {
		root, err := openRoot(name)
		if err != nil {
			return nil, errors.Join(msg.New("workspace.cannot_open", "cannot open the folder {name} ({cause}). Name a folder that exists and can be read", name, Cause(err)), w.Close())
		}
		w.roots = append(w.roots, root)
	}
	return w, nil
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

// Dir returns the real absolute path of the writable folder.
func (w *Workspace) Dir() string { return w.roots[0].Name() }

// Root returns the writable folder.
func (w *Workspace) Root() *os.Root { return w.roots[0] }

// Added returns the real absolute paths of the read-only folders.
func (w *Workspace) Added() []string {
	var dirs []string
	for _, root := range w.roots[1:] {
		dirs = append(dirs, root.Name())
	}
	return dirs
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
