package watch

import (
	"context"
	"path"
	"slices"

	"ambit/internal/change/swap"
	"ambit/internal/workspace"
)

// WouldList returns those of the paths that a listing would hold if they were files. They need not exist.
func (w *Watcher) WouldList(ctx context.Context, paths []string) ([]string, error) {
	space, err := workspace.Open(w.dir)
	if err != nil {
		return nil, err
	}
	defer space.Close()
	root, err := space.Resolve(".")
	if err != nil {
		return nil, err
	}
	w.mutex.Lock()
	last := w.last
	w.mutex.Unlock()
	ignoredIn := map[string]func(name string, isDir bool) bool{}
	var listed func(rel string, isDir bool) bool
	listed = func(rel string, isDir bool) bool {
		dir, name := path.Dir(rel), path.Base(rel)
		if isDir && last.folders[rel] {
			return true
		} else if last.skipped[rel] || !listed(dir, true) || workspace.InGit(rel) || workspace.Sensitive(rel) || swap.IsTemp(name) {
			return false
		}
		if ignoredIn[dir] == nil {
			ignoredIn[dir] = w.finder.IgnoredIn(ctx, root.Join(dir))
		}
		return !ignoredIn[dir](name, isDir) || w.matcher.wantsIgnored(rel, isDir, last.inUse[dir])
	}
	return slices.DeleteFunc(slices.Clone(paths), func(rel string) bool { return !w.matcher.matchesFile(rel) || !listed(rel, false) }), nil
}
