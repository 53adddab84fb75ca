package names

// maxChanges bounds an inbox, whose Index may never be updated again.
const maxChanges = 4096

// change says that a folder's names or permissions have changed.
type change struct {
	folder *folder
	// replaced, if set, is the name in it that may mean another folder now, or "." for itself.
	replaced string
}

func (c change) mark() {
	c.folder.mark()
	if c.replaced == "." {
		c.folder.markTree()
	} else if child := c.folder.child(c.replaced); child != nil {
		child.markTree()
	}
}

// inbox holds the changes that one Index has yet to take. The watcher's lock guards it.
type inbox struct {
	changes map[change]struct{}
	// lost says that anything may have changed.
	lost bool
	// losses is the watcher's count when the changes were last taken.
	losses int
}

func (b *inbox) put(c change) {
	switch {
	case b.lost:
	case len(b.changes) == maxChanges:
		b.changes, b.lost = nil, true
	case b.changes == nil:
		b.changes = map[change]struct{}{c: {}}
	default:
		b.changes[c] = struct{}{}
	}
}
