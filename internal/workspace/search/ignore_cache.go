package search

import (
	"context"
	"errors"
	"time"
)

var errOutdated = errors.New("the workspace has changed since Git was asked what it ignores")

// ignoreCache is what Git ignored at one time, with all that decided it. Asking
// costs as much as the walk, and most changes to a workspace do not affect it.
type ignoreCache struct {
	ignored gitAnswer
	// state is that of the Client's IgnoreState.
	state string
	// ignoreHashes holds those that the folders surely had when Git was asked.
	ignoreHashes map[string]uint64
}

// listWorkspace lists it with Git's last answer if that still holds, and else with a new one.
func (f *Finder) listWorkspace(ctx context.Context, q query) (Listing, error) {
	state, known := f.Git.IgnoreState(ctx), f.ignoreCache.Load()
	if known == nil {
		known = &ignoreCache{}
	}
	if known.ignored != nil && known.state == state {
		listing, err := f.walk(ctx, q, ignoreRules{byGit: known.ignored}, func(read *folder) error {
			if outline, ok := known.ignoreHashes[read.rel]; !ok || outline != read.ignoreHash {
				return errOutdated
			}
			return nil
		})
		if !errors.Is(err, errOutdated) {
			return listing, err
		}
	}
	asked := time.Now().UnixNano()
	fresh := &ignoreCache{f.ignoredByGit(ctx), state, map[string]uint64{}}
	listing, err := f.walk(ctx, q, ignoreRules{byGit: fresh.ignored}, func(read *folder) error {
		if read.contents != nil && read.contents.reliableTimes && (!read.newest.Racy(asked) || known.ignoreHashes[read.rel] == read.ignoreHash) {
			fresh.ignoreHashes[read.rel] = read.ignoreHash
		}
		return nil
	})
	if err == nil {
		f.ignoreCache.Store(fresh)
	}
	return listing, err
}
