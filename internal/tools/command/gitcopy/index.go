package gitcopy

import (
	"bytes"
	"context"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

// considerIndex is consider for an index. One that only holds fresher dates is no change, on either side.
func (r *reviewer) considerIndex(ctx context.Context, gitDir string, change Change, outdated bool) (goOn bool, err error) {
	if err := r.addSharedIndexes(gitDir); err != nil {
		return false, err
	}
	r.unskip(ctx, &change)
	var original Content
	if file := r.indexes[change.Path]; file != nil && r.synced[change.Path].real != nil {
		original.Bytes, err = io.ReadAll(io.NewSectionReader(file, 0, maxFile))
		if original.Exists = true; err != nil {
			return false, err
		}
	}
	list := r.indexLister(gitDir)
	before, err := r.listIndex(ctx, list, original)
	if err != nil {
		return false, err
	}
	after, err := r.listIndex(ctx, list, change.After)
	if err == nil {
		err = after.Check()
	}
	if err != nil {
		r.warn(msg.New("git.bad_index", "The command's changes to Git were not applied, because it left an index that is damaged or unsafe: {cause}", err))
		return false, nil
	}
	if slices.Equal(before, after) {
		r.private[change.Path] = true
		return true, nil
	}
	if outdated {
		if now, err := r.listIndex(ctx, list, change.Before); err != nil || !slices.Equal(now, before) {
			return r.conflict(change)
		}
	}
	if path.Join(r.Real, gitDir) == r.Repository.GitDir {
		if goOn, err := r.checkNewEntries(ctx, before, after, &change); !goOn {
			return false, err
		}
	}
	r.Harmless = append(r.Harmless, change)
	return true, nil
}

// indexLister lists an index with the shared indexes and the objects of its own Git folder.
func (r *reviewer) indexLister(gitDir string) func(ctx context.Context, index string) (git.Index, error) {
	var env []string
	if folder := path.Join(r.Real, gitDir); folder != r.Repository.GitDir && exists(folder+"/HEAD") {
		env = []string{"GIT_DIR=" + folder, "GIT_WORK_TREE=" + r.Repository.Top}
	}
	return func(ctx context.Context, index string) (git.Index, error) {
		return r.Repository.Client.ListIndex(ctx, append(env, "GIT_INDEX_FILE="+index)...)
	}
}

// scratchIndex lies beside the Copy, where no command can reach it.
func (c *Copy) scratchIndex() string { return c.Dir + ".index" }

func (r *reviewer) listIndex(ctx context.Context, list func(context.Context, string) (git.Index, error), index Content) (git.Index, error) {
	if !index.Exists {
		return nil, nil
	}
	if err := os.WriteFile(r.scratchIndex(), index.Bytes, 0o600); err != nil {
		return nil, err
	}
	defer os.Remove(r.scratchIndex())
	return list(ctx, r.scratchIndex())
}

// addSharedIndexes copies the new parts of a split index, which mean nothing until an index names them.
func (r *reviewer) addSharedIndexes(gitDir string) error {
	for _, change := range r.changed {
		if path.Dir(change.Path) != gitDir || !strings.HasPrefix(path.Base(change.Path), "sharedindex.") || !isState(path.Base(change.Path)) {
			continue
		}
		if content, err := readFile(r.root, change.Path, maxFile); err == nil && !exists(filepath.Join(r.Real, change.Path)) {
			if err := addFile(filepath.Join(r.Real, change.Path), bytes.NewReader(content), nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkNewEntries takes the hidden files out of an index again, since a tracked file is not hidden. It refuses a
// submodule where a planted repository would not be found, since `git status` would run what that names.
func (r *reviewer) checkNewEntries(ctx context.Context, before, after git.Index, change *Change) (goOn bool, _ error) {
	tracked, submodules := map[string]bool{}, map[string]bool{}
	for _, entry := range before {
		tracked[entry.Path], submodules[entry.Path] = true, entry.IsSubmodule()
	}
	var hidden []string
	for _, entry := range after {
		related := func(place string) bool {
			return workspace.Under(entry.Path, place) || workspace.Under(place, entry.Path)
		}
		if entry.IsSubmodule() && !submodules[entry.Path] && slices.ContainsFunc(r.Repository.Unsearched, related) {
			r.warn(msg.New("git.hidden_submodule", "The command's changes to Git were not applied, because it added a submodule deep in an ignored folder: {path}", entry.Path))
			return false, nil
		}
		// One that is not on disk has come with a commit, and the next would delete it if it were unstaged.
		if !tracked[entry.Path] && slices.ContainsFunc(r.Repository.Hidden, func(place string) bool { return workspace.Under(entry.Path, place) }) &&
			exists(filepath.Join(r.Repository.Top, entry.Path)) {
			hidden = append(hidden, entry.Path)
		}
	}
	if len(hidden) == 0 {
		return true, nil
	}
	r.warn(msg.New("git.hidden_staged", "Unstaged again: {paths}. Commands see only a stand-in for such a file, so it must stay out of their commits", strings.Join(hidden, ", ")))
	if err := os.WriteFile(r.scratchIndex(), change.After.Bytes, 0o600); err != nil {
		return false, err
	}
	defer os.Remove(r.scratchIndex())
	paths := strings.NewReader(strings.Join(hidden, "\x00") + "\x00")
	err := r.Repository.Client.RunWith(ctx, []string{"GIT_INDEX_FILE=" + r.scratchIndex()}, paths, io.Discard, "update-index", "--force-remove", "-z", "--stdin")
	if err == nil {
		change.After.Bytes, err = os.ReadFile(r.scratchIndex())
	}
	return err == nil, err
}
