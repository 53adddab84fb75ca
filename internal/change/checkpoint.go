package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/gofrs/flock"

	"ambit/internal/change/durable"
	"ambit/internal/tool"
)

// outcomeBudget is how many bytes of files an Outcome shows diffs for.
const outcomeBudget = 2 << 20

// Command describes what a Checkpoint is for.
type Command struct {
	// Label names the command to the user. It is stored, so it holds no secret.
	Label string
	// Background lets other writers have their turns while the command runs.
	Background bool
	// Unsandboxed says that it runs without a sandbox, and so would obey what a confined one has planted.
	Unsandboxed bool
	// Progress, if set, is told of waiting, of copying, and of whatever undo
	// turns out not to cover beyond what Uncovered said.
	Progress func(string)
}

// Checkpoint is the workspace as it was before a command. Finish must follow:
// unless the command is in the background, it holds the workspace's turn.
type Checkpoint struct {
	journal *Journal
	marker  *step
	// unconfined commands vouch for the repositories that they make.
	unconfined bool
	tree       Tree
	finished   atomic.Bool
	// Exactly one of turn and alive is set.
	turn  *turn
	alive *flock.Flock
}

// Outcome is what changed while a command ran.
type Outcome struct {
	Changes []tool.FileChange
	// Uncovered names, each with the reason, what is known to have changed but cannot be undone.
	Uncovered []string
	// Warnings are sentences on what was quarantined. They come with an error, too.
	Warnings []string
}

// Begin sees to it that every covered file could be restored, even if this
// process is killed before Finish.
func (j *Journal) Begin(ctx context.Context, origin Origin, command Command) (*Checkpoint, error) {
	t, err := j.takeTurn(ctx, origin.Run, command.Progress)
	if err != nil {
		return nil, err
	}
	c := &Checkpoint{journal: j, unconfined: command.Unsandboxed}
	defer func() {
		if c.turn == nil {
			t.end()
		}
	}()
	for _, notice := range j.takeNotices() {
		t.progress(notice)
	}
	if command.Unsandboxed {
		if err := t.clearWay(ctx); err != nil {
			return nil, fmt.Errorf("the command was not run: %w", err)
		}
	}
	if err := c.begin(ctx, t, origin, command); err != nil {
		return nil, fmt.Errorf("the command was not run, because the workspace could not be saved for undo: %w", err)
	}
	if !command.Background {
		c.turn = t
	}
	return c, nil
}

func (c *Checkpoint) begin(ctx context.Context, t *turn, origin Origin, command Command) error {
	head := make(chan string, 1)
	go func() { head <- t.head(ctx, origin.Run) }()
	round := durable.NewSyncGroup()
	defer func() { _ = round.Wait() }() // nothing stays open after an error
	if err := t.refresh(ctx, round); err != nil {
		return err
	}
	seen, err := t.sighting()
	if err != nil {
		return err
	}
	c.tree = treeOf(seen.baseline)
	if fresh := t.state(t.uncovered(seen.baseline)); len(fresh) > 0 {
		t.progress("Undo does not cover " + strings.Join(fresh, ", ") + ".")
	}
	c.marker = t.newStep(DuringCommand, origin)
	c.marker.Label, c.marker.Head = command.Label, <-head
	if command.Background {
		c.marker.How = DuringBackground
		if c.alive, err = tryLock(t.shelf.alivePath(c.marker.name())); err != nil {
			return err
		}
	}
	if err = t.fault("mark"); err == nil {
		err = errors.Join(t.shelf.write(round, runningSteps, c.marker), round.Wait(), ctx.Err())
	}
	if err != nil {
		c.release()
		return errors.Join(err, t.shelf.dropMarker(c.marker.name()))
	}
	return nil
}

// refresh brings the baseline up to date. What has changed is the user's, unless a background command runs.
func (t *turn) refresh(ctx context.Context, round *durable.SyncGroup) error {
	watching, err := t.backgroundMarker()
	if err != nil {
		return err
	}
	if watching != nil {
		if _, err := t.settle(ctx, watching, DuringBackground, nil); err != nil && !errors.Is(err, errNoBaseline) {
			return err
		}
	}
	seen, err := t.sighting()
	if err != nil || watching != nil && seen.baseline != nil && !seen.baseline.Stale {
		return err
	}
	now, err := t.survey(ctx, cmp.Or(seen.preview, seen.baseline), false)
	if err != nil {
		return err
	}
	if err := t.capture(ctx, round, now); err != nil {
		return err
	}
	return t.saveBaseline(round, seen, now)
}

// Tree is what the scan before the command saw.
func (c *Checkpoint) Tree() Tree { return c.tree }

// Finish records what changed and quarantines what a confined command planted,
// also if ctx has ended. A background command's Finish waits for the turn; if ctx
// ends first, or after any error, the next turn goes on as it would after a crash.
func (c *Checkpoint) Finish(ctx context.Context, mask func(string) string) (Outcome, error) {
	if c.finished.Swap(true) {
		return Outcome{}, errors.New("the checkpoint is finished already")
	}
	defer c.release()
	t := c.turn
	if t == nil {
		var err error
		if t, err = c.journal.takeTurn(ctx, c.marker.Origin.Run, nil); err != nil {
			return Outcome{}, err
		}
	}
	defer t.end()
	outcome, err := c.finish(context.WithoutCancel(ctx), t, mask)
	if err != nil {
		return outcome, fmt.Errorf("what the command changed could not be recorded yet, and will be looked for before the next change: %w", err)
	}
	return outcome, nil
}

func (c *Checkpoint) finish(ctx context.Context, t *turn, mask func(string) string) (outcome Outcome, err error) {
	var steps []*step
	if steps, outcome.Warnings, err = t.review(ctx, c.marker, c.marker.How); err != nil {
		return outcome, err
	}
	if c.unconfined {
		err = t.vouchSince(c.tree)
	}
	if err = errors.Join(err, t.fault("unmark")); err != nil {
		return outcome, err
	}
	c.release()
	if err := t.shelf.dropMarker(c.marker.name()); err != nil {
		return outcome, err
	}
	h := fold(steps)
	outcome.Uncovered = h.gaps
	d := describer{t.shelf.blobs, mask, outcomeBudget}
	for _, change := range condense(h.entries()) {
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
func (s shelf) alivePath(marker stepName) string {
	return filepath.Join(s.path(runningSteps), fmt.Sprint("alive.", marker.seq))
}

// isLive says whether a command's process is still there. A foreground
// command's would have the turn.
func (t *turn) isLive(marker stepName) bool {
	if marker.how != DuringBackground {
		return false
	}
	lock, err := tryLock(t.shelf.alivePath(marker))
	if lock != nil {
		_ = lock.Close()
	}
	return lock == nil && err == nil
}

func (s shelf) dropMarker(marker stepName) error {
	for _, path := range []string{s.alivePath(marker), s.confinementPath(marker), s.stepPath(runningSteps, marker)} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// backgroundMarker is that of the newest background command, or nil.
func (t *turn) backgroundMarker() (*step, error) {
	names, err := t.shelf.list(runningSteps)
	if err != nil || len(names) == 0 {
		return nil, err
	}
	return t.shelf.read(runningSteps, names[len(names)-1])
}

// watchBackground is called before and after Ambit itself writes, so that a
// background command is credited with neither more nor less than it may have done.
func (t *turn) watchBackground(ctx context.Context, own []entry) error {
	marker, err := t.backgroundMarker()
	if err != nil || marker == nil {
		return err
	}
	if _, err := t.settle(ctx, marker, DuringBackground, own); !errors.Is(err, errNoBaseline) {
		return err
	}
	return nil
}

// commandSteps reads the steps of the command that began at a Seq.
func (s shelf) commandSteps(began int64) ([]*step, error) {
	names, err := s.list(doneSteps)
	if err != nil {
		return nil, err
	}
	return s.readAll(slices.DeleteFunc(names, func(n stepName) bool { return n.began != began }))
}
