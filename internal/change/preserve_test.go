package change

import (
	"maps"
	"path/filepath"
	"testing"

	"ambit/internal/proc/intercept"
)

func TestPreservedFilesOutliveACrashAndABackgroundCommand(t *testing.T) {
	t.Parallel()
	for n, crashed := 0, true; crashed; n++ {
		for _, background := range []bool{false, true} {
			f := plain(t, map[string]string{".gitignore": "data/\n", "data/only": "the only copy"})
			before := f.picture()
			crashed = f.crashAt(n, func(f *fixture) error {
				c := f.begin("r", background)
				defer c.release()
				if c.lock != nil {
					defer c.lock.release()
				}
				must(t, c.BeforeChange(intercept.Call{Op: intercept.Remove, Path: filepath.Join(f.work, "data", "only")}))
				f.shell("rm data/only")
				if must(t, f.fault("mid-command")); background {
					_, err := f.Undo(t.Context(), Selection{Run: "another"}) // it looks at the workspace first
					mentions(t, err, "another")
				}
				equal(t, "uncovered", f.finish(c).Uncovered, nil)
				return nil
			})
			if f.recovered(); !maps.Equal(f.picture(), before) {
				f.undo(Selection{Confirmed: true})
			}
			f.looksLike(before)
			left, _ := filepath.Glob(filepath.Join(f.data.path(runningSteps), "preserved.*"))
			equal(t, "leftovers", left, nil)
		}
	}
}
