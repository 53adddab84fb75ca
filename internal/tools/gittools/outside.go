package gittools

import (
	"context"
	"slices"
)

// editedOutside lists the unstaged files of the repository that are not in the workspace.
func (c *committer) editedOutside(ctx context.Context) ([]string, error) {
	if c.plan.prefix == "" {
		return nil, nil
	}
	return c.fields(ctx, "ls-files", "-z", "--modified", "--", ":/", ":!.")
}

// keepEditsVisible has Git look again at those of edited that now pass for unchanged.
//
// An edit that kept a file's size and time stamp shows only while the index is
// no newer than the file. Git marks such files whenever it writes the index,
// but in the sandbox it cannot see those outside the workspace.
func (c *committer) keepEditsVisible(ctx context.Context, edited []string) error {
	still, err := c.editedOutside(ctx)
	var hidden []string
	for _, path := range edited {
		if !slices.Contains(still, path) {
			hidden = append(hidden, literal(path))
		}
	}
	if err != nil || len(hidden) == 0 {
		return err
	}
	entries, err := c.fields(ctx, append([]string{"ls-files", "-z", "--stage", "--full-name", "--"}, hidden...)...)
	if err == nil {
		// Setting an entry to what it is clears its size and time stamp.
		c.run(ctx, step{args: []string{"update-index", "-z", "--index-info"}, paths: entries})
	}
	return err
}
