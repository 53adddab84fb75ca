package change

import (
	"context"
	"io/fs"
	"slices"
)

// newRepositories lists the repositories at places that were seen without one before a command.
func (j *Journal) newRepositories(ctx context.Context, rules *confinement) ([]string, error) {
	tree, err := j.Tree(ctx)
	if err != nil {
		return nil, err
	}
	// A command could put a repository out of sight by taking away the permission to list its folder.
	var found []string
	for tried := slices.Clone(rules.Locked); ; {
		locked := without(tree.locked, tried)
		if len(locked) == 0 {
			break
		}
		tried = append(tried, locked...)
		for _, folder := range locked {
			relock := j.unlock(folder)
			defer func() {
				if !slices.ContainsFunc(found, func(repository string) bool { return within(repository, folder) }) {
					relock()
				}
			}()
		}
		if tree, err = j.Tree(ctx); err != nil {
			return nil, err
		}
	}
	found = slices.DeleteFunc(without(tree.Repositories(), rules.Repositories), func(repository string) bool {
		return slices.ContainsFunc(rules.Unlisted, func(folder string) bool { return within(repository, folder) })
	})
	return found, nil
}

// unlock lets the owner list a folder, and returns the way back.
func (j *Journal) unlock(folder string) (relock func()) {
	info, err := j.root.Lstat(folder)
	if err != nil || !info.IsDir() || j.root.Chmod(folder, info.Mode()|fs.FileMode(0o500)) != nil {
		return func() {}
	}
	return func() { _ = j.root.Chmod(folder, info.Mode()) } // it may be gone by now
}
