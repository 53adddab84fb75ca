package gittools

import (
	"context"
	"crypto/rand"
	"path/filepath"
	"slices"
	"strings"
)

// withStaging puts the staged change in place of the whole one, for each file that is both staged and edited since.
// It returns the paths of those.
func (t tools) withStaging(ctx context.Context, tree string, whole []entry) (entries []entry, asStaged map[string]bool, _ error) {
	staged, err := t.entries(ctx, "diff-index", "--cached", tree)
	if err != nil || len(staged) == 0 {
		return whole, nil, err
	}
	unstaged, err := t.entries(ctx, "diff-files")
	edited := map[string]bool{}
	for _, e := range unstaged {
		edited[e.path] = true
	}
	asStaged = map[string]bool{}
	for _, e := range staged {
		if e.conflict {
			continue
		}
		if edited[e.path] || slices.ContainsFunc(e.paths(), func(path string) bool { return t.onlyOnDisk(e, path) }) {
			entries = append(entries, e)
			for _, path := range e.paths() {
				asStaged[path] = true
			}
		}
	}
	for _, e := range whole {
		entries = append(entries, e.narrowed(func(path string) bool { return !asStaged[path] })...)
	}
	return entries, asStaged, err
}

// onlyOnDisk says that a staged change takes a path out of Git at which there still is a file.
func (t tools) onlyOnDisk(staged entry, path string) bool {
	info, err := t.Workspace.Root().Lstat(path)
	return err == nil && !info.IsDir() && (path == staged.from || staged.after.mode == modeAbsent)
}

// newIndexPath names a file for a commit's own index, where sandboxed Git can write.
func newIndexPath(gitDir string) string { return filepath.Join(gitDir, "ambit-index-"+rand.Text()) }

// writeIndex begins the commit's own index: the last commit, with the plan's paths as they are staged.
func (c *committer) writeIndex(ctx context.Context) error {
	tree, err := c.treeOf(ctx, c.plan.head)
	if err != nil {
		return err
	}
	// This keeps the time stamps of the other files, so that Git need not read them.
	if _, err := c.Git.Output(ctx, "-c", "core.splitIndex=false", "read-tree", "--reset", "-i", "--index-output="+c.index, tree); err != nil {
		return err
	}
	var lines strings.Builder
	planned := map[string]bool{}
	for _, path := range c.plan.paths {
		planned[c.plan.prefix+path] = true
		lines.WriteString("0 " + tree + "\t" + c.plan.prefix + path + "\x00")
	}
	staged, err := c.fields(ctx, "ls-files", "-z", "--stage", "--full-name")
	if err != nil {
		return err
	}
	for _, line := range staged {
		if _, path, _ := strings.Cut(line, "\t"); planned[path] {
			lines.WriteString(line + "\x00")
		}
	}
	return c.Git.RunWith(ctx, c.indexVariables(), strings.NewReader(lines.String()), nil, "-c", "core.splitIndex=false", "update-index", "-z", "--index-info")
}

func (c *committer) indexVariables() []string { return []string{"GIT_INDEX_FILE=" + c.index} }
