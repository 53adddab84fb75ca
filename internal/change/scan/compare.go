package scan

import (
	"cmp"
	"os"
	"slices"
	"strings"
)

// Difference is a path that may have changed. Old or New is nil where nothing
// is. A file's Old has a Sum or is KnownByStat; its New may be neither.
type Difference struct {
	Path     string
	Old, New *Node
}

// Gap is a path that changed but that undo cannot restore, or cannot tell the state of.
type Gap struct {
	Path   string
	Folder bool
	Why    Source
	// Destroyed says that content which is neither saved nor installed packages is gone from there.
	Destroyed bool
}

// Compare lists what differs between two settled Snapshots, parents first. Two
// files with different Sources may still prove equal. root is the workspace, and
// since is when the command began, in nanoseconds.
func Compare(before, after *Snapshot, root *os.Root, since int64) ([]Difference, []Gap) {
	c := comparison{departed: map[Identity]Source{}, left: map[string]Identity{}, arrived: map[Identity]bool{}}
	c.children("", &before.Root, &after.Root, "")
	c.keepMovedIn(movedIn(before, root, since))
	c.markDestroyed()
	return c.differences, c.gaps
}

type comparison struct {
	differences []Difference
	gaps        []Gap
	// departed holds what left its path and cannot be put back there.
	departed map[Identity]Source
	// left and arrived tell a loss from a move.
	left    map[string]Identity
	arrived map[Identity]bool
	// losses holds the paths that unknown content has left.
	losses []string
}

// keepMovedIn keeps what was merely moved from counting as created, for undo
// would then remove the only copy.
func (c *comparison) keepMovedIn(movedIn func(Difference) bool) {
	spared := ""
	c.differences = slices.DeleteFunc(c.differences, func(d Difference) bool {
		if d.Old != nil {
			return false
		}
		if spared != "" && strings.HasPrefix(d.Path, spared) {
			return true
		}
		why, moved := c.departed[d.New.Identity()]
		if !moved && !movedIn(d) {
			return false
		}
		spared = d.Path + "/"
		c.gap(Gap{Path: d.Path, Folder: d.New.IsDir(), Why: cmp.Or(why, MovedIn)})
		return true
	})
}

// children compares two folders. within is the outermost folder of ignored packages above.
func (c *comparison) children(path string, old, now *Node, within string) {
	if old != nil && now != nil && old.Dir == now.Dir {
		return
	}
	a, b := old.children(), now.children()
	for len(a) > 0 || len(b) > 0 {
		switch {
		case len(b) == 0 || len(a) > 0 && a[0].Name < b[0].Name:
			c.node(Join(path, a[0].Name), &a[0], nil, within)
			a = a[1:]
		case len(a) == 0 || b[0].Name < a[0].Name:
			c.node(Join(path, b[0].Name), nil, &b[0], within)
			b = b[1:]
		default:
			if a[0] != b[0] {
				c.node(Join(path, a[0].Name), &a[0], &b[0], within)
			}
			a, b = a[1:], b[1:]
		}
	}
}

func (c *comparison) node(path string, old, now *Node, within string) {
	if within == "" && (old.IgnoredPackages() || now.IgnoredPackages()) {
		within = path
	}
	if old != nil && now != nil && old.Stat == now.Stat && !old.IsDir() && (!old.Is(Racy) || !now.Source.HasSum()) {
		return
	}
	c.trackLoss(path, old, now)
	if now == nil && (contentUnknown(old) || old.IsDir() && old.IgnoredPackages()) {
		c.departed[old.Identity()] = cmp.Or(old.Source, Unwatched)
	}
	if contentUnknown(old) || contentUnknown(now) {
		c.compareUnknown(path, old, now, within)
		return
	}
	mark := len(c.differences)
	c.differences = append(c.differences, Difference{path, old, now})
	c.children(path, old, now, within)
	if !recordable(old, now, within != "", len(c.differences) > mark+1) {
		c.differences = append(c.differences[:mark], c.differences[mark+1:]...)
	}
	if within != "" && old.IsDir() != now.IsDir() {
		c.gap(Gap{Path: within, Folder: true, Why: Unwatched})
	}
}

// contentUnknown says that something is there whose content is unknown.
func contentUnknown(n *Node) bool {
	return n != nil && n.Dir == nil && !n.Source.HasSum() && !n.KnownByStat()
}

// recordable says whether a pair of known Nodes is a Difference in itself.
func recordable(old, now *Node, packages, holdsDifferences bool) bool {
	switch {
	case old.IsDir() && now.IsDir():
		return old.Mode != now.Mode && !packages
	case old == nil && now.IsDir() || old.IsDir() && now == nil:
		return !packages || holdsDifferences
	case old == nil || now == nil:
		return true
	}
	// A step may know a moved file only by its date, so a new date has to be told.
	redated := old.Source == Saved && old.Mode.IsRegular() && old.Mtime != now.Mtime
	return old.Mode != now.Mode || old.Source != now.Source || old.Sum != now.Sum || old.KnownByStat() && old.Stat != now.Stat || redated
}

// compareUnknown compares Nodes of which one at least is blind.
func (c *comparison) compareUnknown(path string, old, now *Node, within string) {
	if old != nil && now != nil && old.Stat == now.Stat {
		return
	}
	cause := now
	if contentUnknown(old) {
		cause = old
	}
	if within != "" && cause.Source == Unwatched {
		c.gap(Gap{Path: within, Folder: true, Why: Unwatched})
	} else {
		c.gap(Gap{Path: path, Folder: cause.IsDir(), Why: cause.Source})
	}
	// What was known can be brought back, once whatever took its place is gone.
	if old != nil && !contentUnknown(old) && (!old.IgnoredPackages() && old.Mode != now.Mode || !old.IsDir()) {
		c.differences = append(c.differences, Difference{path, old, now})
	}
	if old.IsDir() && !now.IsDir() {
		c.children(path, old, nil, within)
	}
}

func (c *comparison) gap(g Gap) {
	if n := len(c.gaps); n == 0 || c.gaps[n-1] != g {
		c.gaps = append(c.gaps, g)
	}
}
