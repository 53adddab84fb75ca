package change

import (
	"context"
	"path"
)

func (j *Journal) inIgnoredFolder(ctx context.Context, rel string) bool {
	rules := &ignoreRules{ctx: ctx, journal: j}
	for folder := path.Dir(rel); folder != "."; folder = path.Dir(folder) {
		if rules.ignores(folder) && !j.tracks(ctx, folder) {
			return true
		}
	}
	return false
}
