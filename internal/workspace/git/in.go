package git

import (
	"os"
	"slices"
	"strings"

	"ambit/internal/proc"
)

// In returns a Client for another folder, such as a submodule. It takes no program from this Client's folder either.
func (c *Client) In(dir string) *Client {
	if dir == c.dir {
		return c
	}
	c.othersMu.Lock()
	defer c.othersMu.Unlock()
	if c.others[dir] == nil {
		c.others[dir] = New(dir, proc.SetEnv(c.environ, "PATH="+strings.Join(searchPath(c.dir, c.environ), string(os.PathListSeparator))))
	}
	return c.others[dir]
}

// Distrusting returns a Client for the same folder that takes no program from the other folders either.
func (c *Client) Distrusting(dirs ...string) *Client {
	dir := c.dir
	for _, other := range slices.Concat(dirs, []string{dir}) {
		c = c.In(other)
	}
	return c
}
