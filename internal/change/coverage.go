package change

import (
	"cmp"
	"context"
	"io/fs"
	"slices"
	"strings"

	"ambit/internal/change/blob"
	"ambit/internal/change/scan"
	"ambit/internal/change/swap"
	"ambit/internal/msg"
)

// namedGaps is how many paths are named for each reason.
const namedGaps = 10

// Tree is what a scan saw that matters to a sandbox. Paths are relative to the
// workspace. Of a large ignored folder, only the top is seen. Nothing that is
// InPackageFolder counts as sensitive or as a control file.
type Tree struct {
	// Sensitive lists files, and as one entry each, folders in which nothing is tracked.
	Sensitive []TreeEntry
	// ControlFiles lists the paths for which workspace.IsControlFile holds; nothing in a listed folder is listed.
	ControlFiles []TreeEntry
	// Git lists every .git, file or folder.
	Git []TreeEntry
	// Bare lists the folders that Git would take for a bare repository; the workspace itself is ".".
	Bare []string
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
		if name == "node_modules" || name == "site-packages" {
			return true
		}
	}
	return false
}

func treeOf(s *scan.Snapshot) (tree Tree) {
	if looksBare(&s.Root) {
		tree.Bare = append(tree.Bare, ".")
	}
	add := func(list *[]TreeEntry, folder string, n *scan.Node) {
		path := scan.Join(folder, n.Name)
		if last := len(*list) - 1; last < 0 || !beneath(path, (*list)[last].Path) {
			*list = append(*list, TreeEntry{path, n.Mode.Type(), s.Tracked.Has(path)})
		}
	}
	s.WalkNotable(func(folder string, n *scan.Node) bool {
		if n.Source == scan.Repository {
			add(&tree.Git, folder, n)
			return false
		}
		own := n.Is(scan.Sensitive|scan.ControlFile) && !InPackageFolder(folder)
		if own && n.Is(scan.Sensitive) && (n.Dir == nil || !s.Tracked.Has(scan.Join(folder, n.Name))) {
			add(&tree.Sensitive, folder, n)
		}
		if own && n.Is(scan.ControlFile) {
			add(&tree.ControlFiles, folder, n)
		}
		if looksBare(n) {
			tree.Bare = append(tree.Bare, scan.Join(folder, n.Name))
		}
		return true
	})
	return tree
}

func looksBare(n *scan.Node) bool {
	return n.Dir != nil && n.Child("HEAD") != nil &&
		(n.Child("commondir") != nil || n.Child("objects") != nil && n.Child("refs") != nil)
}

func (t Tree) repositories() []string {
	paths := slices.Clone(t.Bare)
	for _, e := range t.Git {
		paths = append(paths, e.Path)
	}
	return paths
}

func without(items, others []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(others, item) })
}

// except is without for messages.
func except(messages []*msg.Message, texts []string) []*msg.Message {
	return slices.DeleteFunc(slices.Clone(messages), func(m *msg.Message) bool { return slices.Contains(texts, m.Text) })
}

// Uncovered names, each with the reason, what undo would not cover if a command
// ran now. Only the first call scans, and none waits or writes; what has come
// up since the last scan, Begin tells before the command starts. intercepted is as in Command.
func (j *Journal) Uncovered(ctx context.Context, intercepted bool) ([]*msg.Message, error) {
	j.mu.Lock()
	scanned := j.cached.stated != nil
	j.mu.Unlock()
	seen, err := j.cachedScan()
	if err != nil {
		return nil, err
	}
	latest := cmp.Or(seen.preview, seen.baseline)
	if !scanned || latest == nil || latest.Stale {
		if latest, err = j.scanWorkspace(ctx, latest, false); err != nil {
			return nil, msg.New("undo.cannot_scan", "cannot scan the workspace: {cause}", err)
		}
		j.mu.Lock()
		if j.cached.baseline == seen.baseline {
			j.cached.preview = latest
		}
		j.mu.Unlock()
	}
	uncovered := j.uncovered(latest, intercepted)
	j.state(uncovered)
	return uncovered, nil
}

// state notes what the user is told, and returns the part that they have not been told before.
func (j *Journal) state(uncovered []*msg.Message) (fresh []*msg.Message) {
	j.mu.Lock()
	defer j.mu.Unlock()
	fresh = except(uncovered, j.cached.stated)
	j.cached.stated = append([]string{}, msg.Texts(uncovered)...)
	return fresh
}

func (j *Journal) uncovered(s *scan.Snapshot, intercepted bool) []*msg.Message {
	var gaps []scan.Gap
	s.WalkNotable(func(folder string, n *scan.Node) bool {
		why := n.Source
		if n.Is(scan.Ignored) {
			why = scan.Unwatched
		}
		if why != scan.None && !why.HasContent() && why != scan.Repository && why != scan.Special {
			gaps = append(gaps, scan.Gap{Path: scan.Join(folder, n.Name), Folder: n.IsDir(), Why: why})
		}
		return why != scan.Unwatched
	})
	if files := pendingFiles(s, unknown); len(files) > 0 {
		_, beyond, _ := fit(files, j.baselineQuota()-savedCost(s))
		for _, f := range beyond {
			gaps = append(gaps, scan.Gap{Path: f.path(), Why: scan.OverQuota})
		}
	}
	if intercepted {
		packages := packageFolders{j.root, s.Tracked, map[string]bool{}}
		gaps = slices.DeleteFunc(gaps, func(gap scan.Gap) bool { return packages.around(gap.Path) == "" })
	}
	return j.nameGaps(gaps)
}

// nameGaps names the first few for each reason and counts the rest.
func (j *Journal) nameGaps(gaps []scan.Gap) (names []*msg.Message) {
	slices.SortFunc(gaps, func(a, b scan.Gap) int { return cmp.Or(cmp.Compare(a.Why, b.Why), cmp.Compare(a.Path, b.Path)) })
	gaps = slices.Compact(gaps)
	for len(gaps) > 0 {
		n := 1
		for n < len(gaps) && gaps[n].Why == gaps[0].Why {
			n++
		}
		reason := j.reason(gaps[0].Why)
		for _, gap := range gaps[:min(n, namedGaps)] {
			names = append(names, msg.New("path.why", "{path} ({why})", shownPath(gap.Path, gap.Folder), reason))
		}
		if n > namedGaps {
			names = append(names, msg.New("gap.more", "{count} more ({why})", n-namedGaps, reason))
		}
		gaps = gaps[n:]
	}
	return names
}

func shownPath(path string, folder bool) string {
	if folder {
		return path + "/"
	}
	return path
}

func (e entry) shownPath() string {
	return shownPath(e.Path, !e.Before.HasContent() && !e.After.HasContent() && e.After.Kind != swap.Special)
}

func (j *Journal) reason(why scan.Source) *msg.Message {
	switch why {
	case scan.TooLarge:
		return msg.New("gap.too_large", "over {size}", sizeText(blob.MaxSize))
	case scan.OverQuota:
		return msg.New("gap.over_quota", "beyond the undo quota of {size}", sizeText(j.quota))
	case scan.Unreadable:
		return msg.New("gap.unreadable", "unreadable")
	case scan.Unwatched:
		return msg.New("gap.ignored", "ignored folder")
	case scan.Special:
		return msg.New("gap.special", "not a regular file")
	case scan.TooManyEntries:
		return msg.New("gap.too_many", "beyond the first {limit} files", scan.MaxEntries)
	case scan.MovedIn:
		return msg.New("gap.moved_in", "moved here from where undo does not look")
	case scan.Repository:
		return msg.New("gap.git", "Git's own data")
	}
	return msg.New("gap.not_copied", "could not be copied from Git")
}

// beneath says that path lies strictly inside folder.
func beneath(path, folder string) bool {
	return len(path) > len(folder) && path[len(folder)] == '/' && path[:len(folder)] == folder
}
