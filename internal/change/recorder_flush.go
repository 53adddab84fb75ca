package change

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"ambit/internal/change/swap"
	"ambit/internal/proc/intercept"
)

const (
	// A path is flushed once the command has left it alone for quietTime. From then on, a change to it is someone else's.
	quietTime = 100 * time.Millisecond
	// The pause between two flushes grows by pauseGrowth with each, up to longestPause.
	pauseGrowth  = 10 * time.Millisecond
	longestPause = 2 * time.Second
	// Generated files are flushed once the whole command has been quiet for idleTime.
	idleTime = 2 * time.Second
	// requestQuietTime is quietTime while someone waits for the flush, and requestLimit how long they wait.
	requestQuietTime = 20 * time.Millisecond
	requestLimit     = 10 * time.Second
)

// flushScope says which pending paths a flush takes. Only the last takes a file that is open for writing.
type flushScope byte

const (
	// quietPaths leaves generated files until the whole command is quiet.
	quietPaths flushScope = iota
	// sourcePaths, which leaves them out, comes before another step.
	sourcePaths
	// allPaths comes before the history is relied on.
	allPaths
	endedCommand
)

// flusher flushes a running command: now and then, and whenever another writer in any process asks for that.
type flusher struct {
	// mutex is held for a whole flush, and guards the fields up to woken.
	mutex sync.Mutex
	steps []*step
	shown allowance

	// woken is nil until the flusher has started.
	woken   chan struct{}
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// flushAddress names an abstract socket, which leaves nothing behind. All that a connection can do is cause a flush.
func (d dataDir) flushAddress(marker stepName) string {
	return fmt.Sprintf("@ambit/undo/%s/%d", filepath.Base(d.dir), marker.seq)
}

// flushCommands has the running intercepted commands record what they have changed. The caller must not hold the write lock.
func (j *Journal) flushCommands(ctx context.Context, scope flushScope) {
	names, _ := j.data.list(runningSteps) // taking the lock reports that
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	for _, name := range names {
		if name.how != intercepted {
			continue
		}
		// Nobody listens for a command that has changed nothing, or whose process is gone.
		if conn, err := new(net.Dialer).DialContext(ctx, "unix", j.data.flushAddress(name)); err == nil {
			stop := context.AfterFunc(ctx, func() { conn.Close() })
			_, _ = conn.Write([]byte{byte(scope)})
			_, _ = io.Copy(io.Discard, conn) // it closes when it is done
			stop()
			conn.Close()
		}
	}
}

// wake starts the flusher with the command's first change. The caller holds the recorder's mutex.
func (f *flusher) wake(r *recorder) {
	if f.woken == nil {
		var ctx context.Context
		ctx, f.cancel = context.WithCancel(context.Background())
		f.woken = make(chan struct{}, 1)
		f.running.Go(func() { r.flushWhileRunning(ctx) })
		if listener, err := new(net.ListenConfig).Listen(ctx, "unix", r.journal.data.flushAddress(r.marker.name())); err == nil {
			context.AfterFunc(ctx, func() { listener.Close() })
			f.running.Go(func() { r.flushOnRequest(ctx, listener) })
		}
	}
	select {
	case f.woken <- struct{}{}:
	default:
	}
}

func (r *recorder) flushWhileRunning(ctx context.Context) {
	for pause := quietTime; ctx.Err() == nil; {
		r.mutex.Lock()
		idle := len(r.pending) == 0
		r.mutex.Unlock()
		if idle {
			select {
			case <-r.flusher.woken:
			case <-ctx.Done():
			}
		}
		select {
		case <-time.After(pause):
			steps, _ := r.flush(ctx, quietPaths) // the paths stay pending, and the last flush reports it
			pause = min(quietTime+time.Duration(steps)*pauseGrowth, longestPause)
		case <-ctx.Done():
		}
	}
}

func (r *recorder) flushOnRequest(ctx context.Context, listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		scope := make([]byte, 1)
		_ = conn.SetDeadline(time.Now().Add(time.Second))
		if _, err := conn.Read(scope); err == nil {
			r.awaitLastCall()
			_, _ = r.flush(ctx, min(flushScope(scope[0]), allPaths))
		}
		conn.Close()
	}
}

// stop ends the flushes, once no more calls can come.
func (r *recorder) stop() {
	r.mutex.Lock()
	cancel := r.flusher.cancel
	r.mutex.Unlock()
	if cancel != nil {
		cancel()
		r.flusher.running.Wait()
	}
}

func (r *recorder) close() {
	r.stop()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.files.close()
	if r.log != nil && r.log.file != nil {
		r.log.file.Close()
	}
}

// flush takes the write lock only if there is something to record. It returns how many steps the command has by then.
func (r *recorder) flush(ctx context.Context, scope flushScope) (steps int, err error) {
	r.flusher.mutex.Lock()
	defer r.flusher.mutex.Unlock()
	if scope == endedCommand {
		r.flusher.shown = allowance{}
	}
	var (
		taken   stepInput
		written map[string]ownWrite
	)
	if r.hasReady(scope) {
		taken, written, err = r.writeLocked(ctx, scope)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if err != nil {
		r.putBack(taken.paths)
	}
	maps.Copy(r.written, written)
	if scope == allPaths {
		// What is there now may have to be restored, and older runs have made way.
		clear(r.written)
		r.room = nil
	}
	return len(r.flusher.steps), err
}

// writeLocked looks at the paths only once it has the write lock, so that a later step never tells of an earlier state.
func (r *recorder) writeLocked(ctx context.Context, scope flushScope) (taken stepInput, written map[string]ownWrite, err error) {
	w, err := r.journal.acquireLock(ctx, r.marker.Origin.Run, nil)
	if err != nil {
		return taken, nil, err
	}
	defer w.release()
	if taken = r.take(scope); len(taken.paths) > 0 {
		written, err = r.writeStep(ctx, w, DuringCommand, taken)
	}
	return taken, written, err
}

func (r *recorder) hasReady(scope flushScope) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if scope == endedCommand {
		return len(r.pending) > 0
	}
	return len(r.ready(scope)) > 0
}

// ready lists the pending paths that a step can have now, sorted.
func (r *recorder) ready(scope flushScope) []*pendingPath {
	quiet, withGenerated := requestQuietTime, scope >= allPaths
	if scope == quietPaths {
		quiet, withGenerated = quietTime, time.Since(r.lastCall) >= idleTime
	}
	var taken []*pendingPath
	movesWait := false
	for _, p := range r.pending {
		if scope == endedCommand || (p.Generated == "" || withGenerated) && time.Since(p.called) >= quiet {
			taken = append(taken, p)
		} else {
			movesWait = movesWait || p.moved
		}
	}
	slices.SortFunc(taken, func(a, b *pendingPath) int { return strings.Compare(a.Path, b.Path) })
	if scope == endedCommand {
		return taken
	}
	return r.withoutBusy(taken, movesWait)
}

// take removes from the pending paths those that are ready, and notes what they hold now.
func (r *recorder) take(scope flushScope) stepInput {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	taken := r.ready(scope)
	r.files.statAll(taken)
	for _, p := range taken {
		delete(r.pending, p.Path)
		delete(r.written, p.Path)
		if others := slices.DeleteFunc(r.exposed[p.Stat.Inode], func(other *pendingPath) bool { return other == p }); len(others) > 0 {
			r.exposed[p.Stat.Inode] = others
		} else {
			delete(r.exposed, p.Stat.Inode)
		}
	}
	return stepInput{taken, slices.Clone(r.movedIn)}
}

// withoutBusy leaves out the paths that the command may still be changing, and all that moved if one of those is among them.
func (r *recorder) withoutBusy(paths []*pendingPath, movesWait bool) []*pendingPath {
	// A call that was let through may not have been carried out yet.
	maps.DeleteFunc(r.calls, func(_ uint32, call *intercept.Progress) bool { return call.HasReturned() })
	r.files.statAll(paths)
	view, user := swap.NewView(r.journal.root), os.Geteuid()
	paths = slices.DeleteFunc(paths, func(p *pendingPath) bool {
		p.calls = slices.DeleteFunc(p.calls, (*intercept.Progress).HasEnded)
		// Only a file's owner can tell whether it is open for writing.
		busy := len(p.calls) > 0 || isFile(p.now) && (user != 0 && int(p.now.UID) != user || view.HasWriter(p.Path))
		movesWait = movesWait || busy && p.moved
		return busy
	})
	return slices.DeleteFunc(paths, func(p *pendingPath) bool { return p.moved && movesWait })
}

// putBack keeps the older original of a path that the command has gone for again.
func (r *recorder) putBack(taken []*pendingPath) {
	for _, p := range taken {
		if newer := r.pending[p.Path]; newer != nil {
			p.called, p.calls = newer.called, newer.calls
		}
		r.pending[p.Path] = p
		if isFile(p.Stat) && p.isExposed() {
			r.exposed[p.Stat.Inode] = append(r.exposed[p.Stat.Inode], p)
		}
	}
}
