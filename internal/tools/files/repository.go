package files

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"ambit/internal/tool"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

// checkAgainstRepository covers what a name alone does not tell: Git's data under
// another name is refused, and the hooks and whatever the instructions link to are
// marked as control files. It reports whether the changes decide what the user's own Git runs.
func (d *draft) checkAgainstRepository(ctx context.Context, changes []tool.FileChange) (controlsGit bool, _ error) {
	var private, steering, controls []string
	for _, dir := range d.repositoriesOf(changes) {
		var repo git.Repo
		if d.Git != nil {
			var err error
			if repo, err = d.Git.In(dir).Repo(ctx); err != nil && !errors.Is(err, git.ErrNoRepo) {
				return false, fmt.Errorf("cannot tell where the repository keeps its hooks (%w). Try again, or ask the user to check the repository", err)
			}
			paths, _ := d.Git.In(dir).Controls(ctx) // it fails only as Repo does
			controls = append(controls, d.whereWritable(dir, paths...)...)
		}
		private = append(private, d.whereWritable(dir, ".git", repo.GitDir, repo.CommonDir)...)
		steering = append(steering, d.whereWritable(dir, "AGENTS.md", "CLAUDE.md", ".assistant", ".claude", ".mcp.json")...)
	}
	under := func(name, dir string) bool {
		return name != "" && workspace.Under(filepath.ToSlash(workspace.Absolute(d.Workspace.Dir(), name)), dir)
	}
	for i, c := range changes {
		touches := func(dir string) bool { return under(c.Path, dir) || under(c.From, dir) }
		if slices.ContainsFunc(private, touches) {
			return false, insideGit(c.Path)
		}
		runsIt := slices.ContainsFunc(controls, touches)
		changes[i].ControlFile = c.ControlFile || runsIt || slices.ContainsFunc(steering, touches)
		controlsGit = controlsGit || runsIt
	}
	return controlsGit, nil
}

// repositoriesOf lists the writable folders, and the tops of the nested repositories that hold a changed file.
func (d *draft) repositoriesOf(changes []tool.FileChange) []string {
	dirs, seen := append(d.Workspace.Writable(), d.Workspace.Dir()), map[string]bool{}
	for _, dir := range dirs {
		seen[dir] = true
	}
	for _, c := range changes {
		for dir := filepath.Dir(workspace.Absolute(d.Workspace.Dir(), c.Path)); !seen[dir]; dir = filepath.Dir(dir) {
			seen[dir] = true
			if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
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
