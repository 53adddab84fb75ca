package git

import (
	"context"
	"strings"

	"ambit/internal/msg"
)

// IndexEntry is a path in an index.
type IndexEntry struct {
	// State is its flag, mode, object and stage, as `git ls-files --stage -v` gives them.
	State string
	Path  string
}

// IsSubmodule says that the path is another repository's working tree.
func (e IndexEntry) IsSubmodule() bool { return strings.Contains(e.State, " 160000 ") }

// Index is what an index says, without the dates that Git refreshes.
type Index []IndexEntry

// ListIndex reads the index. env may name another, as for RunWith.
func (c *Client) ListIndex(ctx context.Context, env ...string) (index Index, _ error) {
	var listed strings.Builder
	if err := c.RunWith(ctx, env, nil, &listed, "ls-files", "--stage", "-v", "-z"); err != nil {
		return nil, err
	}
	for line := range strings.SplitSeq(listed.String(), "\x00") {
		if state, path, found := strings.Cut(line, "\t"); found {
			index = append(index, IndexEntry{state, path})
		}
	}
	return index, nil
}

// Check refuses a path that Git would never add. Git does not check again when it writes a file from the index.
func (x Index) Check() error {
	for _, entry := range x {
		for name := range strings.SplitSeq(entry.Path, "/") {
			if name == "" || name == "." || name == ".." || strings.EqualFold(name, ".git") {
				return msg.New("git.unsafe_path", "it lists {path:q}", entry.Path)
			}
		}
	}
	return nil
}
