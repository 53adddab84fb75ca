package files

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ambit/internal/tool"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

// checkAgainstRepository covers what a name alone does not tell: Git's data under
// another name is refused, and the configured hooks folder and whatever the
// instructions link to are marked as control files.
func (d *draft) checkAgainstRepository(ctx context.Context, changes []tool.FileChange) error {
	var repo git.Repo
	if d.Git != nil {
		var err error
		if repo, err = d.Git.Repo(ctx); err != nil && !errors.Is(err, git.ErrNoRepo) {
			return fmt.Errorf("cannot tell where the repository keeps its hooks (%w). Try again, or ask the user to check the repository", err)
		}
	}
	private := d.inWorkspace(".git", repo.GitDir, repo.CommonDir)
	steering := d.inWorkspace("AGENTS.md", "CLAUDE.md", ".assistant", ".claude", ".mcp.json", repo.HooksDir)
	for i, c := range changes {
		touches := func(dir string) bool {
			return workspace.Under(c.Path, dir) || c.From != "" && workspace.Under(c.From, dir)
		}
		if slices.ContainsFunc(private, touches) {
			return insideGit(c.Path)
		}
		changes[i].ControlFile = c.ControlFile || slices.ContainsFunc(steering, touches)
	}
	return nil
}

// inWorkspace returns where names really are, for those that are in the workspace.
func (t *toolset) inWorkspace(names ...string) (rels []string) {
	for _, name := range names {
		if path, err := t.Workspace.Resolve(name); name != "" && err == nil && !path.ReadOnly {
			rels = append(rels, path.Rel)
		}
	}
	return rels
}
