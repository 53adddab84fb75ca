package scan

import "path"

// isLost says that unknown content of the user's is gone or has shrunk.
func isLost(old, now *Node) bool {
	switch {
	case !contentUnknown(old) || old.Source == Special || old.Is(Generated):
		return false
	case now == nil || old.Mode.Type() != now.Mode.Type():
		return true
	case old.IsDir():
		return now.Dir != nil && old.Source != Unreadable // it had too many entries to be listed
	}
	return now.Size < old.Size
}

// trackLoss notes what left a path, and what came to it.
func (c *comparison) trackLoss(name string, old, now *Node) {
	if old != nil && now != nil && old.Identity() == now.Identity() {
		return
	}
	if now != nil {
		c.arrived[now.Identity()] = true
	}
	if old != nil {
		c.left[name] = old.Identity()
	}
	if isLost(old, now) {
		c.losses = append(c.losses, name)
	}
}

// markDestroyed sets Destroyed for the losses that were not just moved, alone or with a folder.
func (c *comparison) markDestroyed() {
	destroyed := map[string]bool{}
	for _, lost := range c.losses {
		moved := false
		for name := lost; name != "." && !moved; name = path.Dir(name) {
			identity, left := c.left[name]
			moved = left && c.arrived[identity]
		}
		destroyed[lost] = !moved
	}
	for i := range c.gaps {
		c.gaps[i].Destroyed = destroyed[c.gaps[i].Path]
	}
}
