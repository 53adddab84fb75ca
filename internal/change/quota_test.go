package change

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ambit/internal/change/blob"
	"ambit/internal/msg"
	"ambit/internal/testenv"
)

const testQuota = 1 << 20

func bulk(seed any, kilobytes int) string {
	return strings.Repeat(" ", kilobytes<<10) + fmt.Sprint(seed)
}

func (f *fixture) staysUnderQuota() {
	f.t.Helper()
	var used int64
	must(f.t, filepath.Walk(f.folder, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() && info.Name() != reserveFile {
			used += info.Size()
		}
		return err
	}))
	if used > f.quota {
		f.t.Fatalf("%d bytes are used of %d", used, f.quota)
	}
}

func runIDs(runs []Run) (ids []string) {
	for _, run := range runs {
		ids = append(ids, run.ID)
	}
	return ids
}

func TestTheOldestRunsOfAnyWorkspaceMakeRoom(t *testing.T) {
	t.Parallel()
	idle := plain(t, nil).withSmallQuota()
	idle.edit("oldest", "a", bulk("idle", 200))
	f := attach(t, testenv.Dir(t, map[string]string{"a": "start"}), idle.folder, testQuota)
	for i := range 8 {
		f.edit(fmt.Sprint("run", i), "a", bulk(i, 200))
		f.staysUnderQuota()
	}
	equal(t, "runs of the idle workspace", idle.runs(), nil)
	kept := runIDs(f.runs())
	if len(kept) < 2 || len(kept) > 4 {
		t.Fatalf("kept %v", kept)
	}
	for i, id := range kept {
		equal(t, "run", id, fmt.Sprint("run", 7-i))
		f.undo(Selection{})
		equal(t, "content", strings.TrimSpace(f.read("a")), fmt.Sprint(6-i))
	}
}

func TestEvictionSparesACommandRunningElsewhere(t *testing.T) {
	t.Parallel()
	for _, background := range []bool{false, true} {
		busy := plain(t, map[string]string{"a": bulk("busy", 300)}).withSmallQuota()
		before := busy.picture()
		c := busy.begin("r", background)
		busy.shell("rm a")
		f := attach(t, testenv.Dir(t, nil), busy.folder, testQuota)
		for i := range 6 {
			f.edit(fmt.Sprint("run", i), "a", bulk(i, 150))
		}
		busy.finish(c)
		busy.undo(Selection{Confirmed: true})
		busy.looksLike(before)
	}
}

func TestAnEvictedBaselineIsCopiedAgain(t *testing.T) {
	t.Parallel()
	first := plain(t, map[string]string{"a": bulk("first", 600)}).withSmallQuota()
	before := first.picture()
	first.command("idle", "true")
	attach(t, testenv.Dir(t, map[string]string{"b": bulk("second", 600)}), first.folder, testQuota).command("idle", "true")
	equal(t, "copies", len(first.copies()), 0)
	first.command("r", "rm a")
	first.staysUnderQuota()
	first.undoes(before)
}

func TestAFolderLargerThanTheQuotaSaysWhatIsNotCovered(t *testing.T) {
	t.Parallel()
	files := map[string]string{"notes": "small"}
	for i := range 30 {
		files[fmt.Sprintf("data/%02d", i)] = bulk(i, 100+i)
	}
	f := plain(t, files).withSmallQuota()
	equal(t, "stated", f.stated(), []string{"data/ (too much to copy)"})

	outcome := f.command("r", "rm notes data/00 data/29")
	f.staysUnderQuota()
	equal(t, "named", outcome.Uncovered, []string{"data/29 (too much to copy)"})
	equal(t, "restored", f.undo(Selection{}).Restored, []string{"data/00", "notes"})

	f.shell("rm data/0* data/1* data/2[0-5]")
	equal(t, "stated once there is room", f.stated(), nil)
}

func TestOneRunCannotOutgrowTheQuota(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"a": "start"}).withSmallQuota()
	mentions(t, f.Apply(t.Context(), origin("r"), f.propose("a", bulk("x", 2000))), "quota of 1 MB")
	for i := range 5 {
		c := f.begin("r", false)
		f.write(fmt.Sprint("generated", i), bulk(i, 300))
		f.write("a", fmt.Sprint(i))
		f.finish(c)
		f.staysUnderQuota()
	}
	mentions(t, f.undo(Selection{}).Restored, "generated0", "generated4")
	equal(t, "content", f.read("a"), "start")
}

func TestRemovingMoreCleanFilesThanTheQuotaHoldsNamesTheRest(t *testing.T) {
	t.Parallel()
	f := repo(t, map[string]string{"a": bulk("a", 600), "b": bulk("b", 600)}).withSmallQuota()
	equal(t, "named", f.command("r", "rm a b").Uncovered, []string{"b (could not be copied from Git)"})
	f.staysUnderQuota()
	equal(t, "restored", f.undo(Selection{}).Restored, []string{"a"})
}

func TestAKillWhileSavingLeavesRepositoriesAndNoStrayCopies(t *testing.T) {
	t.Parallel()
	f := plain(t, scenarioFiles())
	f.git("clone", "--quiet", testenv.Repo(t, map[string]string{"lib": "1"}), "nested")
	before := f.picture()
	f.write("huge", "")
	must(t, os.Truncate(filepath.Join(f.work, "huge"), 100*blob.MaxSize))
	equal(t, "killed", f.killAt(0, "foreground"), true)

	equal(t, "stated", f.stated(), []string{"huge (too much to copy)"})
	f.command("r", "rm huge")
	equal(t, "unfinished copies", len(pictureOf(t, f.data.path("incoming"))), 1)
	f.withSmallQuota().staysUnderQuota()
	f.looksLike(before)
}

func TestMuchCopyingIsAnnouncedAndDoneOnce(t *testing.T) {
	t.Parallel()
	files := map[string]string{}
	for i := range noticeableFiles {
		files[fmt.Sprint(i)] = fmt.Sprint(i % 3)
	}
	f := plain(t, files)
	for _, want := range []string{"Saving 500 files", ""} {
		first := ""
		c, err := f.reopen().Begin(t.Context(), origin("r"), Command{Progress: func(notice *msg.Message) { first += notice.Text }})
		must(t, err)
		f.finish(c)
		equal(t, "progress", fmt.Sprintf("%.16s", first), want)
	}
}

// withDeletedNote is a workspace whose run "tidy" holds the only copy of a note.
func withDeletedNote(t *testing.T) *fixture {
	f := plain(t, map[string]string{"note": "only copy"}).withSmallQuota()
	f.command("tidy", "rm note")
	return f
}

func (f *fixture) stillHasTheNote() {
	f.t.Helper()
	f.staysUnderQuota()
	f.undo(Selection{Run: "tidy"})
	equal(f.t, "note", f.read("note"), "only copy")
}

func TestRebuildsEvictTheirOwnOutputAndNoRun(t *testing.T) {
	t.Parallel()
	for runs, before := range map[int]string{45: "43", 3: "29"} {
		f := withDeletedNote(t)
		for i := range 45 {
			c := f.begin(fmt.Sprint("build", i*runs/45), false)
			f.write("binary", bulk(i, 100))
			equal(t, "uncovered", f.finish(c).Uncovered, nil)
		}
		equal(t, "runs", len(f.runs()), runs+1)
		f.undo(Selection{})
		equal(t, "the build before", strings.TrimSpace(f.read("binary")), before)
		f.stillHasTheNote()
	}
}

func TestARunWhoseOutputWasDroppedIsUndoneWithoutIt(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"binary": "none yet"}).withSmallQuota()
	for i := range 6 {
		c := f.begin(fmt.Sprint("run", i), false)
		f.write("binary", bulk(i, 250))
		f.write("source", fmt.Sprint(i))
		f.finish(c)
	}
	var conflicts []Conflict
	for range 5 {
		conflicts = append(conflicts, f.undo(Selection{}).Conflicts...)
	}
	equal(t, "source", f.read("source"), "0")
	mentions(t, conflicts, "{binary a command made that version")
}

func TestALargeFileOfTheUsersIsNotTakenForOutput(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"video": bulk("video", 100)}).withSmallQuota()
	f.command("copy", "cp video copy")
	f.command("remove", "rm video copy")
	for i := range 12 {
		c := f.begin("build", false)
		f.write("binary", bulk(i, 100))
		f.finish(c)
	}
	equal(t, "restored", f.undo(Selection{Run: "remove"}).Restored, []string{"copy", "video"})
}

func TestLookingAtOtherFoldersEvictsNoRun(t *testing.T) {
	t.Parallel()
	for _, busy := range []bool{false, true} {
		f := withDeletedNote(t)
		for i := range 3 {
			other := attach(t, testenv.Dir(t, map[string]string{"data": bulk(i, 600)}), f.folder, testQuota)
			c := other.begin("ls", false)
			if busy {
				defer other.finish(c)
			} else {
				other.finish(c)
			}
		}
		f.stillHasTheNote()
	}
}

func TestDroppingAnOnlyCopyIsTold(t *testing.T) {
	t.Parallel()
	f := withDeletedNote(t)
	other := attach(t, testenv.Dir(t, map[string]string{"a": "start"}), f.folder, testQuota)
	var told []string
	for i := range 6 {
		p := other.propose("a", bulk(i, 200))
		p.Progress = func(notice *msg.Message) { told = append(told, notice.Text) }
		must(t, other.Apply(t.Context(), origin(fmt.Sprint("run", i)), p))
	}
	mentions(t, told, "In another workspace: To stay under", "(tidy)", "replaced: note.", "(run0", "replaced: a.")
	equal(t, "told again", other.recovered(), nil)
	mentions(t, f.recovered(), "(tidy)", "only copy", "note")
	equal(t, "told again", f.recovered(), nil)
}
