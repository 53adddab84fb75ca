// Package swap is the one way in which Ambit writes to a workspace: edits,
// undo, redo and rollback all end here.
//
// A View tells what is at a path. Its Plan picks the wanted Moves that can
// all be made, and a Writer makes them, each by one atomic call, after checking
// that the path still holds what was seen. No symbolic link is followed, every
// path goes through os.Root, and nothing named .git is touched.
package swap

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"ambit/internal/change/blob"
)

// Kind is what sort of thing is at a path.
type Kind uint8

// The values of Kind. They are stored.
const (
	Absent Kind = iota
	File
	Link
	Folder
	Special
)

// State is what is at a path. A link's content is its target.
type State struct {
	Kind Kind
	Mode fs.FileMode
	Size int64
	// Sum is zero for content that could not be read.
	Sum blob.Sum
	// Stamp, if known, is the blob.Stamp that a hashed file had.
	Stamp blob.Sum
	// Owner, if known, is given to a file that has to be made anew.
	Owner *Owner
}

// Owner is who a file belongs to, and its extended attributes.
type Owner struct {
	UID, GID   int
	Attributes map[string][]byte
}

// Describe is the State, without content, of something with this mode and size.
func Describe(mode fs.FileMode, size int64) State {
	const bits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky
	switch {
	case mode.IsRegular():
		return State{Kind: File, Mode: mode & bits, Size: size}
	case mode.IsDir():
		return State{Kind: Folder, Mode: mode & bits}
	case mode&fs.ModeSymlink != 0:
		return State{Kind: Link, Size: size}
	}
	return State{Kind: Special}
}

// HasContent says that s is a file or a link.
func (s State) HasContent() bool { return s.Kind == File || s.Kind == Link }

// Unknown says that s cannot be compared or restored.
func (s State) Unknown() bool { return s.Kind == Special || s.HasContent() && s.Sum == blob.Sum{} }

// SameContent says that two states differ in mode at most.
func (s State) SameContent(t State) bool {
	return s.Kind == t.Kind && !s.Unknown() && (s.Sum == t.Sum || s.Sum.IsStamp() && s.Sum == t.Stamp || t.Sum.IsStamp() && t.Sum == s.Stamp)
}

// Same says that two states have the same kind, content and mode.
func (s State) Same(t State) bool { return s.SameContent(t) && s.Mode == t.Mode }

// Found is a State as it was seen in the workspace.
type Found struct {
	State
	// Linked says that the file has other hard links.
	Linked bool
	info   fs.FileInfo
}

// StampedAs gives a file that had to be hashed its stamp again, if one of the States knows it only by that.
// A move of such a file is recognised by the stamp.
func (f Found) StampedAs(states ...State) Found {
	if f.Stamp.IsStamp() && slices.ContainsFunc(states, func(s State) bool { return s.Sum == f.Stamp }) {
		f.Sum, f.Stamp = f.Stamp, blob.Sum{}
	}
	return f
}

// View looks at a workspace at one moment: it remembers which folders exist.
type View struct {
	root    *os.Root
	folders map[string]bool
}

// NewView begins a View.
func NewView(root *os.Root) *View { return &View{root, map[string]bool{".": true}} }

// Lookup tells what is at a path. Beneath a link or a file, nothing is. The result can be compared
// with the States in like: a file is hashed if one of them needs that, and takes over a stamp that fits it.
// Otherwise it is stamped if it is over blob.MaxSize, or if one of them is.
func (v *View) Lookup(name string, like ...State) (Found, error) {
	if !v.isFolder(path.Dir(name)) {
		return Found{}, nil
	}
	info, err := v.root.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return Found{}, nil
	}
	if err != nil {
		return Found{}, err
	}
	found := Found{State: Describe(info.Mode(), info.Size()), info: info}
	if !found.HasContent() {
		return found, nil
	}
	content, err := Open(v.root, name, found.Kind)
	// A file that may not be read can still be known by its stamp, and so get its mode back.
	if i := slices.IndexFunc(like, func(s State) bool { return s.Sum.Fits(info) }); i >= 0 && errors.Is(err, fs.ErrPermission) {
		found.Sum = like[i].Sum
		return found, nil
	} else if err != nil {
		return Found{}, err
	}
	defer content.Close()
	if f, ok := content.(*os.File); ok {
		var id uint64
		found.Owner, id, found.Linked = inspect(f, info)
		found.Stamp = fittingStamp(blob.Stamp(id, info.Size(), info.ModTime().UnixNano()), info, like)
		if !needsHash(found.Size, like) {
			found.Sum, found.Stamp = found.Stamp, blob.Sum{}
			return found, nil
		}
	}
	found.Sum, found.Size, err = blob.Hash(content)
	return found, err
}

// FileID is the id in an open file's own stamp.
func FileID(f *os.File, info fs.FileInfo) uint64 {
	_, id, _ := inspect(f, info)
	return id
}

// fittingStamp prefers a file's own stamp. Another fits it if the file was restored from a copy.
func fittingStamp(own blob.Sum, info fs.FileInfo, like []State) blob.Sum {
	if slices.ContainsFunc(like, func(s State) bool { return s.Sum == own }) {
		return own
	}
	if i := slices.IndexFunc(like, func(s State) bool { return s.Sum.Fits(info) }); i >= 0 {
		return like[i].Sum
	}
	return own
}

func needsHash(size int64, like []State) bool {
	stamped := func(s State) bool { return s.Sum.IsStamp() }
	hashed := func(s State) bool { return s.Kind == File && s.Size == size && !stamped(s) && !s.Unknown() }
	return slices.ContainsFunc(like, hashed) || size <= blob.MaxSize && !slices.ContainsFunc(like, stamped)
}

// AnySameFile says that two of the names lead to the same file.
func (v *View) AnySameFile(names []string) bool {
	if len(names) < 2 {
		return false
	}
	var seen []fs.FileInfo
	for _, name := range names {
		if info, err := v.root.Lstat(name); err == nil {
			if slices.ContainsFunc(seen, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
				return true
			}
			seen = append(seen, info)
		}
	}
	return false
}

// isFolder is also true where it cannot tell, so that the caller's next call
// meets the error.
func (v *View) isFolder(name string) bool {
	is, known := v.folders[name]
	if !known {
		if is = v.isFolder(path.Dir(name)); is {
			info, err := v.root.Lstat(name)
			is = err == nil && info.IsDir() || err != nil && !errors.Is(err, fs.ErrNotExist)
		}
		v.folders[name] = is
	}
	return is
}

// Open returns the content of a file or link, without ever waiting on a pipe
// that has taken its place.
func Open(root *os.Root, name string, kind Kind) (io.ReadSeekCloser, error) {
	if kind == Link {
		target, err := root.Readlink(name)
		return linkTarget{strings.NewReader(target)}, err
	}
	f, err := root.OpenFile(name, os.O_RDONLY|nonBlocking, 0)
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(&fs.PathError{Op: "open", Path: name, Err: ErrChanged}, err, f.Close())
	}
	return f, nil
}

type linkTarget struct{ *strings.Reader }

func (linkTarget) Close() error { return nil }
