package change

import (
	"context"
	"errors"
	"os"
	"slices"

	"ambit/internal/change/blob"
	"ambit/internal/change/durable"
	"ambit/internal/change/swap"
	"ambit/internal/msg"
)

// Recover finishes what a killed process left in this workspace and the folders added to it, and returns
// sentences that tell the user what it did. It never waits: whoever has the lock has recovered already.
func (j *Journal) Recover(ctx context.Context) (notices []*msg.Message, err error) {
	all, err := j.openJournalSet()
	if err != nil {
		return nil, err
	}
	defer all.close()
	for _, each := range all.present() {
		err = errors.Join(err, each.recoverIfFree(ctx))
		notices = append(notices, each.placed(each.takeNotices())...)
	}
	return notices, err
}

// AwaitRecovery is for one who needs the workspace and its steps whole: whoever has the lock may still be recovering.
func (j *Journal) AwaitRecovery(ctx context.Context) error {
	if unfinished, err := j.hasUnfinished(); !unfinished {
		return err
	}
	w, err := j.acquireLock(ctx, "", nil)
	if w != nil {
		w.release()
	}
	return err
}

func (j *Journal) hasUnfinished() (bool, error) {
	open, err := j.data.list(openSteps)
	running, alsoErr := j.data.list(runningSteps)
	substituted, lastErr := j.data.list(substitutions)
	err = errors.Join(err, alsoErr, lastErr)
	return err == nil && len(open)+len(running)+len(substituted) > 0, err
}

func (j *Journal) recoverIfFree(ctx context.Context) error {
	if unfinished, err := j.hasUnfinished(); !unfinished {
		return err
	}
	w, err := j.tryAcquireLock(ctx, "", nil)
	if w != nil {
		w.release()
	}
	return err
}

// Applied says whether all of a call's Proposals took effect, as one asks after a crash.
func (j *Journal) Applied(ctx context.Context, run, call string) (bool, error) {
	all, err := j.openJournalSet()
	if err != nil {
		return false, err
	}
	defer all.close()
	found := 0
	for _, each := range all.present() {
		st, err := each.editOf(ctx, run, call)
		if err != nil {
			return false, err
		}
		if st != nil {
			found++
		}
		if st != nil && found >= st.Folders {
			return true, nil
		}
	}
	return false, nil
}

// editOf returns nil if the call has no step here.
func (j *Journal) editOf(ctx context.Context, run, call string) (*step, error) {
	if err := j.recoverIfFree(ctx); err != nil {
		return nil, err
	}
	names, err := j.data.list(doneSteps)
	key := runKey(run)
	for _, name := range slices.Backward(names) {
		if name.run == key && name.how == ByEdit {
			if st, err := j.data.read(doneSteps, name); err != nil || st.Origin.Call == call {
				return st, err
			}
		}
	}
	return nil, err
}

func (w *writeLock) recover(ctx context.Context) error {
	names, err := w.data.list(openSteps)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := w.recoverStep(name); err != nil {
			return msg.New("undo.rollback_failed", "cannot roll back an interrupted change: {cause}; fix that and try again, or delete {path} to leave the files as they are", err, w.data.stepPath(openSteps, name))
		}
	}
	if err := w.data.recoverBaseline(); err != nil {
		return err
	}
	if err := w.recoverCommands(ctx); err != nil {
		return err
	}
	return w.endSubstitutions(ctx)
}

func (w *writeLock) recoverStep(name stepName) error {
	st, err := w.data.read(openSteps, name)
	if errors.Is(err, durable.ErrDamaged) {
		// It never reached the disk whole, so nothing was begun.
		return os.Remove(w.data.stepPath(openSteps, name))
	}
	if err != nil {
		return err
	}
	if st.How == DuringCommand || st.How.mayBeUsers() {
		return w.data.commit(name) // it tells of changes and makes none
	}
	if w.isComplete(st) {
		return w.data.commit(name)
	}
	left, err := w.rollBack(st)
	if errors.Is(err, blob.ErrLost) {
		w.notify(msg.New("undo.not_rolled_back", "An interrupted {step} cannot be rolled back, so check {paths}: {cause}.", st.How, enumerate(st.paths()), err))
		return errors.Join(w.removeTemps(swap.NewView(w.root), st), os.Remove(w.data.stepPath(openSteps, name)))
	}
	if err != nil {
		return err
	}
	notice := msg.New("undo.rolled_back", "An interrupted {step} of {paths} was rolled back.", st.How, enumerate(st.paths()))
	if len(left) > 0 {
		notice = msg.Join(" ", notice, msg.New("undo.left_alone", "Changed since, and left alone: {paths}.", enumerate(left)))
	}
	w.notify(notice)
	return nil
}

func (w *writeLock) isComplete(st *step) bool {
	view := swap.NewView(w.root)
	for _, e := range st.Entries {
		if found, err := view.Lookup(e.Path, e.After, e.Before); err != nil || !found.Same(e.After) {
			return false
		}
	}
	return w.isGitComplete(st) && w.removeTemps(view, st) == nil
}

func (s *step) paths() []string {
	paths := make([]string, len(s.Entries))
	for i, e := range s.Entries {
		paths[i] = e.Path
	}
	if s.Git != nil {
		paths = append(paths, ".git")
	}
	return paths
}

// recoverCommands finds what changed while commands ran whose process is gone.
func (w *writeLock) recoverCommands(ctx context.Context) error {
	names, err := w.data.list(runningSteps)
	if err != nil {
		return err
	}
	// Newest first, since the changes are most likely that one's.
	for _, name := range slices.Backward(names) {
		if w.isLive(name) {
			continue
		}
		marker, err := w.data.read(runningSteps, name)
		if err == nil {
			err = w.recoverCommand(ctx, marker)
		}
		// An intercepted command drops its marker without the lock.
		if err != nil && !errors.Is(err, durable.ErrDamaged) && !w.data.isDropped(name) {
			return msg.New("undo.interrupted_unknown", "cannot find what an interrupted command changed: {cause}", err)
		}
		if err := w.data.dropMarker(name, nil); err != nil {
			return err
		}
	}
	return nil
}

func (w *writeLock) recoverCommand(ctx context.Context, marker *step) error {
	working := w.run
	w.run = marker.Origin.Run
	defer func() { w.run = working }()
	done, err := w.data.commandSteps(marker.Began)
	if err != nil {
		return err
	}
	recoverIt := w.recoverScanned
	if marker.How == intercepted {
		recoverIt = w.recoverIntercepted
	}
	found, warnings, err := recoverIt(ctx, marker, withoutGit(done))
	if err == nil {
		var repositories []string
		repositories, err = w.recoverGit(ctx, marker)
		found = append(found, repositories...)
	}
	if err == nil && len(found) > 0 {
		w.notify(msg.New("undo.found_changed", "Ambit stopped while {command} was running. Found changed since: {paths}. See `ambit changes {run}`.",
			marker.Label, enumerate(found), marker.Origin.Run))
	}
	w.notify(warnings...)
	return err
}
