package change

import (
	"context"
	"slices"

	"ambit/internal/change/durable"
	"ambit/internal/change/swap"
	"ambit/internal/msg"
	"ambit/internal/proc/sandbox"
)

// finish quarantines what the command planted, and returns all its steps. ctx only bounds the wait for the write lock.
func (r *recorder) finish(ctx context.Context, outcome *Outcome) (_ []*step, err error) {
	r.stop()
	j := r.journal
	outcome.Warnings, outcome.Quarantined = j.quarantine(ctx, r.marker, j.interceptedAuthorship(r.marker, r.mayHaveCreated.Load()))
	outcome.Warnings = append(outcome.Warnings, r.takeRefusals()...)
	outcome.ChangesUnknown = r.unknown
	if _, err := r.flush(ctx, endedCommand); err != nil || len(outcome.Quarantined) == 0 {
		return r.flusher.steps, err
	}
	w, err := j.acquireLock(ctx, r.marker.Origin.Run, nil)
	if err != nil {
		return nil, err
	}
	defer w.release()
	if err := w.recordQuarantined(r.marker, outcome.Quarantined); err != nil {
		return nil, err
	}
	return j.data.commandSteps(r.marker.Began)
}

// takeRefusals returns the warning about the changes that were refused since it was last called, if any were.
func (r *recorder) takeRefusals() []*msg.Message {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	refused := r.refused
	if r.refused = nil; len(refused) == 0 {
		return nil
	}
	return []*msg.Message{msg.New("undo.refused", "The command was kept from changing what undo could not save first: {files}. Only the user can allow that: tell them", refused)}
}

// reviewIntercepted quarantines what a command has planted that may still be running, or whose process is gone.
func (w *writeLock) reviewIntercepted(ctx context.Context, marker *step) (warnings []*msg.Message, err error) {
	warnings, moved := w.quarantine(ctx, marker, w.interceptedAuthorship(marker, true))
	if len(moved) > 0 {
		err = w.recordQuarantined(marker, moved)
	}
	return warnings, err
}

// recordQuarantined records the end of the paths that a command's steps have at the quarantined places.
func (w *writeLock) recordQuarantined(marker *step, items []sandbox.Quarantined) error {
	var places []string
	for _, item := range items {
		places = append(places, nameIn(w.workspace, item.From))
	}
	steps, err := w.data.commandSteps(marker.Began)
	if err != nil {
		return err
	}
	st, view := *marker, swap.NewView(w.root)
	st.Seq, st.How = w.nextSeq(), DuringCommand
	for _, e := range fold(steps).entries() {
		if !named(places, e.Path) {
			continue
		}
		if found, err := view.Lookup(e.Path, e.After); err == nil && !found.Same(e.After) {
			st.Entries = append(st.Entries, entry{Path: e.Path, Before: e.After, After: found.State})
		}
	}
	return w.record(durable.NewSyncGroup(), &st)
}

// recoverIntercepted records what a command whose process is gone had not flushed, and returns the paths that had changed.
func (w *writeLock) recoverIntercepted(ctx context.Context, marker *step, done []*step) (found []string, warnings []*msg.Message, err error) {
	warnings, err = w.reviewIntercepted(ctx, marker)
	if err != nil || slices.ContainsFunc(done, func(st *step) bool { return st.How == FoundAfterCrash }) {
		return nil, warnings, err
	}
	r := w.resumeRecorder(ctx, marker, done)
	defer r.close()
	_, err = r.writeStep(ctx, w, FoundAfterCrash, r.take(endedCommand))
	return fold(r.flusher.steps).sortedPaths(), warnings, err
}
