package change

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"

	"ambit/internal/change/scan"
)

const lockPoll = 10 * time.Millisecond

// turn is the right to write to a workspace and its shelf.
type turn struct {
	*Journal
	lock *flock.Flock
	// run is the run at work, which the quota does not evict.
	run string
	// progress is never nil.
	progress func(string)
	// unsaved is a snapshot whose copies are needed though no file names them yet.
	unsaved *scan.Snapshot
}

// tryLock returns nil if someone else, in this process or another, has the lock.
func tryLock(path string) (*flock.Flock, error) {
	lock := flock.New(path, flock.SetPermissions(0o600))
	if locked, err := lock.TryLock(); err != nil || !locked {
		return nil, err
	}
	return lock, nil
}

func (s shelf) tryLock() (*flock.Flock, error) { return tryLock(s.path("lock")) }

// takeTurn waits for the turn. If it is free, it is taken even after ctx has ended.
func (j *Journal) takeTurn(ctx context.Context, run string, progress func(string)) (*turn, error) {
	for waited := time.Duration(0); ; waited += lockPoll {
		if t, err := j.tryTurn(ctx, run, progress); t != nil || err != nil {
			return t, err
		}
		if waited == time.Second && progress != nil {
			progress("Waiting for another run that is changing this workspace.")
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("another run was changing this workspace: %w", ctx.Err())
		case <-time.After(lockPoll):
		}
	}
}

// tryTurn returns nil if the turn is taken.
func (j *Journal) tryTurn(ctx context.Context, run string, progress func(string)) (taken *turn, err error) {
	if err := j.prepare(); err != nil {
		return nil, err
	}
	lock, err := j.shelf.tryLock()
	if lock == nil {
		return nil, err
	}
	if progress == nil {
		progress = func(string) {}
	}
	t := &turn{Journal: j, lock: lock, run: run, progress: progress}
	defer func() {
		if taken == nil {
			t.end()
		}
	}()
	if err := j.shelf.prepare(); err != nil {
		return nil, err
	}
	if err := t.recover(context.WithoutCancel(ctx)); err != nil {
		return nil, err
	}
	return t, nil
}

func (t *turn) end() { _ = t.lock.Close() }

// nextSeq is later than that of every step so far.
func (t *turn) nextSeq() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lastSeq == 0 {
		if names, _ := t.shelf.list(doneSteps); len(names) > 0 {
			t.lastSeq = names[len(names)-1].seq
		}
	}
	t.lastSeq = max(time.Now().UnixNano(), t.lastSeq+1)
	return t.lastSeq
}

// newStep begins a record.
func (t *turn) newStep(how How, origin Origin) *step {
	seq := t.nextSeq()
	return &step{Seq: seq, Began: seq, How: how, Origin: origin}
}

// newFolderMode finds what the umask leaves by making a folder, since reading
// the umask means changing it for all threads.
func (t *turn) newFolderMode() (fs.FileMode, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.folderMode == 0 {
		probe := t.shelf.path("umask")
		_ = os.Remove(probe)
		if err := os.Mkdir(probe, fs.ModePerm); err != nil {
			return 0, err
		}
		info, err := os.Stat(probe)
		if err = errors.Join(err, os.Remove(probe)); err != nil {
			return 0, err
		}
		t.folderMode = info.Mode().Perm()
	}
	return t.folderMode, nil
}
