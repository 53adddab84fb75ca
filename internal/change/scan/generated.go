package scan

import (
	"time"

	"ambit/internal/workspace/dirfd"
)

// tagDelay is how long after making its folder a tool may write the tag.
const tagDelay = time.Minute

// Rebuildable says that a folder holds installed packages or a cache, by its name or by a file that it holds.
func Rebuildable(name string, holds func(tag string) bool) bool {
	return name == "node_modules" || name == "site-packages" || name == "__pycache__" || holds("pyvenv.cfg") || holds("CACHEDIR.TAG")
}

// isGenerated takes a tag only if it came with its folder, so that a command cannot plant one in a folder of the user's.
func (s *scanner) isGenerated(parent dirfd.Handle, old *Node, path string) bool {
	usersOwn := old.IsDir() && !old.Is(Generated) && (old.Dir == nil || len(old.Dir.Children) > 0)
	return Rebuildable(old.Name, func(tag string) bool { return !usersOwn && !s.tracked(path) && cameWith(parent, old.Name, tag) })
}

// cameWith says that a folder holds a file that is about as old as itself, as far as the system can tell.
func cameWith(parent dirfd.Handle, folder, file string) bool {
	f, err := parent.OpenDir(folder)
	if err != nil {
		return false
	}
	defer f.Close()
	stat, err := f.Stat(file)
	if err != nil || !stat.Mode.IsRegular() {
		return false
	}
	created := parent.Created(folder)
	return created == 0 || max(stat.Ctime, stat.Mtime)-created < int64(tagDelay)
}
