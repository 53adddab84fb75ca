package gitcopy

import (
	"context"
	"errors"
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
	// given is the Repository's Replaced, and replaced those of them that are tracked. One that Git has deleted still looks
	// like an empty file. Git must ignore that, so as neither to add it nor to take it for the user's when it needs the name again.
	given, replaced []string
	// index is the index's name in the Copy, and state how that was afterwards.
	index string
	state syncedPath
}

// SkipTracked has the command's Git leave the files in some places, and those out of view, as the index has them.
// They look other than they should, which `git commit -a` would otherwise record. Call it after Refresh.
// The real index never gets the marks.
func (c *Copy) SkipTracked(ctx context.Context, places []string) error {
	rel, err := filepath.Rel(c.Real, filepath.Join(c.Repository.GitDir, "index"))
	now := c.synced[rel]
	if err != nil || len(places)+len(c.Repository.Visible)+len(c.Repository.Replaced)+len(c.skipped.places)+len(c.skipped.paths)+len(c.skipped.given) == 0 || now.real == nil {
		return err
	}
	last := c.skipped
	if slices.Equal(last.places, places) && slices.Equal(last.given, c.Repository.Replaced) && unchanged(last.state.real, now.real) &&
		(len(last.paths) == 0 || unchanged(last.state.copied, now.copied)) {
		return nil
	}
	content, err := io.ReadAll(io.NewSectionReader(c.indexes[rel], 0, maxFile))
	if err != nil {
		return err
	}
	var replaced []string
	isPlace := inPlaces(places)
	content, paths, err := c.mark(ctx, content, "--skip-worktree", func(entry git.IndexEntry) bool {
		if slices.Contains(c.Repository.Replaced, entry.Path) {
			replaced = append(replaced, entry.Path)
		}
		holds := func(place string) bool { return workspace.Under(entry.Path, place) }
		outOfView := c.Repository.Visible != nil && !slices.ContainsFunc(c.Repository.Visible, holds)
		return strings.HasPrefix(entry.State, "H") && (outOfView || isPlace(entry.Path))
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
	c.synced[rel], c.skipped = now, skipped{places, paths, c.Repository.Replaced, replaced, rel, now}
	return errors.Join(err, refresh{Copy: c, root: root}.writeExcludes())
}

// inPlaces returns a test for the paths at or beneath some places, which is quick however many they are.
func inPlaces(places []string) func(name string) bool {
	set := map[string]bool{}
	for _, place := range places {
		set[place] = true
	}
	return func(name string) bool {
		for !set[name] && strings.Contains(name, "/") {
			name = name[:strings.LastIndexByte(name, '/')]
		}
		return set[name]
	}
}

// LeftBehind lists the files in some places whose entries in the real index have changed since Refresh, and that do not match them.
func (c *Copy) LeftBehind(ctx context.Context, places []string) (names []string, _ error) {
	rel, err := filepath.Rel(c.Real, filepath.Join(c.Repository.GitDir, "index"))
	if err != nil || len(places) == 0 || c.indexes[rel] == nil {
		return nil, err
	}
	was, _ := c.indexes[rel].Stat() // one that is unknown counts as changed
	if now, _ := os.Lstat(filepath.Join(c.Real, rel)); now == nil || unchanged(was, now) {
		return nil, nil
	}
	original, err := io.ReadAll(io.NewSectionReader(c.indexes[rel], 0, maxFile))
	if err != nil {
		return nil, err
	}
	isPlace, before, after := inPlaces(places), map[string]string{}, map[string]string{}
	_, _, err = c.mark(ctx, original, "", func(entry git.IndexEntry) bool {
		if isPlace(entry.Path) {
			before[entry.Path] = entry.State
		}
		return false
	})
	index, unlisted := c.Repository.Client.ListIndex(ctx)
	if err = errors.Join(err, unlisted); err != nil {
		return nil, err
	}
	for _, entry := range index {
		if isPlace(entry.Path) && before[entry.Path] != entry.State {
			after[entry.Path] = entry.State
		}
		delete(before, entry.Path)
	}
	for name := range before {
		if exists(filepath.Join(c.Repository.Top, name)) {
			names = append(names, name)
		}
	}
	if len(after) > 0 {
		differing, err := c.Repository.Client.Output(ctx, "ls-files", "--modified", "-z")
		if err != nil {
			return nil, err
		}
		for name := range strings.SplitSeq(string(differing), "\x00") {
			if after[name] != "" {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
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
