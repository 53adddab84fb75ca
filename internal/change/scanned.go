package change

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"ambit/internal/change/durable"
	"ambit/internal/change/scan"
	"ambit/internal/msg"
)

// prepareBaseline saves the workspace as it is before a scanned command.
func (w *writeLock) prepareBaseline(ctx context.Context, round *durable.SyncGroup, command Command) error {
	if err := w.refresh(ctx, round); err != nil {
		return err
	}
	seen, err := w.cachedScan()
	if err != nil {
		return err
	}
	return w.checkCoverage(seen.baseline, command.Accepted)
}

// finishScanned leaves the write lock with the Checkpoint. ctx only bounds the wait for that.
func (c *Checkpoint) finishScanned(ctx context.Context) (steps []*step, warnings []*msg.Message, err error) {
	if c.lock == nil {
		if c.lock, err = c.journal.acquireLock(ctx, c.marker.Origin.Run, nil); err != nil {
			return nil, nil, err
		}
	}
	ctx = context.WithoutCancel(ctx)
	steps, warnings, err = c.lock.review(ctx, c.marker, c.marker.How)
	if err == nil && c.marker.Unconfined {
		err = c.lock.acceptRepositoriesSince(ctx, c.tree)
	}
	return steps, warnings, err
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
	if err != nil {
		return err
	}
	lost := w.lostCopies(seen.baseline)
	if watching != nil && seen.baseline != nil && !seen.baseline.Stale && lost == nil {
		return nil
	}
	now, err := w.scanWorkspace(ctx, cmp.Or(seen.preview, seen.baseline), scan.Options{Lost: lost})
	if err != nil {
		return err
	}
	if err := w.capture(ctx, round, now, cloneOthers); err != nil {
		return err
	}
	return w.saveBaseline(round, seen, now, &step{Seq: w.nextSeq()})
}

// backgroundMarker is that of the newest scanned command in the background, or nil.
func (j *Journal) backgroundMarker() (*step, error) {
	names, err := j.data.list(runningSteps)
	names = slices.DeleteFunc(names, func(name stepName) bool { return name.how == intercepted })
	if err != nil || len(names) == 0 {
		return nil, err
	}
	return j.data.read(runningSteps, names[len(names)-1])
}

// watchBackground is called before and after Ambit itself writes, so that a scanned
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

// recoverScanned records what has changed under a command whose process is gone, and returns those paths.
func (w *writeLock) recoverScanned(ctx context.Context, marker *step, done []*step) (found []string, warnings []*msg.Message, err error) {
	if marker.How == DuringCommand && len(done) > 0 {
		// It had ended and its changes are recorded, so what differs now is the user's.
		warnings, _ = w.quarantine(ctx, marker, scannedAuthorship(marker, done, true))
		return nil, warnings, nil
	}
	steps, warnings, err := w.review(ctx, marker, FoundAfterCrash)
	if errors.Is(err, errNoBaseline) {
		lost := msg.New("undo.command_lost", "What the interrupted command {command} changed cannot be undone: {cause}.", marker.Label, err)
		return nil, append([]*msg.Message{lost}, warnings...), nil
	}
	return fold(slices.DeleteFunc(steps, func(st *step) bool { return st.How != FoundAfterCrash })).sortedPaths(), warnings, err
}
