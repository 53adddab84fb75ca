package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"ambit/internal/change/durable"
	"ambit/internal/msg"
	"ambit/internal/proc/intercept"
	"ambit/internal/proc/sandbox"
	"ambit/internal/tool"
)

// outcomeBudget is how many bytes of files an Outcome shows diffs for.
const outcomeBudget = 2 << 20

// Command describes what a Checkpoint is for.
type Command struct {
	// Label names the command to the user. It is stored, so it holds no secret.
	Label string
	// Background lets other writers take the write lock while a scanned command runs.
	Background bool
	// Unsandboxed says that it runs without a sandbox, and so would obey what a confined one has planted.
	Unsandboxed bool
	// Intercepted says that Checkpoint.BeforeChange will see each of its changes. Then nothing is scanned, and no lock is held.
	Intercepted bool
	// WritesGit says that it can write the real Git folders, which are then compared before and after it, unless it runs in the background.
	WritesGit bool
	// Unguarded says that the caller needs neither Tree nor EnterSandbox, which spares listing the workspace.
	Unguarded bool
	// ConfirmLoss, if set, asks whether it may destroy what cannot be saved. It is given the first such file, and asked once.
	ConfirmLoss func(*msg.Message) bool
	// Accepted, if set, is what the user knows that a scan does not cover. Begin fails if more of their files are unprotected.
	Accepted *Coverage
	// Progress, if set, is told of waiting, of copying, and without Accepted of what a scan does not cover.
	Progress func(*msg.Message)

	// watched lists the working trees that another folder's checkpoint compares.
	watched []string
	// started is as in step.
	started int64
}

// Checkpoint follows a command from before it starts. Finish must follow: for a
// scanned command in the foreground, it holds the workspace's write lock.
type Checkpoint struct {
	journal *Journal
	marker  *step
	tree    Tree
	// recorder is nil for a scanned command.
	recorder *recorder
	watches  []gitWatch
	gitSteps []*step
	finished atomic.Bool
	// reported is the Seq of the last step that an Outcome has told of.
	reported int64
	// inherited are the command's steps in this run, from before it was handed over, that no Outcome has told of.
	inherited []*step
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
	// Quarantined lists what was taken away after an intercepted command.
	Quarantined []sandbox.Quarantined
}

// Begin ensures that what the command changes could be restored, even if this process is killed before Finish.
func (j *Journal) Begin(ctx context.Context, origin Origin, command Command) (*Checkpoint, error) {
	head := make(chan string, 1)
	go func() { head <- j.head(ctx, origin.Run) }()
	j.flushCommands(ctx, sourcePaths)
	w, err := j.acquireLock(ctx, origin.Run, command.Progress)
	if err != nil {
		return nil, err
	}
	c := &Checkpoint{journal: j}
	defer func() {
		if c.lock == nil {
			w.release()
		}
	}()
	for _, notice := range j.placed(j.takeNotices()) {
		w.progress(notice)
	}
	if command.Unsandboxed {
		if err := w.quarantineRunning(ctx); err != nil {
			return nil, fmt.Errorf("the command was not run: %w", err)
		}
	}
	if err := c.begin(ctx, w, origin, command, head); err != nil {
		return nil, fmt.Errorf("the command was not run, because the workspace could not be saved for undo: %w", err)
	}
	if c.alive == nil {
		c.lock = w
	}
	return c, nil
}

func (c *Checkpoint) begin(ctx context.Context, w *writeLock, origin Origin, command Command, head <-chan string) (err error) {
	round := durable.NewSyncGroup()
	defer func() { _ = round.Wait() }() // nothing stays open after an error
	how := DuringCommand
	switch {
	case command.Intercepted:
		how, err = intercepted, w.watchBackground(ctx, nil)
	case command.Background:
		how = DuringBackground
		fallthrough
	default:
		err = w.prepareBaseline(ctx, round, command)
	}
	if err == nil && !command.Unguarded {
		c.tree, err = w.Tree(ctx)
	}
	if err != nil {
		return err
	}
	c.marker = w.newStep(how, origin)
	c.marker.Intercepted, c.marker.Started = command.Intercepted, command.started
	c.marker.Label, c.marker.Head, c.marker.Unconfined = command.Label, <-head, command.Unsandboxed
	if err = w.fault("mark"); err == nil {
		err = errors.Join(w.data.writeMarker(round, c.marker), round.Wait(), ctx.Err())
	}
	if err == nil && how != DuringCommand {
		c.alive, err = tryLock(w.data.alivePath(c.marker.name()))
	}
	if err != nil {
		return errors.Join(err, w.data.dropMarker(c.marker.name(), c.alive))
	}
	if command.WritesGit && !command.Background {
		c.watchRepositories(ctx, w, command.watched)
	}
	if command.Intercepted {
		c.recorder = w.newRecorder(ctx, c.marker)
		c.recorder.confirm = command.ConfirmLoss
	}
	return nil
}

// BeforeChange is an intercepted command's intercept.Handler. It refuses a call that would destroy what cannot be saved, unless the user agrees.
func (c *Checkpoint) BeforeChange(call intercept.Call) error { return c.recorder.beforeChange(call) }

// Tree is what the workspace held before the command.
func (c *Checkpoint) Tree() Tree { return c.tree }

// Finish records what changed and quarantines what a confined command planted, also if ctx has ended.
// It may have to wait for the lock. If ctx ends well before it gets that, or after any error, the next writer goes on as it would after a crash.
func (c *Checkpoint) Finish(ctx context.Context, mask func(string) string) (outcome Outcome, err error) {
	if c.finished.Swap(true) {
		return Outcome{}, ErrFinished
	}
	defer c.release()
	waiting, stop := withGrace(ctx)
	defer stop()
	ctx = context.WithoutCancel(ctx)
	var steps []*step
	if c.recorder != nil {
		steps, err = c.recorder.finish(waiting, &outcome)
	} else {
		steps, outcome.Warnings, err = c.finishScanned(waiting)
	}
	if err == nil {
		err = c.finishWatches(waiting)
	}
	if err == nil {
		err = c.journal.fault("unmark")
	}
	if err == nil {
		err = c.journal.data.dropMarker(c.marker.name(), c.alive)
	}
	if err != nil {
		return outcome, fmt.Errorf("what the command changed could not be recorded yet, and will be looked for before the next change: %w", err)
	}
	c.describe(ctx, slices.Concat(withoutGit(steps), c.gitSteps), mask, &outcome)
	return outcome, nil
}

// describe adds the steps that have not been reported to an outcome.
func (c *Checkpoint) describe(ctx context.Context, steps []*step, mask func(string) string, outcome *Outcome) {
	steps = slices.DeleteFunc(steps, func(st *step) bool { return c.reported != 0 && st.Seq <= c.reported })
	for _, st := range steps {
		c.reported = max(c.reported, st.Seq)
	}
	h := fold(slices.Concat(c.inherited, steps))
	c.inherited = nil
	outcome.AddUncovered(h.gaps)
	for _, g := range h.changedRepositories() {
		for _, part := range c.journal.gitParts(g.worktree, g.net()) {
			outcome.AddGit(part.Map(mask))
		}
	}
	d := c.journal.newDescriber(mask, outcomeBudget)
	for _, change := range c.journal.overview(ctx, h) {
		outcome.Changes = append(outcome.Changes, d.describe(change))
	}
}

// withGrace returns a context that ends a little after ctx, so that a cancelled command can still wait out a short write.
func withGrace(ctx context.Context) (context.Context, func()) {
	const grace = 2 * time.Second
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return later, func() { stop(); cancel() }
}

func (c *Checkpoint) release() {
	if c.recorder != nil {
		c.recorder.close()
	}
	if c.alive != nil {
		_ = c.alive.Close()
	}
	if c.lock != nil {
		c.lock.release()
	}
}
