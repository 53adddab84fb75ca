package scan

import (
	"path"
	"strings"
)

// loss is content that no scan saved, and that has left its path.
type loss struct {
	path string
	// gap is the path of the Gap that tells of it.
	gap string
}

// Rebuildable says that a folder holds installed packages or a cache, by its name or by a file that it holds.
func Rebuildable(name string, holds func(tag string) bool) bool {
	return name == "node_modules" || name == "site-packages" || name == "__pycache__" || holds("pyvenv.cfg") || holds("CACHEDIR.TAG")
}

func isRebuildable(n *Node) bool {
	return n.IsDir() && Rebuildable(n.Name, func(tag string) bool { return n.Child(tag) != nil })
}

// isLost says that unknown content is gone or has shrunk. Files in ignored folders
// are rewritten all the time, so there only removal counts.
func isLost(old, now *Node) bool {
	switch {
	case !contentUnknown(old) || old.Source == Special:
		return false
	case now == nil || old.Mode.Type() != now.Mode.Type():
		return true
	case old.IsDir():
		return now.Dir != nil && old.Source != Unreadable // it had too many entries to be listed
	}
	return old.Source != Unwatched && now.Size < old.Size
}

// trackLoss notes what left a path, and what came to it.
func (c *comparison) trackLoss(name string, old, now *Node, gap string) {
	if old != nil && now != nil && old.identity() == now.identity() {
		return
	}
	if now != nil {
		c.arrived[now.identity()] = true
	}
	if old != nil {
		c.left[name] = old.identity()
	}
	if c.rebuildable != "" && strings.HasPrefix(name, c.rebuildable) {
		return
	}
	if isRebuildable(old) {
		c.rebuildable = name + "/"
	} else if isLost(old, now) {
		c.losses = append(c.losses, loss{name, gap})
	}
}

// markDestroyed sets Destroyed for the losses that were not just moved, alone or with a folder.
func (c *comparison) markDestroyed() {
	destroyed := map[string]bool{}
	for _, l := range c.losses {
		moved := false
		for name := l.path; name != "." && !moved; name = path.Dir(name) {
			identity, left := c.left[name]
			moved = left && c.arrived[identity]
		}
		destroyed[l.gap] = destroyed[l.gap] || !moved
	}
	for i := range c.gaps {
		c.gaps[i].Destroyed = destroyed[c.gaps[i].Path]
	}
}
