package files

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"ambit/internal/tool"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

// checkAgainstRepository covers what a name alone does not tell: Git's data under
// another name is refused, and the configured hooks folder and whatever the
// instructions link to are marked as control files.
func (d *draft) checkAgainstRepository(ctx context.Context, changes []tool.FileChange) error {
	var private, steering []string
	for _, dir := range append(d.Workspace.Writable(), d.Workspace.Dir()) {
		var repo git.Repo
		if d.Git != nil {
			var err error
			if repo, err = d.Git.In(dir).Repo(ctx); err != nil && !errors.Is(err, git.ErrNoRepo) {
				return fmt.Errorf("cannot tell where the repository keeps its hooks (%w). Try again, or ask the user to check the repository", err)
			}
		}
		private = append(private, d.whereWritable(dir, ".git", repo.GitDir, repo.CommonDir)...)
		steering = append(steering, d.whereWritable(dir, "AGENTS.md", "CLAUDE.md", ".assistant", ".claude", ".mcp.json", repo.HooksDir)...)
	}
	under := func(name, dir string) bool {
		return name != "" && workspace.Under(filepath.ToSlash(workspace.Absolute(d.Workspace.Dir(), name)), dir)
	}
	for i, c := range changes {
		touches := func(dir string) bool { return under(c.Path, dir) || under(c.From, dir) }
		if slices.ContainsFunc(private, touches) {
			return insideGit(c.Path)
		}
		changes[i].ControlFile = c.ControlFile || slices.ContainsFunc(steering, touches)
	}
	return nil
}

// whereWritable returns the real absolute paths of names in a folder, for those that lie where files can be changed.
func (t *toolset) whereWritable(dir string, names ...string) (paths []string) {
	for _, name := range names {
		if path, err := t.Workspace.Resolve(workspace.Absolute(dir, name)); name != "" && err == nil && !path.ReadOnly {
			paths = append(paths, filepath.ToSlash(path.Abs))
		}
	}
	return paths
}
