// Package scan takes and compares snapshots of a workspace.
//
// A Snapshot is a tree of what lstat says, with a note of where each file's
// bytes can be had. Scan reads no content but ignore rules: it marks new and
// changed files Pending, and the caller copies or hashes those before it shares the
// Snapshot. From then on it is immutable, and the next one shares every
// unchanged folder with it, so an idle scan allocates and compares almost nothing.
//
// A file whose times are too close to the scan's to prove a later write is
// Racy, and Pending again in the next scan. Ignore rules apply to folders only.
// A folder that is both Ignored and Generated is looked into just far enough to
// find its tracked files and to notice changes near its top.
package scan

import (
	"hash/fnv"
	"slices"
	"strings"
	"sync/atomic"

	"ambit/internal/workspace/dirfd"
)

// Stat is what shows that a file has changed.
type Stat = dirfd.Stat

// Source says where a Node's content is, or why it is nowhere.
type Source uint8

// The values of Source. They are stored.
const (
	// None is for a listed folder, and for a Pending file of which nothing is known.
	None Source = iota
	// Saved content is in the blob store under Sum.
	Saved
	// GitSHA1 and GitSHA256 content is the Git object that Sum starts with.
	GitSHA1
	GitSHA256
	// TooMuch is a file beyond what is copied ahead, and OverQuota one for which the quota had no room.
	TooMuch
	OverQuota
	Unreadable
	// Unwatched is a folder of ignored packages that was not listed, or an untracked file in one.
	Unwatched
	Special
	// TooManyEntries is a folder past MaxEntries or MaxIgnoredEntries.
	TooManyEntries
	// Repository is a .git entry.
	Repository
	// MovedIn is only for a Gap: what came from a place that no scan sees.
	MovedIn
	// Cloned content is in a clone of the file, which is named after its Stat.
	Cloned
	// CopyFailed is a file that changed while it was being copied, or for which the disk had no room.
	CopyFailed
	// NewRepository is only for a Gap: a .git entry that a command has made.
	NewRepository
)

// InGit says that the content is a Git object.
func (s Source) InGit() bool { return s == GitSHA1 || s == GitSHA256 }

// HasSum says that the content can be had by its Sum.
func (s Source) HasSum() bool { return s == Saved || s.InGit() }

// Unsaved says that a file could be read, but has no copy.
func (s Source) Unsaved() bool { return s == TooMuch || s == OverQuota || s == CopyFailed }

// Flags are a Node's yes-or-no facts.
type Flags uint8

// The values of Flags.
const (
	// Pending: Source and Sum are only a guess at what the file holds.
	Pending Flags = 1 << iota
	Racy
	// Ignored: it is, or is in, an ignored folder.
	Ignored
	// Generated: it is, or is in, a folder of installed packages or a cache.
	Generated Flags = 1 << 6
)

// Node is a file, link or folder.
type Node struct {
	Name string
	Stat
	Flags  Flags
	Source Source
	Sum    [32]byte
	// Dir is nil for all but a listed folder.
	Dir *Dir
}

// Dir is the content of a folder.
type Dir struct {
	// Rules is the text of its .gitignore that is in force.
	Rules string
	// Children is sorted by name.
	Children []Node
	// plain says that WalkNotable has found nothing beneath it.
	plain atomic.Bool
}

// Is says whether any of the flags is set.
func (n *Node) Is(flags Flags) bool { return n != nil && n.Flags&flags != 0 }

// IgnoredPackages says that it is, or is in, an ignored folder of installed packages or an ignored cache.
func (n *Node) IgnoredPackages() bool { return n.Is(Ignored) && n.Is(Generated) }

// KnownByStat says that it is a regular file that has no Sum, and whose Stat has to stand for its content.
func (n *Node) KnownByStat() bool {
	return n != nil && n.Mode.IsRegular() && (n.Source == Cloned || n.Source.Unsaved())
}

// Identity is what a rename keeps. An inode alone may be reused, and Windows gives none.
type Identity struct {
	inode       uint64
	size, mtime int64
}

// Identity tells a file that was moved.
func (n *Node) Identity() Identity { return Identity{n.Inode, n.Size, n.Mtime} }

// IsDir says whether there is a folder.
func (n *Node) IsDir() bool { return n != nil && n.Mode.IsDir() }

// Child finds a name in a listed folder.
func (n *Node) Child(name string) *Node { return find(n.children(), name) }

func (n *Node) children() []Node {
	if n == nil || n.Dir == nil {
		return nil
	}
	return n.Dir.Children
}

func find(nodes []Node, name string) *Node {
	i, found := slices.BinarySearchFunc(nodes, name, func(n Node, name string) int { return strings.Compare(n.Name, name) })
	if !found {
		return nil
	}
	return &nodes[i]
}

// GitState is what a scan needs to know from outside the workspace's files.
type GitState struct {
	// Index identifies the state of Git's index that Tracked was read from.
	Index   string
	Tracked PathSet
	// Excludes is the path of the user's own ignore file.
	Excludes string
	// Prefix leads from the repository's top to the workspace.
	Prefix string
	// Outer holds the ignore rules from above the workspace, weakest first.
	Outer []Rules
}

// Snapshot is a workspace at one moment.
type Snapshot struct {
	GitState
	Root Node
	// Stale says that a KeepIgnoreRules scan skipped a change to what is ignored.
	Stale bool
	// entries counts all Nodes, and ignoredEntries those that are Ignored and not Generated.
	entries, ignoredEntries int64
}

// Equal says that nothing in s would need to be stored again after t.
func (s *Snapshot) Equal(t *Snapshot) bool {
	return t != nil && s.Root.storedAs(t.Root) && s.Index == t.Index && s.sameRules(t.GitState)
}

// storedAs lets the stored Node stay Racy, which only costs its next reader a second look.
func (n Node) storedAs(stored Node) bool {
	if a, b := n.Dir, stored.Dir; a != b && (a == nil || b == nil || a.Rules != b.Rules || !slices.EqualFunc(a.Children, b.Children, Node.storedAs)) {
		return false
	}
	n.Dir, n.Flags = stored.Dir, n.Flags|stored.Flags&Racy
	return n == stored
}

func (s GitState) sameRules(t GitState) bool {
	return s.Prefix == t.Prefix && slices.Equal(s.Outer, t.Outer)
}

// Find returns the Node at a path, or nil.
func (s *Snapshot) Find(path string) *Node {
	n := &s.Root
	for name := range strings.SplitSeq(path, "/") {
		n = n.Child(name)
	}
	return n
}

// Walk visits every Node, parents first, with the path of its folder. It goes
// into a folder if visit returns true.
func (s *Snapshot) Walk(visit func(folder string, n *Node) bool) { walk("", &s.Root, visit) }

func walk(path string, folder *Node, visit func(string, *Node) bool) {
	children := folder.children()
	for i := range children {
		if n := &children[i]; visit(path, n) && n.Dir != nil {
			walk(Join(path, n.Name), n, visit)
		}
	}
}

// WalkNotable is Walk, but may skip what is plain: listed folders, and files
// that are known to be in Git, with no flag but Racy.
// Most of a large workspace is plain, and is shared between Snapshots.
func (s *Snapshot) WalkNotable(visit func(folder string, n *Node) bool) {
	if s.Root.Dir != nil {
		s.Root.Dir.walkNotable("", visit)
	}
}

func (d *Dir) walkNotable(path string, visit func(string, *Node) bool) {
	plain := true
	for i := range d.Children {
		n := &d.Children[i]
		if !n.plain() && visit(path, n) && n.Dir != nil {
			n.Dir.walkNotable(Join(path, n.Name), visit)
		}
		plain = plain && n.plain()
	}
	d.plain.Store(plain)
}

func (n *Node) plain() bool {
	return n.Flags&^Racy == 0 && (n.Source.InGit() || n.Dir != nil && n.Dir.plain.Load())
}

// Join makes a path from a folder's, which is empty for the root, and a name.
func Join(folder, name string) string {
	if folder == "" {
		return name
	}
	return folder + "/" + name
}

// PathSet holds paths, and the folders above them, as sorted hashes.
type PathSet []uint64

// NewPathSet takes paths in sorted order.
func NewPathSet(paths func(func(string) bool)) PathSet {
	var set PathSet
	previous := ""
	for path := range paths {
		set = append(set, hashPath(path))
		for end := strings.LastIndexByte(path, '/'); end > 0 && !strings.HasPrefix(previous, path[:end+1]); {
			set = append(set, hashPath(path[:end]))
			end = strings.LastIndexByte(path[:end], '/')
		}
		previous = path
	}
	slices.Sort(set)
	return set
}

// Has says whether path, or something beneath it, is in the set.
func (s PathSet) Has(path string) bool {
	_, found := slices.BinarySearch(s, hashPath(path))
	return found
}

func hashPath(path string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(path))
	return h.Sum64()
}
