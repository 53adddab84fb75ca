package change

import (
	"context"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"ambit/internal/change/names"
	"ambit/internal/change/scan"
	"ambit/internal/msg"
)

// Tree is what a workspace holds that matters to a sandbox. Paths are relative to the
// workspace. Of a large ignored folder, only a part is seen. Nothing that is
// InPackageFolder counts as sensitive or as a control file.
type Tree struct {
	// Sensitive lists files, and as one entry each, folders in which nothing is tracked. It also lists
	// the folders that cannot be listed, since a command could give itself the permission.
	Sensitive []TreeEntry
	// ControlFiles lists the paths for which workspace.IsControlFile holds, but nothing that lies in one of them.
	ControlFiles []TreeEntry
	// Git lists every .git, file or folder.
	Git []TreeEntry
	// Bare lists the folders that Git would take for a bare repository; the workspace itself is ".".
	Bare []string
	// ReadOnly lists the ignored folders with too many repositories to protect singly.
	ReadOnly []string
	// Unreadable and Unwritable list the outermost paths that the workspace's rules cover.
	Unreadable, Unwritable []string
	// unlisted lists the parts of ignored folders that were not seen, and locked the folders that cannot be.
	unlisted, locked []string
}

// TreeEntry is a path in a Tree.
type TreeEntry struct {
	Path string
	// Type is fs.ModeDir, fs.ModeSymlink, fs.ModeIrregular, or 0 for a regular file.
	Type fs.FileMode
	// Tracked says that it is in the index of the workspace's repository.
	Tracked bool
}

// InPackageFolder reports whether a path with slashes is, or lies in, a folder of
// installed packages. Their certificates and fixtures are no secrets, and their
// package manager must be able to replace them.
func InPackageFolder(path string) bool {
	for name := range strings.SplitSeq(path, "/") {
		if names.IsPackageFolder(name) {
			return true
		}
	}
	return false
}

// Tree is the workspace as it is now. It needs no lock and no baseline.
func (j *Journal) Tree(ctx context.Context) (Tree, error) {
	tracked := sync.OnceValue(func() scan.PathSet {
		paths, _ := j.tracked.Paths(ctx, j.git) // if Git fails, every sensitive file is hidden
		return paths
	})
	rules := &ignoreRules{ctx: ctx, journal: j}
	ignored := func(folder string) bool { return !tracked().Has(folder) && rules.ignores(folder) }
	j.names.SetRules(j.pathRules())
	entries, err := j.names.Update(ctx, ignored)
	if err != nil {
		return Tree{}, msg.New("undo.cannot_scan", "cannot scan the workspace: {cause}", err)
	}
	var tree Tree
	for _, e := range entries {
		tree.add(e, func() bool { return tracked().Has(e.Path) })
	}
	tree.guardCrowdedFolders(ignored)
	return tree, ctx.Err()
}

func (t *Tree) add(e names.Entry, tracked func() bool) {
	if e.Kind&names.Sensitive != 0 && (!e.Type.IsDir() || !tracked()) {
		t.addSensitive(TreeEntry{e.Path, e.Type, tracked()})
	}
	if e.Kind&names.ControlFile != 0 {
		t.ControlFiles = append(t.ControlFiles, TreeEntry{e.Path, e.Type, tracked()})
	}
	if e.Kind&names.Unreadable != 0 {
		t.Unreadable = append(t.Unreadable, e.Path)
	}
	if e.Kind&names.Unwritable != 0 {
		t.Unwritable = append(t.Unwritable, e.Path)
	}
	switch e.Kind {
	case names.Git:
		t.Git = append(t.Git, TreeEntry{Path: e.Path, Type: e.Type})
	case names.Bare:
		t.Bare = append(t.Bare, e.Path)
	case names.Locked:
		t.locked = append(t.locked, e.Path)
		t.addSensitive(TreeEntry{Path: e.Path, Type: e.Type})
	case names.Unlisted:
		t.unlisted = append(t.unlisted, e.Path)
	}
}

func (t *Tree) addSensitive(e TreeEntry) {
	if last := len(t.Sensitive) - 1; last < 0 || !within(e.Path, t.Sensitive[last].Path) {
		t.Sensitive = append(t.Sensitive, e)
	}
}

// within says that path is folder, or lies in it.
func within(path, folder string) bool { return path == folder || beneath(path, folder) }

// Repositories lists the Git folders and files, and the bare repositories.
func (t Tree) Repositories() []string {
	return slices.Concat(t.Bare, pathsOf(t.Git))
}

func pathsOf(entries []TreeEntry) (paths []string) {
	for _, e := range entries {
		paths = append(paths, e.Path)
	}
	return paths
}

// tracks says that Git tracks a folder or something beneath it. If Git fails, it may.
func (j *Journal) tracks(ctx context.Context, folder string) bool {
	paths, err := j.tracked.Paths(ctx, j.git)
	return err != nil || paths.Has(folder)
}

// Unsearched lists the parts of the workspace that were not seen.
func (t Tree) Unsearched() []string { return slices.Concat(t.unlisted, t.locked) }
