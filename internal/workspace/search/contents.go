package search

import (
	"hash/maphash"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/workspace"
	"ambit/internal/workspace/dirfd"
)

// contents is what a folder's names say by themselves. It is immutable, and holds for as long as the folder's Stat does.
type contents struct {
	// stat is no older than the names.
	stat dirfd.Stat
	// lasts says that any change to the names will change stat.
	lasts         bool
	reliableTimes bool
	// names is sorted, with a slash after each, and kinds has one for each. Neither has a .git.
	names string
	kinds []kind
	// hasGit and hasIgnoreFile say that there is a .git or a .gitignore.
	hasGit, hasIgnoreFile bool
	// hash is that of the names and their types.
	hash uint64
}

type kind struct {
	mode      fs.FileMode
	sensitive bool
}

func (c *contents) has(name string) bool {
	return name == ".git" && c.hasGit || name == ".gitignore" && c.hasIgnoreFile
}

// knownContents returns what an earlier walk found in a folder, or nil if none has or it has changed.
func (w *walker) knownContents(open dirfd.Handle, rel string) *contents {
	if known := w.known[rel]; known != nil {
		if stat, err := open.Stat("."); err == nil && stat == known.stat {
			return known
		}
	}
	return nil
}

// readContents lists a folder. With an error, it gives the names that it got.
func (w *walker) readContents(open dirfd.Handle, dir workspace.Path) (*contents, error) {
	type typed struct {
		name string
		mode fs.FileMode
	}
	c := &contents{reliableTimes: open.HasReliableTimes()}
	var all []typed
	length := 0
	err := open.Entries(func(raw []byte, mode fs.FileMode) bool {
		entry := typed{string(raw), mode}
		c.hash += maphash.Comparable(seed, entry)
		c.hasGit, c.hasIgnoreFile = c.hasGit || entry.name == ".git", c.hasIgnoreFile || entry.name == ".gitignore"
		if !workspace.InGit(entry.name) {
			all, length = append(all, entry), length+len(raw)+1
		}
		return true
	})
	c.stat, _ = open.Stat(".") // the zero Stat matches no later one
	c.lasts = err == nil && c.reliableTimes && !c.stat.Racy(w.began)
	slices.SortFunc(all, func(a, b typed) int { return strings.Compare(a.name, b.name) })
	var names strings.Builder
	names.Grow(length)
	c.kinds = make([]kind, len(all))
	for i, entry := range all {
		names.WriteString(entry.name)
		names.WriteByte('/')
		c.kinds[i] = w.classify(dir, entry.name, entry.mode)
	}
	c.names = names.String()
	return c, err
}

func (w *walker) classify(dir workspace.Path, name string, mode fs.FileMode) kind {
	k := kind{mode: mode}
	switch mode {
	case fs.ModeIrregular:
		if info, err := dir.Root.Lstat(path.Join(dir.Rel, name)); err == nil {
			k.mode = info.Mode().Type()
		}
	case fs.ModeDir:
		k.sensitive = w.closed(filepath.Join(dir.Abs, name))
		name += "/any" // a folder called .env is no secret, but one called .ssh is
	}
	k.sensitive = k.sensitive || dir.Is(func(dir string) bool { return workspace.Sensitive(dir + "/" + name) })
	return k
}
