package gitcopy

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

// skipped is what SkipTracked last did.
type skipped struct {
	// places is what it was given, and paths the entries that it marked.
	places, paths []string
	// index is the index's name in the Copy, and state how that was afterwards.
	index string
	state syncedPath
}

// SkipTracked has the command's Git leave the tracked files in some places, and those out of view, as the index has them.
// They look empty or missing, which `git commit -a` would otherwise record. Call it after Refresh. The real index never gets the marks.
func (c *Copy) SkipTracked(ctx context.Context, places []string) error {
	rel, err := filepath.Rel(c.Real, filepath.Join(c.Repository.GitDir, "index"))
	now := c.synced[rel]
	if err != nil || len(places)+len(c.Repository.Visible)+len(c.skipped.paths) == 0 || now.real == nil {
		return err
	}
	if last := c.skipped; slices.Equal(last.places, places) && unchanged(last.state.real, now.real) && unchanged(last.state.copied, now.copied) {
		return nil
	}
	content, err := io.ReadAll(io.NewSectionReader(c.indexes[rel], 0, maxFile))
	if err != nil {
		return err
	}
	content, paths, err := c.mark(ctx, content, "--skip-worktree", func(entry git.IndexEntry) bool {
		holds := func(place string) bool { return workspace.Under(entry.Path, place) }
		outOfView := c.Repository.Visible != nil && !slices.ContainsFunc(c.Repository.Visible, holds)
		return strings.HasPrefix(entry.State, "H") && (outOfView || slices.ContainsFunc(places, holds))
	})
	if err != nil {
		return err
	}
	root, err := openOwn(c.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := (refresh{Copy: c, root: root}).writeOwn(rel, string(content)); err != nil {
		return err
	}
	if err := root.Chtimes(rel, now.real.ModTime(), now.real.ModTime()); err != nil {
		return err
	}
	now.copied, err = root.Lstat(rel)
	c.synced[rel], c.skipped = now, skipped{places, paths, rel, now}
	return err
}

// unskip takes the marks of SkipTracked out of an index that the command has left. One that is damaged stays as it is.
func (c *Copy) unskip(ctx context.Context, change *Change) {
	if change.Path != c.skipped.index || len(c.skipped.paths) == 0 || !change.After.Exists {
		return
	}
	content, _, err := c.mark(ctx, change.After.Bytes, "--no-skip-worktree", func(entry git.IndexEntry) bool {
		_, found := slices.BinarySearch(c.skipped.paths, entry.Path)
		return found && strings.HasPrefix(entry.State, "S")
	})
	if err == nil {
		change.After.Bytes = content
	}
}

// mark applies an option of update-index to some entries of an index, and returns the new index and their paths, sorted.
func (c *Copy) mark(ctx context.Context, content []byte, option string, wanted func(git.IndexEntry) bool) (_ []byte, paths []string, _ error) {
	if err := os.WriteFile(c.scratchIndex(), content, 0o600); err != nil {
		return nil, nil, err
	}
	defer os.Remove(c.scratchIndex())
	env := []string{"GIT_INDEX_FILE=" + c.scratchIndex()}
	entries, err := c.Repository.Client.ListIndex(ctx, env...)
	for _, entry := range entries {
		if wanted(entry) {
			paths = append(paths, entry.Path)
		}
	}
	if err != nil || len(paths) == 0 {
		return content, nil, err
	}
	// Git trusts the dates in an index that are older than the index itself, so rewriting it must not make it newer.
	if info, err := os.Stat(filepath.Join(c.Repository.GitDir, "index")); err == nil {
		_ = os.Chtimes(c.scratchIndex(), info.ModTime(), info.ModTime()) // at worst a change within the same instant is missed
	}
	listed := strings.NewReader(strings.Join(paths, "\x00") + "\x00")
	if err := c.Repository.Client.RunWith(ctx, env, listed, io.Discard, "update-index", option, "-z", "--stdin"); err != nil {
		return nil, nil, err
	}
	content, err = os.ReadFile(c.scratchIndex())
	return content, paths, err
}
