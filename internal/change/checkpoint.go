package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/gofrs/flock"

	"ambit/internal/change/durable"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

// outcomeBudget is how many bytes of files an Outcome shows diffs for.
const outcomeBudget = 2 << 20

// Command describes what a Checkpoint is for.
type Command struct {
	// Label names the command to the user. It is stored, so it holds no secret.
	Label string
	// Background lets other writers take the write lock while the command runs.
	Background bool
	// Unsandboxed says that it runs without a sandbox, and so would obey what a confined one has planted.
	Unsandboxed bool
	// Intercepted says that Checkpoint.BeforeChange will see each of its changes.
	Intercepted bool
	// ConfirmLoss, if set, asks whether it may destroy what cannot be saved. It is given the first such file, and asked once.
	ConfirmLoss func(*msg.Message) bool
	// Progress, if set, is told of waiting, of copying, and of whatever undo
	// turns out not to cover beyond what Uncovered said.
	Progress func(*msg.Message)
}

// Checkpoint is the workspace as it was before a command. Finish must follow:
// unless the command is in the background, it holds the workspace's write lock.
type Checkpoint struct {
	journal *Journal
	marker  *step
	// repositories made by unsandboxed commands are not quarantined.
	unsandboxed bool
	tree        Tree
	preserver   *preserver
	finished    atomic.Bool
	// Exactly one of lock and alive is set.
	lock  *writeLock
	alive *flock.Flock
}

// Outcome is what changed while a command ran.
type Outcome struct {
	Changes []tool.FileChange
	tool.Unlisted
	// Warnings are sentences on what was quarantined or refused. They come with an error, too.
	Warnings []*msg.Message
}

// Begin ensures that every covered file could be restored, even if this
// process is killed before Finish.
func (j *Journal) Begin(ctx context.Context, origin Origin, command Command) (*Checkpoint, error) {
	w, err := j.acquireLock(ctx, origin.Run, command.Progress)
	if err != nil {
		return nil, err
	}
	c := &Checkpoint{journal: j, unsandboxed: command.Unsandboxed}
	defer func() {
		if c.lock == nil {
			w.release()
		}
	}()
	for _, notice := range j.takeNotices() {
		w.progress(notice)
	}
	if command.Unsandboxed {
		if err := w.quarantineRunning(ctx); err != nil {
			return nil, fmt.Errorf("the command was not run: %w", err)
		}
	}
	if err := c.begin(ctx, w, origin, command); err != nil {
		return nil, fmt.Errorf("the command was not run, because the workspace could not be saved for undo: %w", err)
	}
	if !command.Background {
		c.lock = w
	}
	return c, nil
}

func (c *Checkpoint) begin(ctx context.Context, w *writeLock, origin Origin, command Command) error {
	head := make(chan string, 1)
	go func() { head <- w.head(ctx, origin.Run) }()
	round := durable.NewSyncGroup()
	defer func() { _ = round.Wait() }() // nothing stays open after an error
	if err := w.refresh(ctx, round); err != nil {
		return err
	}
	seen, err := w.cachedScan()
	if err != nil {
		return err
	}
	if err := w.repairCopies(ctx, round, seen.baseline); err != nil {
		return err
	}
	if c.tree, err = w.tree(ctx); err != nil {
		return err
	}
	if fresh := w.state(w.uncovered(seen.baseline, command.Intercepted)); len(fresh) > 0 {
		w.progress(msg.New("undo.uncovered", "Undo does not cover {files}.", fresh))
	}
	c.marker = w.newStep(DuringCommand, origin)
	c.marker.Label, c.marker.Head = command.Label, <-head
	if command.Background {
		c.marker.How = DuringBackground
		if c.alive, err = tryLock(w.data.alivePath(c.marker.name())); err != nil {
			return err
		}
	}
	c.preserver = &preserver{
		journal: w.Journal, baseline: seen.baseline, dir: w.data.preservedPath(c.marker.name()),
		confirm: command.ConfirmLoss, seen: map[string]bool{}, unsaved: map[string]bool{}, packages: packageFolders{w.root, seen.baseline.Tracked, map[string]bool{}},
	}
	if err = w.fault("mark"); err == nil {
		err = errors.Join(w.data.write(round, runningSteps, c.marker), round.Wait(), ctx.Err())
	}
	if err != nil {
		c.release()
		return errors.Join(err, w.data.dropMarker(c.marker.name()))
	}
	return nil
}

// refresh brings the baseline up to date. What has changed is the user's, unless a background command runs.
func (w *writeLock) refresh(ctx context.Context, round *durable.SyncGroup) error {
	watching, err := w.backgroundMarker()
	if err != nil {
		return err
	}
	if watching != nil {
		if _, err := w.recordDifferences(ctx, watching, DuringBackground, nil); err != nil && !errors.Is(err, errNoBaseline) {
			return err
		}
	}
	seen, err := w.cachedScan()
	if err != nil || watching != nil && seen.baseline != nil && !seen.baseline.Stale {
		return err
	}
	now, err := w.scanWorkspace(ctx, cmp.Or(seen.preview, seen.baseline), false)
	if err != nil {
		return err
	}
	if err := w.capture(ctx, round, now); err != nil {
		return err
	}
	return w.saveBaseline(round, seen, now)
}

// Tree is what the workspace held before the command.
func (c *Checkpoint) Tree() Tree { return c.tree }

// Finish records what changed and quarantines what a confined command planted,
// also if ctx has ended. A background command's Finish waits for the lock; if ctx
// ends first, or after any error, the next writer goes on as it would after a crash.
func (c *Checkpoint) Finish(ctx context.Context, mask func(string) string) (Outcome, error) {
	if c.finished.Swap(true) {
		return Outcome{}, errors.New("the checkpoint is finished already")
	}
	defer c.release()
	refusals := c.preserver.close()
	c.marker.ended = true
	t := c.lock
	if t == nil {
		var err error
		if t, err = c.journal.acquireLock(ctx, c.marker.Origin.Run, nil); err != nil {
			return Outcome{}, err
		}
	}
	defer t.release()
	outcome, err := c.finish(context.WithoutCancel(ctx), t, mask)
	outcome.Warnings = append(outcome.Warnings, refusals...)
	if err != nil {
		return outcome, fmt.Errorf("what the command changed could not be recorded yet, and will be looked for before the next change: %w", err)
	}
	return outcome, nil
}

func (c *Checkpoint) finish(ctx context.Context, w *writeLock, mask func(string) string) (outcome Outcome, err error) {
	var steps []*step
	if steps, outcome.Warnings, err = w.review(ctx, c.marker, c.marker.How); err != nil {
		return outcome, err
	}
	if c.unsandboxed {
		err = w.acceptRepositoriesSince(ctx, c.tree)
	}
	if err = errors.Join(err, w.fault("unmark")); err != nil {
		return outcome, err
	}
	c.release()
	if err := w.data.dropMarker(c.marker.name()); err != nil {
		return outcome, err
	}
	h := fold(steps)
	outcome.AddUncovered(h.gaps)
	d := describer{w.data.blobs, mask, outcomeBudget}
	for _, change := range w.overview(ctx, h) {
		outcome.Changes = append(outcome.Changes, d.describe(change))
	}
	return outcome, nil
}

func (c *Checkpoint) release() {
	if c.alive != nil {
		_ = c.alive.Close()
	}
}

// alivePath is the file that a background command's process keeps locked.
func (d dataDir) alivePath(marker stepName) string {
	return filepath.Join(d.path(runningSteps), fmt.Sprint("alive.", marker.seq))
}

// isLive says whether a command's process is still there. A foreground
// command's would hold the lock.
func (w *writeLock) isLive(marker stepName) bool {
	if marker.how != DuringBackground {
		return false
	}
	lock, err := tryLock(w.data.alivePath(marker))
	if lock != nil {
		_ = lock.Close()
	}
	return lock == nil && err == nil
}

func (d dataDir) dropMarker(marker stepName) error {
	for _, path := range []string{d.alivePath(marker), d.confinementPath(marker), d.preservedPath(marker), d.stepPath(runningSteps, marker)} {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return nil
}

// backgroundMarker is that of the newest background command, or nil.
func (w *writeLock) backgroundMarker() (*step, error) {
	names, err := w.data.list(runningSteps)
	if err != nil || len(names) == 0 {
		return nil, err
	}
	return w.data.read(runningSteps, names[len(names)-1])
}

// watchBackground is called before and after Ambit itself writes, so that a
// background command is credited with neither more nor less than it may have done.
func (w *writeLock) watchBackground(ctx context.Context, own []entry) error {
	marker, err := w.backgroundMarker()
	if err != nil || marker == nil {
		return err
	}
	if _, err := w.recordDifferences(ctx, marker, DuringBackground, own); !errors.Is(err, errNoBaseline) {
		return err
	}
	return nil
}

// commandSteps reads the steps of the command that began at a Seq.
func (d dataDir) commandSteps(began int64) ([]*step, error) {
	names, err := d.list(doneSteps)
	if err != nil {
		return nil, err
	}
	return d.readAll(slices.DeleteFunc(names, func(n stepName) bool { return n.began != began }))
}
