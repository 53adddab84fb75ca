package names

import (
	"slices"
	"strings"
	"sync/atomic"

	"ambit/internal/workspace"
)

// folder stands for a path, whichever folder is there.
type folder struct {
	// The watcher reads these at any time. All but listed are constant.
	name   string
	parent *folder
	within surroundings
	// rules is shared by all the folders of an Index.
	rules *atomic.Pointer[ruleSet]
	// listed says that it has been listed whole at some time.
	listed atomic.Bool

	// children is sorted by name.
	children []*folder
	// entries holds names, not paths.
	entries []Entry
	// kind is Bare, Locked, Unlisted or nothing.
	kind Kind
	// stamp is that of the last listing, or zero if a later change might leave it the same.
	stamp stamp
	// watch is its watch descriptor, or 0. Only the watcher sets it.
	watch int32
	// stale says that no watch vouches for the last listing.
	stale bool
	// due says that the next walk must visit it, for its own sake or for that of one beneath it.
	due bool
	limits
}

type stamp struct {
	inode   uint64
	changed int64
}

// surroundings is what a folder's path means for every name in it.
type surroundings struct{ sensitive, control, packages, git bool }

func newFolder(parent *folder, name string) *folder {
	f := &folder{name: name, parent: parent, stale: true, due: true}
	if parent == nil {
		f.rules = &atomic.Pointer[ruleSet]{}
		f.rules.Store(&ruleSet{})
		return f
	}
	f.rules = parent.rules
	f.appeared = parent.appeared || parent.listed.Load()
	f.within = parent.within
	f.within.packages = f.within.packages || IsPackageFolder(name)
	if !f.within.packages {
		path := parent.shortPath(name)
		f.within.sensitive = f.within.sensitive || workspace.Sensitive(path+"/")
		f.within.control = f.within.control || workspace.IsControlFile(path)
		f.within.git = f.within.git || workspace.InGit(name)
	}
	return f
}

// IsPackageFolder reports whether a folder of this name holds installed packages.
func IsPackageFolder(name string) bool { return name == "node_modules" || name == "site-packages" }

// shortPath is as much of the path of a name in f as decides its Kind, given f.within.
func (f *folder) shortPath(name string) string {
	if f.within.git {
		return f.parent.shortPath(f.name) + "/" + name
	}
	return f.name + "/" + name
}

// classify gives the Kind of a name in f.
func (f *folder) classify(name []byte) (kind Kind) {
	if len(name) == len(".git") && strings.EqualFold(string(name), ".git") {
		return Git
	}
	kind = f.restricted(name)
	if f.within.packages {
		return kind
	}
	path := f.shortPath(string(name))
	if f.within.sensitive || workspace.Sensitive(path) {
		kind |= Sensitive
	}
	if !f.within.control && workspace.IsControlFile(path) {
		kind |= ControlFile
	}
	return kind
}

// gitParts is a set of the names by which Git knows a repository.
type gitParts uint8

const (
	head gitParts = 1 << iota
	commondir
	objects
	refs
)

// gitPart ignores case, as some file systems do.
func gitPart(name []byte) gitParts {
	for i, part := range [...]string{"HEAD", "commondir", "objects", "refs"} {
		if len(name) == len(part) && strings.EqualFold(string(name), part) {
			return 1 << i
		}
	}
	return 0
}

func (p gitParts) makeRepository() bool {
	has := func(parts gitParts) bool { return p&parts == parts }
	return has(head|commondir) || has(head|objects|refs)
}

// matters says whether a file's coming or going can change what is kept of f.
func (f *folder) matters(name []byte) bool {
	return !f.listed.Load() || gitPart(name) != 0 || f.classify(name) != 0
}

func (f *folder) child(name string) *folder {
	i, found := slices.BinarySearchFunc(f.children, name, func(c *folder, name string) int { return strings.Compare(c.name, name) })
	if !found {
		return nil
	}
	return f.children[i]
}

func (f *folder) childOrNew(name string) *folder {
	if known := f.child(name); known != nil {
		return known
	}
	return newFolder(f, name)
}

func compareNames(a, b *folder) int { return strings.Compare(a.name, b.name) }

// each calls do for f and for every folder beneath it.
func (f *folder) each(do func(*folder)) {
	do(f)
	for _, child := range f.children {
		child.each(do)
	}
}

// mark has the next walk check f.
func (f *folder) mark() {
	f.stale = true
	for above := f; above != nil; above = above.parent {
		above.due = true
	}
}

// markTree has the next walk check f and all beneath it.
func (f *folder) markTree() {
	f.mark()
	f.each(func(inner *folder) { inner.stale, inner.due = true, true })
}
