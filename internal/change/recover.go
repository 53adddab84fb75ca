package change

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"ambit/internal/change/blob"
	"ambit/internal/change/durable"
	"ambit/internal/change/swap"
)

// Recover finishes what a killed process left in this workspace, and returns
// sentences that tell the user what it did. It never waits: whoever has the
// turn has recovered already.
func (j *Journal) Recover(ctx context.Context) (notices []string, err error) {
	err = j.recoverIfFree(ctx)
	return j.takeNotices(), err
}

func (j *Journal) recoverIfFree(ctx context.Context) error {
	open, err := j.shelf.list(openSteps)
	running, alsoErr := j.shelf.list(runningSteps)
	if err = errors.Join(err, alsoErr); err != nil || len(open)+len(running) == 0 {
		return err
	}
	t, err := j.tryTurn(ctx, "", nil)
	if t != nil {
		t.end()
	}
	return err
}

// Applied says whether a call's Proposal took effect, as one asks after a crash.
func (j *Journal) Applied(ctx context.Context, run, call string) (bool, error) {
	if err := j.recoverIfFree(ctx); err != nil {
		return false, err
	}
	names, err := j.shelf.list(doneSteps)
	key := runKey(run)
	for _, name := range slices.Backward(names) {
		if name.run == key && name.how == ByEdit {
			if st, err := j.shelf.read(doneSteps, name); err != nil || st.Origin.Call == call {
				return err == nil, err
			}
		}
	}
	return false, err
}

func (t *turn) recover(ctx context.Context) error {
	names, err := t.shelf.list(openSteps)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := t.recoverStep(name); err != nil {
			return fmt.Errorf("cannot roll back an interrupted change: %w; mend that and try again, or delete %s to leave the files as they are",
				err, t.shelf.stepPath(openSteps, name))
		}
	}
	return t.recoverCommands(ctx)
}

func (t *turn) recoverStep(name stepName) error {
	st, err := t.shelf.read(openSteps, name)
	if errors.Is(err, durable.ErrDamaged) {
		// It never reached the disk whole, so nothing was begun.
		return os.Remove(t.shelf.stepPath(openSteps, name))
	}
	if err != nil {
		return err
	}
	if st.How == DuringCommand || st.How.doubtful() {
		return t.shelf.commit(name) // it tells of changes and makes none
	}
	if t.isComplete(st) {
		return t.shelf.commit(name)
	}
	left, err := t.rollBack(st)
	if errors.Is(err, blob.ErrLost) {
		t.notify(fmt.Sprintf("An interrupted %s cannot be rolled back, so check %s: %v.", st.How, enumerate(st.paths()), err))
		return os.Remove(t.shelf.stepPath(openSteps, name))
	}
	if err != nil {
		return err
	}
	notice := fmt.Sprintf("An interrupted %s of %s was rolled back.", st.How, enumerate(st.paths()))
	if len(left) > 0 {
		notice += fmt.Sprintf(" Changed since, and left alone: %s.", enumerate(left))
	}
	t.notify(notice)
	return nil
}

func (t *turn) isComplete(st *step) bool {
	view := swap.NewView(t.root)
	for _, e := range st.Entries {
		if found, err := view.Lookup(e.Path); err != nil || !found.Same(e.After) || t.writer(st).RemoveTemp(view, e.Path) != nil {
			return false
		}
	}
	return true
}

func (s *step) paths() []string {
	paths := make([]string, len(s.Entries))
	for i, e := range s.Entries {
		paths[i] = e.Path
	}
	return paths
}

// recoverCommands finds what changed while commands ran whose process is gone.
func (t *turn) recoverCommands(ctx context.Context) error {
	names, err := t.shelf.list(runningSteps)
	if err != nil {
		return err
	}
	// Newest first, since the changes are most likely that one's.
	for _, name := range slices.Backward(names) {
		if t.isLive(name) {
			continue
		}
		marker, err := t.shelf.read(runningSteps, name)
		if err == nil {
			err = t.recoverCommand(ctx, marker)
		}
		if err != nil && !errors.Is(err, durable.ErrDamaged) {
			return fmt.Errorf("cannot find what an interrupted command changed: %w", err)
		}
		if err := t.shelf.dropMarker(name); err != nil {
			return err
		}
	}
	return nil
}

func (t *turn) recoverCommand(ctx context.Context, marker *step) error {
	working := t.run
	t.run = marker.Origin.Run
	defer func() { t.run = working }()
	done, err := t.shelf.commandSteps(marker.Began)
	if err != nil {
		return err
	}
	if marker.How == DuringCommand && len(done) > 0 {
		// It had ended and its changes are recorded, so what differs now is the user's.
		warnings, _ := t.quarantine(marker, done, true)
		t.notify(warnings...)
		return nil
	}
	steps, warnings, err := t.review(ctx, marker, FoundAfterCrash)
	defer t.notify(warnings...)
	if errors.Is(err, errNoBaseline) {
		t.notify(fmt.Sprintf("What the interrupted command %s changed cannot be undone: %v.", marker.Label, err))
		return nil
	}
	found := step{Entries: fold(slices.DeleteFunc(steps, func(st *step) bool { return st.How != FoundAfterCrash })).entries()}
	if err == nil && len(found.Entries) > 0 {
		t.notify(fmt.Sprintf("Ambit stopped while %s was running. Found changed since: %s. See `ambit changes %s`.",
			marker.Label, enumerate(found.paths()), marker.Origin.Run))
	}
	return err
}
