package names

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"ambit/internal/testenv"
	"ambit/internal/workspace/dirfd"
)

// watchAlone gives the Index an inotify instance of its own, and has it watch from the start.
func (r *rig) watchAlone() {
	w := &watcher{}
	top, err := dirfd.Open(r.root)
	must(r.t, err)
	defer top.Close()
	if !top.HasReliableTimes() || !w.open() {
		testenv.Missing(r.t, "inotify")
	}
	r.t.Cleanup(func() {
		r.top.each(w.remove)
		_, _ = unix.Close(w.inotify), unix.Close(w.mounts)
	})
	r.watcher, r.checksLeft = w, 0
}

// overflow fills the kernel's queue, so that what follows causes no event.
func (r *rig) overflow() {
	text, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	must(r.t, err)
	length, err := strconv.Atoi(strings.TrimSpace(string(text)))
	must(r.t, err)
	if length > 1<<16 {
		r.t.Skip("the queue is too long to fill")
	}
	files := []string{"overflow0", "overflow1"} // equal events in a row count as one
	r.create(files...)
	for i := range length + 1 {
		must(r.t, os.Chmod(r.path(files[i%2]), 0o600))
	}
	must(r.t, errors.Join(os.Remove(r.path(files[0])), os.Remove(r.path(files[1]))))
}

// shuffler does random things inside a folder and beside it. Many of them fail.
type shuffler struct {
	*rand.Rand
	inside, outside string
}

func (s shuffler) name() string {
	names := strings.Fields("a a b b c home node_modules .env .ssh .git .claude .github hooks AGENTS.md .docker config.json HEAD HEAD commondir objects refs")
	return names[s.IntN(len(names))]
}

// folder picks one that exists.
func (s shuffler) folder() string {
	dir := s.inside
	if s.IntN(5) == 0 {
		dir = s.outside
	}
	for s.IntN(4) > 0 {
		entries, _ := os.ReadDir(dir)
		if len(entries) > 0 {
			if e := entries[s.IntN(len(entries))]; e.IsDir() {
				dir = filepath.Join(dir, e.Name())
			}
		}
	}
	return dir
}

func (s shuffler) path() string { return filepath.Join(s.folder(), s.name()) }

func (s shuffler) step() string {
	a, b := s.path(), s.path()
	if entries, _ := os.ReadDir(filepath.Dir(b)); len(entries) > 0 {
		b = filepath.Join(filepath.Dir(b), entries[s.IntN(len(entries))].Name())
	}
	switch s.IntN(12) {
	case 0, 1:
		return fmt.Sprint("create ", a, unix.Mknod(a, unix.S_IFREG|0o600, 0))
	case 2, 3, 4:
		return fmt.Sprint("mkdir ", a, os.Mkdir(a, 0o700), os.Mkdir(filepath.Join(a, s.name()), 0o700))
	case 5:
		return fmt.Sprint("link ", a, os.Symlink("nowhere", a))
	case 6:
		return fmt.Sprint("remove ", b, os.RemoveAll(b))
	case 7:
		return fmt.Sprint("renew ", b, os.RemoveAll(b), os.MkdirAll(filepath.Join(b, s.name()), 0o700))
	case 8:
		return fmt.Sprint("exchange ", a, " ", b, unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE))
	}
	return fmt.Sprint("move ", b, " ", a, unix.Rename(b, a))
}

func TestAnIndexEqualsAFreshListingAfterRandomChanges(t *testing.T) {
	t.Parallel()
	for seed, way := range []string{"times", "watches", "watches from midway", "few watches", "overflow", "shared watches"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.watchAlone()
			s := shuffler{rand.New(rand.NewPCG(uint64(seed), 1)), r.dir, t.TempDir()}
			other := open(t, r.dir)
			switch way {
			case "times":
				r.watcher = nil
			case "watches from midway":
				r.checksLeft = 200
			case "few watches":
				r.watcher.maxWatches = 8
			case "shared watches":
				other.watcher, other.checksLeft = r.watcher, 0
				t.Cleanup(func() { other.top.each(r.watcher.remove) })
			}
			for round := range 100 {
				if round%50 == 25 {
					time.Sleep(dirfd.CoarseClock) // only now are the times of folders relied on
					r.expectCurrent("a pause")
				}
				if way == "overflow" && round%50 == 25 {
					r.overflow()
				}
				var steps []string
				for range 1 + s.IntN(12) {
					steps = append(steps, s.step())
				}
				if way == "shared watches" && s.IntN(3) == 0 {
					other.expectCurrent(strings.Join(steps, "\n"))
				}
				r.expectCurrent(strings.Join(steps, "\n"))
			}
			if watched := way != "times"; r.watching != watched || way == "watches" && r.top.due || way == "overflow" && r.watcher.losses < 2 {
				t.Errorf("the way was not tested: watching %v, due %v", r.watching, r.top.due)
			}
		})
	}
}

func TestChangesDuringAnUpdateShowInTheNext(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.watchAlone()
	s := shuffler{rand.New(rand.NewPCG(1, 2)), r.dir, t.TempDir()}
	for range 20 {
		var writer sync.WaitGroup
		writer.Go(func() {
			for range 50 {
				s.step()
			}
		})
		for range 5 {
			r.update()
		}
		writer.Wait()
		r.expectCurrent("changes during updates")
	}
}

func TestANameMadeWhileItsFolderIsListedIsSeen(t *testing.T) {
	t.Parallel()
	r := newRig(t, "a/b/x", "z/moved/.env")
	r.watchAlone()
	// By the time that a/b is judged, a has been listed.
	entries, err := r.Update(t.Context(), func(folder string) bool {
		if folder == "a/b" {
			_ = os.Rename(r.path("z/moved"), r.path("a/moved")) // the check below shows a failure
		}
		return false
	})
	must(t, err)
	if len(entries) != 1 || entries[0] != (Entry{"a/moved/.env", 0, Sensitive}) {
		t.Errorf("got %v", entries)
	}
}

func TestOrdinaryFilesCauseNoListing(t *testing.T) {
	t.Parallel()
	r := newRig(t, "a/b/x")
	r.watchAlone()
	r.update()
	r.create("a/b/y.go", "z.txt")
	must(t, os.Remove(r.path("a/b/x")))
	if changes, _ := r.watcher.take(r.inbox); len(changes) > 0 {
		t.Errorf("%d folders would be listed", len(changes))
	}
}

func TestAFullInboxLosesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, "a/x")
	r.watchAlone()
	r.update()
	for i := range maxChanges {
		r.inbox.put(change{r.top, strconv.Itoa(i)})
	}
	r.create("a/.env")
	r.expect(Sensitive, "a/.env")
}

func TestWatchesEndWithTheirFolderOrTheirIndex(t *testing.T) {
	t.Parallel()
	r := newRig(t, "a/b/x", "c/d/x")
	r.watchAlone()
	w := r.watcher
	watches := func() int {
		w.mu.Lock()
		defer w.mu.Unlock()
		return len(w.watches)
	}
	dropped := &rig{Index: New(r.root, ""), t: t}
	dropped.watcher, dropped.checksLeft = w, 0
	dropped.update()
	must(t, os.Rename(r.path("c"), filepath.Join(t.TempDir(), "c")))
	dropped.update()
	if watches() != 3 {
		t.Errorf("%d watches for three folders", watches())
	}
	for dropped.Index = nil; watches() > 0; runtime.Gosched() {
		runtime.GC()
	}
}
