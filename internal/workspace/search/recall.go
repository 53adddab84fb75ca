package search

import (
	"context"
	"errors"
	"time"

	"ambit/internal/workspace"
)

var errOutdated = errors.New("the workspace has changed since Git was asked what it ignores")

// answer is what Git ignored at one time, with all that decided it. Asking
// costs as much as the walk, and most changes to a workspace are no news to it.
type answer struct {
	ignored map[string]bool
	// state is that of the Client's IgnoreState.
	state string
	// outlines holds those that the folders surely had when Git was asked.
	outlines map[string]uint64
}

// listWorkspace lists it with Git's last answer if that still holds, and else with a new one.
func (f *Finder) listWorkspace(ctx context.Context, top workspace.Path, glob Glob) (Listing, error) {
	state, known := f.Git.IgnoreState(ctx), f.answer.Load()
	if known == nil {
		known = &answer{}
	}
	if known.ignored != nil && known.state == state {
		listing, err := f.walk(ctx, top, glob, ignoreRules{byGit: known.ignored}, func(read *folder) error {
			if outline, ok := known.outlines[read.rel]; !ok || outline != read.outline {
				return errOutdated
			}
			return nil
		})
		if !errors.Is(err, errOutdated) {
			return listing, err
		}
	}
	asked := time.Now().UnixNano()
	fresh := &answer{f.ignoredByGit(ctx), state, map[string]uint64{}}
	listing, err := f.walk(ctx, top, glob, ignoreRules{byGit: fresh.ignored}, func(read *folder) error {
		if read.dated && (!read.newest.Racy(asked) || known.outlines[read.rel] == read.outline) {
			fresh.outlines[read.rel] = read.outline
		}
		return nil
	})
	if err == nil {
		f.answer.Store(fresh)
	}
	return listing, err
}
