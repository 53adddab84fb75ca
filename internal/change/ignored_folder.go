package change

import (
	"context"
	"path"
)

// InIgnoredFolder reports whether a path with slashes lies in a folder that Git ignores and of which it tracks nothing.
func (j *Journal) InIgnoredFolder(ctx context.Context, rel string) bool {
	rules := &ignoreRules{ctx: ctx, journal: j}
	for folder := path.Dir(rel); folder != "."; folder = path.Dir(folder) {
		if rules.ignores(folder) && !j.tracks(ctx, folder) {
			return true
		}
	}
	return false
}
