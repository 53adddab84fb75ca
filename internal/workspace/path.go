package workspace

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"ambit/internal/msg"
)

// Path is a place inside a workspace or one of its added folders.
type Path struct {
	Root *os.Root
	// Rel is relative to Root, with slashes and without symbolic links; "." is the root itself.
	Rel string
	Abs string
	// Via is the name as it was given, if that led through a symbolic link inside a root.
	Via string
	// Added says that Root is not the workspace's own folder.
	Added, ReadOnly bool
	// MountedAt is the name under which Root is shown, if it is that of a Mount.
	MountedAt string
	// Lookalike says that the name on disk only looks like the one that was given.
	Lookalike bool

	// aliases has the name that the file had at each link on the way.
	aliases []string
}

// Name is how the path is shown: relative in the workspace, absolute in an added folder.
func (p Path) Name() string {
	if p.MountedAt != "" {
		return path.Join(p.MountedAt, p.Rel)
	}
	if p.Added {
		return filepath.ToSlash(p.Abs)
	}
	return p.Rel
}

// Join returns the path of rel, which holds no symbolic link, under p.
func (p Path) Join(rel string) Path {
	joined := Path{Root: p.Root, Rel: path.Join(p.Rel, rel), Abs: filepath.Join(p.Abs, rel), Added: p.Added, ReadOnly: p.ReadOnly, MountedAt: p.MountedAt}
	for _, alias := range p.aliases {
		joined.aliases = append(joined.aliases, path.Join(alias, rel))
	}
	return joined
}

// RootPath returns the path of p's root.
func (p Path) RootPath() Path {
	return Path{Root: p.Root, Rel: ".", Abs: p.Root.Name(), Added: p.Added, ReadOnly: p.ReadOnly, MountedAt: p.MountedAt}
}

// Is reports whether a test such as Sensitive holds for the path's own name or
// for a name through which it was reached.
func (p Path) Is(test func(name string) bool) bool {
	return test(p.Name()) || slices.ContainsFunc(p.aliases, test)
}

// NotFileError says that a path is something other than a regular file.
type NotFileError struct {
	Name string
	Mode fs.FileMode
}

func (e *NotFileError) Error() string { return e.Unwrap().Error() }

func (e *NotFileError) Unwrap() error {
	return msg.New("workspace.not_file", "{name} is {kind}, not a regular file", e.Name, Kind(e.Mode))
}

// Kind names a type of file, with its article.
func Kind(mode fs.FileMode) *msg.Message {
	switch {
	case mode.IsRegular():
		return msg.New("workspace.a_file", "a file")
	case mode.IsDir():
		return msg.New("workspace.a_folder", "a folder")
	case mode&fs.ModeSymlink != 0:
		return msg.New("workspace.a_link", "a symbolic link")
	case mode&fs.ModeNamedPipe != 0:
		return msg.New("workspace.a_pipe", "a named pipe")
	case mode&fs.ModeSocket != 0:
		return msg.New("workspace.a_socket", "a socket")
	}
	return msg.New("workspace.a_device", "a device")
}

// Open opens a regular file for reading. It never waits on a pipe or touches a
// device, and refuses a symbolic link that has taken the file's place.
func (p Path) Open() (*os.File, fs.FileInfo, error) {
	named, err := p.Root.Lstat(p.Rel)
	if err != nil {
		return nil, nil, err
	}
	if !named.Mode().IsRegular() {
		return nil, nil, &NotFileError{p.Name(), named.Mode()}
	}
	file, err := p.Root.OpenFile(p.Rel, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	opened, err := file.Stat()
	if err == nil && !os.SameFile(named, opened) {
		err = msg.New("workspace.replaced", "it was replaced while being opened")
	}
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, opened, nil
}

// ReadDir lists a folder, sorted by name.
func (p Path) ReadDir() ([]fs.DirEntry, error) {
	dir, err := p.Root.OpenFile(p.Rel, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}
