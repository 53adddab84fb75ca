package git

import "context"

// Excludes returns the path of the user's own ignore file, which may not exist, or "" outside a repository.
func (c *Client) Excludes(ctx context.Context) string {
	current, err := c.current(ctx)
	if err != nil {
		return ""
	}
	return current.excludes
}
