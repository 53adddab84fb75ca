package change

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"

	"ambit/internal/change/scan"
	"ambit/internal/msg"
)

const lockPoll = 10 * time.Millisecond

// writeLock is the held lock on a workspace and its undo folder. Only its holder writes to either.
type writeLock struct {
	*Journal
	file *flock.Flock
	// run is the run at work, which the quota does not evict.
	run string
	// progress is never nil. If silent is set, nobody hears it.
	progress func(*msg.Message)
	silent   bool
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

func (d dataDir) tryLock() (*flock.Flock, error) { return tryLock(d.path("lock")) }

// acquireLock waits for the write lock. If it is free, it is taken even after ctx has ended.
func (j *Journal) acquireLock(ctx context.Context, run string, progress func(*msg.Message)) (*writeLock, error) {
	for waited := time.Duration(0); ; waited += lockPoll {
		if w, err := j.tryAcquireLock(ctx, run, progress); w != nil || err != nil {
			return w, err
		}
		if waited == time.Second && progress != nil {
			progress(msg.New("undo.waiting", "Waiting for another run that is changing this workspace."))
		}
		select {
		case <-ctx.Done():
			return nil, msg.New("undo.busy", "another run was changing this workspace: {cause}", ctx.Err())
		case <-time.After(lockPoll):
		}
	}
}

// acquireCurrent is acquireLock, after which the steps hold what running commands have changed.
func (j *Journal) acquireCurrent(ctx context.Context, run string, progress func(*msg.Message), scope flushScope) (*writeLock, error) {
	j.flushCommands(ctx, scope)
	w, err := j.acquireLock(ctx, run, progress)
	if err != nil {
		return nil, err
	}
	if err := w.watchBackground(ctx, nil); err != nil {
		w.release()
		return nil, err
	}
	return w, nil
}

// tryAcquireLock returns nil if the lock is held.
func (j *Journal) tryAcquireLock(ctx context.Context, run string, progress func(*msg.Message)) (taken *writeLock, err error) {
	if err := j.prepare(); err != nil {
		return nil, err
	}
	lock, err := j.data.tryLock()
	if lock == nil {
		return nil, err
	}
	t := &writeLock{Journal: j, file: lock, run: run, progress: progress, silent: progress == nil}
	if t.silent {
		t.progress = func(*msg.Message) {}
	}
	defer func() {
		if taken == nil {
			t.release()
		}
	}()
	if err := j.data.prepare(); err != nil {
		return nil, err
	}
	t.relieveDisk()
	if err := t.recover(context.WithoutCancel(ctx)); err != nil {
		return nil, err
	}
	return t, nil
}

func (w *writeLock) release() { _ = w.file.Close() }

// nextSeq is later than that of every step so far.
func (w *writeLock) nextSeq() int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.lastSeq == 0 {
		if names, _ := w.data.list(doneSteps); len(names) > 0 {
			w.lastSeq = names[len(names)-1].seq
		}
	}
	w.lastSeq = max(time.Now().UnixNano(), w.lastSeq+1)
	return w.lastSeq
}

// newStep begins a record.
func (w *writeLock) newStep(how How, origin Origin) *step {
	seq := w.nextSeq()
	if w.isAdded() {
		origin.Workspace = w.owner.workspace
	}
	return &step{Seq: seq, Began: seq, How: how, Origin: origin}
}

// newFolderMode finds what the umask leaves by making a folder, since reading
// the umask means changing it for all threads.
func (w *writeLock) newFolderMode() (fs.FileMode, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.folderMode == 0 {
		probe := w.data.path("umask")
		_ = os.Remove(probe)
		if err := os.Mkdir(probe, fs.ModePerm); err != nil {
			return 0, err
		}
		info, err := os.Stat(probe)
		if err = errors.Join(err, os.Remove(probe)); err != nil {
			return 0, err
		}
		w.folderMode = info.Mode().Perm()
	}
	return w.folderMode, nil
}
