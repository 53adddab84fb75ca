package gitindex

import (
	"bufio"
	"context"
	"errors"
	"sync"

	"ambit/internal/change/scan"
	"ambit/internal/workspace/git"
)

// Tracked remembers which paths a repository tracks. It is safe for concurrent use.
type Tracked struct {
	mu    sync.Mutex
	stamp Stamp
	paths scan.PathSet
}

// Paths runs Git only if its index has changed. Outside a repository the set is empty.
func (t *Tracked) Paths(ctx context.Context, client *git.Client) (scan.PathSet, error) {
	if client == nil {
		return nil, nil
	}
	repo, err := client.Repo(ctx)
	if errors.Is(err, git.ErrNoRepo) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	stamp := StampOf(repo)
	if stamp == t.stamp {
		return t.paths, nil
	}
	var paths scan.PathSet
	err = stream(ctx, client, nil, nil, func(r *bufio.Reader) error {
		paths = scan.NewPathSet(func(yield func(string) bool) {
			for {
				path, err := r.ReadString(0)
				if err != nil || !yield(path[:len(path)-1]) {
					return
				}
			}
		})
		return nil
	}, "ls-files", "-z")
	if err != nil {
		return nil, err
	}
	t.stamp, t.paths = stamp, paths
	return paths, nil
}
