package worktree

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"ambit/internal/msg"
	"ambit/internal/workspace"
)

// Recipe says how a new worktree is made fit for work.
type Recipe struct {
	// Setup is a command, which the caller runs.
	Setup []string `json:"setup,omitempty"`
	// Copy lists files, folders and patterns to bring from the user's workspace.
	Copy []string `json:"copy,omitempty"`
}

// Check refuses an entry of Copy that leads out of the workspace dir, or matches nothing in it.
func (r Recipe) Check(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	_, err = r.matches(root)
	return err
}

func (r Recipe) matches(root *os.Root) (all []string, _ error) {
	for _, entry := range r.Copy {
		pattern := path.Clean(filepath.ToSlash(entry))
		if !filepath.IsLocal(pattern) || pattern == "." || workspace.InGit(pattern) {
			return nil, msg.New("worktree.copy_outside", "cannot copy {entry:q} to a worktree: name something inside the workspace, relative to it", entry)
		}
		found := []string{pattern}
		if _, err := root.Lstat(pattern); err != nil {
			if found, _ = doublestar.Glob(root.FS(), pattern, doublestar.WithNoFollow()); len(found) == 0 {
				return nil, msg.New("worktree.copy_no_match", "cannot copy {entry:q} to a worktree: nothing in {folder} matches it", entry, root.Name())
			}
		}
		all = append(all, found...)
	}
	return all, nil
}

// names reports whether a path is, or lies under, one that Copy asks for.
func (r Recipe) names(name string) bool {
	return slices.ContainsFunc(r.Copy, func(entry string) bool {
		pattern := path.Clean(filepath.ToSlash(entry))
		return workspace.Under(name, pattern) || doublestar.MatchUnvalidated(pattern+"/**", name)
	})
}

// copyRecipe brings the files that the Recipe names, but for folders of dependencies, which come anyway.
func (w *Worktree) copyRecipe(ctx context.Context, entries []entry) error {
	from, err := os.OpenRoot(w.Origin)
	if err != nil {
		return err
	}
	defer from.Close()
	names, err := w.Recipe.matches(from)
	for _, name := range names {
		if slices.ContainsFunc(entries, func(e entry) bool { return e.dependency && e.path == w.Prefix+name && !isBuildFolder(w.Origin, name) }) {
			continue
		}
		if err := (&copier{oldTop: w.checkout(), newTop: w.Top}).copy(ctx, w.Origin, w.Folder(), name); err != nil {
			return msg.New("worktree.copy_failed", "cannot copy {name} to the worktree: {cause}", name, err)
		}
	}
	return err
}
