package change

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"ambit/internal/msg"
	"ambit/internal/testenv"
)

func (f *fixture) coverage() Coverage {
	f.t.Helper()
	coverage, err := f.Coverage(f.t.Context())
	must(f.t, err)
	return coverage
}

func (f *fixture) stated() []string {
	f.t.Helper()
	return msg.Texts(f.coverage().messages())
}

func places(coverage Coverage) (paths []string) {
	for _, place := range coverage.Unprotected {
		paths = append(paths, place.Path)
	}
	return paths
}

// tryWith runs a script for which a Coverage was accepted, unless Begin fails.
func (f *fixture) tryWith(accepted Coverage, script string) error {
	f.t.Helper()
	c, err := f.Begin(f.t.Context(), origin("r"), Command{Accepted: &accepted})
	if err == nil {
		f.shell(script)
		f.finish(c)
	}
	return err
}

func TestUnprotectedFilesAreNamedByFewLastingPlaces(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{".gitignore": "data/\n"}).withSmallQuota()
	add := func(pattern string, count int) []string {
		for i := range count {
			f.writeSparse(fmt.Sprintf(pattern, i), 2*testQuota)
		}
		return places(f.coverage())
	}
	equal(t, "an ignored folder", add("app/data/raw/%d", 2), []string{"app/data/"})
	equal(t, "few files", add("media/clips/%d", 2), []string{"app/data/", "media/clips/0", "media/clips/1"})
	equal(t, "many files", add("media/clips/%d", namedGaps), []string{"app/", "media/"})
	equal(t, "many at the top", add("%d", namedGaps), []string{"./"})
	must(t, f.tryWith(f.coverage(), "true"))
}

func TestACommandIsNotRunIfMoreIsUnprotectedThanWasAccepted(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{".gitignore": "data/\n"}).withSmallQuota()
	f.writeSparse("data/old", 2*testQuota)
	accepted := f.coverage()
	f.writeSparse("data/new", 2*testQuota)
	must(t, f.tryWith(accepted, "true"))

	f.writeSparse("database", 2*testQuota)
	mentions(t, f.tryWith(accepted, "rm database"), "was not run", "there is no copy of database (too much to copy)")
	accepted = f.coverage()
	equal(t, "places", places(accepted), []string{"data/", "database"})
	must(t, f.tryWith(accepted, "rm database"))
}

func TestAFileForWhichTheQuotaHasNoRoomIsAskedAboutFromThenOn(t *testing.T) {
	t.Parallel()
	busy := plain(t, map[string]string{"a": bulk("busy", 600)}).withSmallQuota()
	defer busy.finish(busy.begin("holds the quota", true))
	f := attach(t, testenv.Dir(t, map[string]string{"rows": bulk("rows", 600)}), busy.folder, testQuota)
	mentions(t, f.tryWith(f.coverage(), "rm rows"), "there is no copy of rows (beyond the undo quota")
	for range 2 {
		must(t, f.tryWith(f.coverage(), "true"))
	}
}

func TestAnUnreadableFileIsUnprotected(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"closed": "1"})
	path := filepath.Join(f.work, "closed")
	must(t, os.Chmod(path, 0))
	if _, err := os.ReadFile(path); err == nil {
		t.Skip("this user can read any file")
	}
	equal(t, "stated", f.stated(), []string{"closed (unreadable)"})
	must(t, f.tryWith(f.coverage(), "chmod 600 closed"))
	equal(t, "stated once it can be read", f.reopen().stated(), nil)
}

func TestACommandThatNobodyWasAskedAboutTellsOnceWhatIsNotCovered(t *testing.T) {
	t.Parallel()
	f := plain(t, nil).withSmallQuota()
	f.writeSparse("video", 2*testQuota)
	var told []string
	for range 2 {
		c, err := f.Begin(t.Context(), origin("r"), Command{Progress: func(notice *msg.Message) { told = append(told, notice.Text) }})
		must(t, err)
		f.finish(c)
	}
	equal(t, "told", told, []string{"Undo does not cover video (too much to copy)."})
}
