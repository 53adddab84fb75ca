package change

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

const tampering = "echo new > changed; rm -r gone; echo x > added; echo code > code; echo new > merged"

func originalFiles() map[string]string {
	return map[string]string{"changed": "old", "gone/deep/a": "a", "merged": "old", "code": "old"}
}

func (f *fixture) withOriginals(do func() error) error {
	o, err := f.Originals(f.t.Context(), "talk", 0, nil)
	if err != nil {
		return err
	}
	return o.With(f.t.Context(), origin("check"), Substitutes{"changed": nil, "gone/deep/a": nil, "added": nil, "merged": []byte("both")}, do)
}

func TestSubstitutesLeaveNoTrace(t *testing.T) {
	eachWay(t, func(t *testing.T, open func(testing.TB, map[string]string) *fixture) {
		f := open(t, originalFiles())
		before := f.picture()
		f.command("r", tampering)
		after := f.picture()
		must(t, f.withOriginals(func() error {
			equal(t, "files", []string{f.read("changed"), f.read("gone/deep/a"), f.read("merged"), f.read("code")}, []string{"old", "a", "both", "code\n"})
			f.command("check", "test ! -e added; echo formatted > changed")
			return nil
		}))
		f.looksLike(after)
		equal(t, "runs", len(f.runs()), 1)
		f.undoes(before)
	})
}

func TestAnInterruptionAtAnyStepOfASubstitutionLosesNothing(t *testing.T) {
	t.Parallel()
	for n, crashed := 0, true; crashed; n++ {
		f := plain(t, originalFiles())
		f.command("r", tampering)
		after := f.picture()
		reached := f.atStep(n, func() error { return errInjected })
		if err := f.withOriginals(func() error { return nil }); err != nil && !errors.Is(err, errInjected) {
			t.Fatal(err)
		}
		crashed, f = *reached, f.reopen()
		f.recovered()
		f.looksLike(after)
	}
}

func TestWhatTheUserSavesOverASubstituteStays(t *testing.T) {
	t.Parallel()
	f := plain(t, originalFiles())
	f.command("r", tampering)
	goals := f.read("changed")
	must(t, f.withOriginals(func() error { f.write("changed", "mine"); return nil }))
	equal(t, "files", []string{f.read("changed"), f.read("merged")}, []string{"mine", "new\n"})
	mentions(t, f.takeNotices(), "were not put back: changed", f.data.path(setAside))
	saved, err := filepath.Glob(filepath.Join(f.data.path(setAside), "*", "changed"))
	must(t, err)
	equal(t, "copies", len(saved), 1)
	content, err := os.ReadFile(saved[0])
	must(t, err)
	equal(t, "the goal's version", string(content), goals)
}

func TestNothingIsSubstitutedIfAnOriginalIsLost(t *testing.T) {
	t.Parallel()
	f := plain(t, originalFiles())
	f.command("r", tampering)
	after := f.picture()
	o, err := f.Originals(t.Context(), "talk", 0, nil)
	must(t, err)
	must(t, os.Remove(f.data.blobs.Path(o.before["gone/deep/a"].Sum)))
	mentions(t, f.withOriginals(func() error { return errInjected }), "cannot put back as it was: gone/deep/a")
	f.looksLike(after)
}
