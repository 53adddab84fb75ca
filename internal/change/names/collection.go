package names

import (
	"cmp"
	"io/fs"

	"ambit/internal/change/scan"
)

// collection is what the folders of an Index hold.
type collection struct {
	entries []Entry
	// partial holds the ignored folders of which something is Unlisted, by path.
	partial map[string]*folder
}

// add collects a folder, and says whether anything in it is Unlisted.
func (c *collection) add(f *folder, path string) (partial bool) {
	if f.kind != 0 {
		c.entries = append(c.entries, Entry{cmp.Or(path, "."), fs.ModeDir, f.kind})
	}
	for _, e := range f.entries {
		c.entries = append(c.entries, Entry{scan.Join(path, e.Path), e.Type, e.Kind})
	}
	partial = f.kind == Unlisted
	for _, child := range f.children {
		if child.kind != 0 || len(child.entries)+len(child.children) > 0 {
			partial = c.add(child, scan.Join(path, child.name)) || partial
		}
	}
	if partial && f.allowance != nil {
		c.partial[path] = f
	}
	return partial
}

// comparePaths orders paths name by name, so that nothing comes between a folder and what it holds.
func comparePaths(a, b string) int {
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case a[i] == '/':
			return -1
		case b[i] == '/':
			return 1
		default:
			return cmp.Compare(a[i], b[i])
		}
	}
	return cmp.Compare(len(a), len(b))
}
