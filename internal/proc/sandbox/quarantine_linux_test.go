package sandbox

import (
	"path/filepath"
	"testing"
)

func TestAWatchlistKnowsWhereCommandsCanWrite(t *testing.T) {
	at(t, confined, func(t *testing.T, r *rig) {
		list := r.sandbox().watchlist(r.run(r.command(`true`)).layout)
		otherCache := filepath.Join(filepath.Dir(r.sandbox().workspaceData()), "other", "cache")
		for _, path := range []string{r.path("work/sub"), otherCache, r.sandbox().private.temp(), "/dev/shm/a"} {
			if !list.MayWrite(path) {
				t.Errorf("%s counts as out of reach", path)
			}
		}
		r.equal(list.MayWrite(r.path("elsewhere")), false)
	})
}
