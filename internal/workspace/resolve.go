package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"ambit/internal/msg"
)

const (
	maxLinks = 40
	maxPath  = 4096
)

// ErrOutside is the cause when a name leads out of the workspace and its added folders.
var ErrOutside = msg.New("workspace.outside", "outside the workspace")

// Resolve finds what a relative or absolute name means. The file need not exist.
// A part of the name that is missing, but differs from exactly one entry only in
// its Unicode form or kind of space, means that entry.
func (w *Workspace) Resolve(name string) (Path, error) { return w.resolve(name, true) }

// ResolveEntry is Resolve, except that a final symbolic link means the link itself.
func (w *Workspace) ResolveEntry(name string) (Path, error) { return w.resolve(name, false) }

func (w *Workspace) resolve(name string, followLast bool) (Path, error) {
	switch {
	case len(name) > maxPath:
		return Path{}, msg.New("workspace.path_too_long", "the path is longer than the limit of {limit} bytes. Use a shorter one", maxPath)
	case strings.ContainsRune(name, 0):
		return Path{}, msg.New("workspace.path_nul", "the path {name:q} holds a NUL character. Remove it", name)
	case strings.HasPrefix(name, "~/"):
		return Path{}, msg.New("workspace.path_tilde", "{name}: ~ is not expanded. Use a path relative to the workspace, or an absolute one", name)
	}
	walk := resolution{workspace: w, at: w.Dir()}
	walk.push(name)
	for len(walk.todo) > 0 {
		if err := walk.step(followLast); err != nil {
			return Path{}, msg.New("error.about", "{name}: {cause}", name, err)
		}
	}
	path, ok := w.locate(walk.at)
	if !ok {
		return Path{}, msg.New("workspace.path_outside", "{name} is {cause}{link}. Use a path under {folders}; the user can add a folder with --add-dir, or with --write-dir to have it changed",
			name, ErrOutside, walk.throughLink(), strings.Join(pathsOf(w.roots), " or "))
	}
	if path.aliases = walk.aliases; len(walk.aliases) > 0 {
		path.Via = walk.aliases[0]
	}
	path.Lookalike = walk.lookalike
	return path, nil
}

// locate finds the first root that holds a real absolute path.
func (w *Workspace) locate(abs string) (Path, bool) {
	for i, root := range w.roots {
		if rel, inside := Within(root.Name(), abs); inside {
			return Path{Root: root, Rel: rel, Abs: abs, Added: i > 0, ReadOnly: i > w.writable}, true
		}
	}
	return Path{}, false
}

// WritableName returns the Name of an absolute path, as it is spelled, and whether it lies where files can be changed.
func (w *Workspace) WritableName(abs string) (name string, writable bool) {
	if found, inside := w.locate(filepath.Clean(abs)); inside && !found.ReadOnly {
		return found.Name(), true
	}
	return abs, false
}

// resolution follows a name part by part, as the system would.
type resolution struct {
	workspace *Workspace
	at        string // real and absolute
	todo      []string
	links     int
	aliases   []string
	lookalike bool
}

// push puts a name before the parts that are left.
func (r *resolution) push(name string) {
	volume := filepath.VolumeName(name)
	name = filepath.ToSlash(name[len(volume):])
	if volume != "" || strings.HasPrefix(name, "/") {
		if volume == "" {
			volume = filepath.VolumeName(r.at)
		}
		r.at = volume + string(filepath.Separator)
	}
	r.todo = append(strings.FieldsFunc(name, func(c rune) bool { return c == '/' }), r.todo...)
}

func (r *resolution) step(followLast bool) error {
	part, parent := r.todo[0], r.at
	r.todo, r.at = r.todo[1:], filepath.Join(parent, part)
	info, err := os.Lstat(r.at)
	if errors.Is(err, fs.ErrNotExist) {
		if err := r.matchLookalike(parent, part); err != nil {
			return err
		}
		info, err = os.Lstat(r.at)
	}
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		if followLast || len(r.todo) > 0 {
			return r.follow(parent)
		}
	} else if runtime.GOOS == "windows" {
		// This gives the long name for a short one such as ENV~1.
		if long, err := filepath.EvalSymlinks(r.at); err == nil {
			r.at = long
		}
	}
	return nil // whoever opens the file learns why it cannot be reached
}

func (r *resolution) follow(parent string) error {
	if r.links++; r.links > maxLinks {
		return msg.New("workspace.link_loop", "its symbolic links form a loop. Name the real file")
	}
	target, err := os.Readlink(r.at)
	if err != nil {
		return msg.New("workspace.link_unreadable", "a symbolic link cannot be read ({cause}). Name the real file", Cause(err))
	}
	if _, inside := r.workspace.locate(r.at); inside {
		if alias, ok := r.workspace.locate(filepath.Join(append([]string{r.at}, r.todo...)...)); ok {
			r.aliases = append(r.aliases, alias.Name())
		}
	}
	r.at = parent
	r.push(target)
	return nil
}

func (r *resolution) matchLookalike(parent, part string) error {
	dir, inside := r.workspace.locate(parent)
	if !inside {
		return nil
	}
	switch names := lookAlikes(dir, part); len(names) {
	case 0:
		return nil
	case 1:
		r.at, r.lookalike = filepath.Join(parent, names[0]), true
		return nil
	default:
		return msg.New("workspace.ambiguous_name", "several names look like that: {names:+q}. Use one of them exactly", names)
	}
}

func (r *resolution) throughLink() *msg.Message {
	if len(r.aliases) == 0 {
		return nil
	}
	return msg.New("workspace.through_link", " (through a symbolic link)")
}
