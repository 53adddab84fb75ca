package change

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"ambit/internal/change/durable"
	"ambit/internal/msg"
	"ambit/internal/proc/intercept"
)

// ErrFinished says that a command has ended.
var ErrFinished = errors.New("the checkpoint is finished already")

// Resume is Begin for a background command that is about to get input. What it changes from now on belongs to origin's run,
// and counts as begun after since, so that an undo of what follows that position takes it back.
// open lists the files that it has open for writing, each as the call that would open it. The warnings are about its earlier work.
func (all *Checkpoints) Resume(ctx context.Context, origin Origin, since Position, command Command, open func() []intercept.Call) (warnings []*msg.Message, _ error) {
	all.using.Lock()
	defer all.using.Unlock()
	for i, c := range all.each {
		var err error
		switch {
		case c.finished.Load():
			err = ErrFinished
		case c.marker.Origin.Run == origin.Run && Position(c.marker.Began) > since:
			err = c.check(ctx, command)
		default:
			var earlier []*msg.Message
			earlier, err = all.handOver(ctx, i, origin, command, open)
			warnings = append(warnings, c.journal.placed(earlier)...)
		}
		if err != nil {
			return warnings, err
		}
	}
	return warnings, nil
}

// check makes the checks of Begin again.
func (c *Checkpoint) check(ctx context.Context, command Command) error {
	if c.recorder != nil {
		return nil
	}
	c.journal.flushCommands(ctx, sourcePaths)
	w, err := c.journal.acquireLock(ctx, c.marker.Origin.Run, command.Progress)
	if err != nil {
		return err
	}
	defer w.release()
	if command.Unsandboxed {
		if err := w.quarantineRunning(ctx); err != nil {
			return err
		}
	}
	round := durable.NewSyncGroup()
	return errors.Join(w.prepareBaseline(ctx, round, command), round.Wait())
}

// handOver replaces one folder's checkpoint. The new one begins first, so that a crash finds at least one.
func (all *Checkpoints) handOver(ctx context.Context, i int, origin Origin, command Command, open func() []intercept.Call) ([]*msg.Message, error) {
	old, data := all.each[i], all.each[i].journal.data
	command.started = old.marker.started()
	next, err := old.journal.Begin(ctx, origin, command)
	if err != nil {
		return nil, err
	}
	all.changing.Lock()
	defer all.changing.Unlock()
	// The sandbox protects only what was there at the start, so the rules of that time go on holding.
	if rules := data.confinement(old.marker.name()); rules != nil {
		err = data.writeConfinement(next.marker.name(), rules)
	}
	if err == nil && old.recorder != nil {
		err = next.recorder.takeOver(old.recorder, open)
	}
	ending := next
	if err == nil {
		all.each[i], ending = next, old
	}
	_ = os.Remove(data.confinementPath(ending.marker.name())) // if it stays, the quarantine comes early
	reported, inherited := old.reported, old.inherited
	outcome, unfinished := ending.Finish(ctx, func(string) string { return "" })
	if err == nil && unfinished == nil && old.marker.Origin.Run == origin.Run {
		next.inherited, unfinished = old.stepsAfter(reported)
		next.inherited = slices.Concat(inherited, next.inherited)
	}
	if unfinished != nil {
		outcome.Warnings = append(outcome.Warnings, msg.New("undo.failed", "Undo: {cause}", unfinished))
	}
	return outcome.Warnings, err
}

// takeOver saves the files to which the command can write with no further call. No call may come meanwhile.
func (r *recorder) takeOver(old *recorder, open func() []intercept.Call) error {
	old.awaitLastCall()
	r.mayHaveCreated.Store(old.mayHaveCreated.Load())
	for _, call := range open() {
		if err := r.beforeChange(call); err != nil {
			r.takeRefusals() // no change was refused
			return fmt.Errorf("the command has a file open that undo cannot save: %w", err)
		}
	}
	return nil
}

// awaitLastCall gives a call that was let through the time to take effect.
func (r *recorder) awaitLastCall() {
	r.mutex.Lock()
	settling := requestQuietTime - time.Since(r.lastCall)
	r.mutex.Unlock()
	time.Sleep(settling)
}

// SoFar records what a background command has changed since it was resumed, and returns all that it has not returned
// before. Finish leaves those changes out. A file that an intercepted command still has open for writing comes later.
func (all *Checkpoints) SoFar(ctx context.Context, mask func(string) string) (Outcome, error) {
	all.using.Lock()
	defer all.using.Unlock()
	return all.collect(func(c *Checkpoint) (Outcome, error) { return c.soFar(ctx, mask) })
}

func (c *Checkpoint) soFar(ctx context.Context, mask func(string) string) (outcome Outcome, err error) {
	if c.finished.Load() {
		return outcome, nil
	}
	if c.recorder != nil {
		c.recorder.awaitLastCall()
		_, err = c.recorder.flush(ctx, allPaths)
		outcome.Warnings = c.recorder.takeRefusals()
	} else {
		err = c.scanAsCommand(ctx)
	}
	if err != nil {
		return outcome, err
	}
	steps, err := c.stepsAfter(c.reported)
	if err == nil {
		c.describe(ctx, steps, mask, &outcome)
	}
	return outcome, err
}

// stepsAfter reads the checkpoint's steps that follow a Seq.
func (c *Checkpoint) stepsAfter(seq int64) ([]*step, error) {
	names, err := c.journal.data.list(doneSteps)
	if err != nil {
		return nil, err
	}
	return c.journal.data.readAll(slices.DeleteFunc(names, func(n stepName) bool { return n.began != c.marker.Began || n.seq <= seq }))
}

// scanAsCommand records the differences as it would after a command in the foreground.
func (c *Checkpoint) scanAsCommand(ctx context.Context) error {
	w, err := c.journal.acquireLock(ctx, c.marker.Origin.Run, nil)
	if err != nil {
		return err
	}
	defer w.release()
	_, err = w.recordDifferences(context.WithoutCancel(ctx), c.marker, DuringCommand, nil)
	return err
}

// earlierSteps reads the steps that a command made before it was handed over.
func (d dataDir) earlierSteps(marker *step) []*step {
	if marker.Started == 0 {
		return nil
	}
	names, _ := d.list(doneSteps) // what cannot be read shows nothing
	steps, _ := d.readAll(slices.DeleteFunc(names, func(n stepName) bool { return n.began < marker.Started || n.began >= marker.Began }))
	return slices.DeleteFunc(steps, func(st *step) bool { return st.started() != marker.Started })
}
