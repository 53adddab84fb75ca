package git

import (
	"os"
	"strings"

	"ambit/internal/proc"
)

// In returns a Client for another folder, such as a submodule. It takes no program from this Client's folder either.
func (c *Client) In(dir string) *Client {
	if dir == c.dir {
		return c
	}
	return New(dir, proc.SetEnv(c.environ, "PATH="+strings.Join(searchPath(c.dir, c.environ), string(os.PathListSeparator))))
}
