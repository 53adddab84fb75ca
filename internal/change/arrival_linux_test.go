package change

import (
	"fmt"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestUndoSparesWhatWasMovedFromDeepInAnIgnoredCache(t *testing.T) {
	t.Parallel()
	files := map[string]string{".gitignore": "data/\n", "data/CACHEDIR.TAG": "", "data/deep/report": "only ", "data/set/rows": "copy", "src/a": "a", "b": "b"}
	for i := range 300 {
		files[fmt.Sprint("data/", i)] = ""
	}
	f := plain(t, files)
	var st unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, f.work, 0, unix.STATX_BTIME, &st) != nil || st.Mask&unix.STATX_BTIME == 0 {
		t.Skip("this file system does not record when a file was made")
	}
	time.Sleep(100 * time.Millisecond) // the files must be older than the kernel's clock is coarse
	outcome := f.command("r", "mv data/deep/report data/set .; mv src lib; mv b c; cp c b; cp -p data/1 copied; ln data/2 linked")
	mentions(t, outcome.Uncovered, "report (moved here", "set/ (moved here")
	f.undo(Selection{})
	equal(t, "left", f.holds("lib", "c", "copied", "linked"), nil)
	equal(t, "files", f.read("report")+f.read("set/rows")+f.read("src/a"), "only copya")
}
