package history

import (
	"context"
	"errors"
	"slices"

	"ambit/internal/change"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/store"
)

// Rewind undoes what a conversation began after the message with this sequence
// number, newest run first. If any of that needs confirmation, it undoes nothing.
// A background command that began before the message keeps its changes.
func (r Restorer) Rewind(ctx context.Context, conversation string, seq int64, confirmed bool) (change.Report, error) {
	var total change.Report
	if err := r.CheckRewind(ctx, conversation, seq, confirmed); err != nil {
		return total, err
	}
	later, err := r.ChangesAfter(ctx, conversation, seq)
	if err != nil {
		return total, err
	}
	for _, selection := range later.runs {
		selection.Confirmed = confirmed
		restored := event.Restored{}
		if selection.Since != 0 {
			restored.From = seq
		}
		report, err := r.restore(ctx, selection, restored)
		if err != nil && !errors.Is(err, change.ErrNothingToDo) {
			return total, msg.New("undo.earlier_run_failed", "run {id} could not be undone, though those after it were: {cause}", selection.Run, err)
		}
		total.Restored, total.Notes = append(total.Restored, report.Restored...), append(total.Notes, report.Notes...)
		for _, conflict := range report.Conflicts {
			if !slices.ContainsFunc(total.Conflicts, func(known change.Conflict) bool { return known.Path == conflict.Path }) {
				total.Conflicts = append(total.Conflicts, conflict)
			}
		}
	}
	total.Restored = sortedSet(total.Restored)
	return total, nil
}

// LaterChanges is what a conversation has changed after a message and is not undone.
type LaterChanges struct {
	Paths      []string
	mayBeUsers []string
	// runs has the newest first.
	runs []change.Selection
}

// CheckRewind records what background commands have written so far, and returns the error with which Rewind would refuse.
func (r Restorer) CheckRewind(ctx context.Context, conversation string, seq int64, confirmed bool) error {
	if _, err := r.Journal.Position(ctx, conversation); err != nil || confirmed {
		return err
	}
	later, err := r.ChangesAfter(ctx, conversation, seq)
	if len(later.mayBeUsers) > 0 {
		return &change.NeedsConfirmation{Paths: later.mayBeUsers}
	}
	return err
}

// ChangesAfter finds what Rewind would undo.
func (r Restorer) ChangesAfter(ctx context.Context, conversation string, seq int64) (LaterChanges, error) {
	runs, err := r.runsAfter(ctx, conversation, seq)
	if err != nil {
		return LaterChanges{}, err
	}
	var later LaterChanges
	for _, selection := range runs {
		paths, mayBeUsers, err := r.Journal.Pending(selection)
		if errors.Is(err, change.ErrUnknownRun) {
			continue
		} else if err != nil {
			return LaterChanges{}, err
		}
		later.runs = append(later.runs, selection)
		later.Paths, later.mayBeUsers = append(later.Paths, paths...), append(later.mayBeUsers, mayBeUsers...)
	}
	later.Paths, later.mayBeUsers = sortedSet(later.Paths), sortedSet(later.mayBeUsers)
	return later, nil
}

// runsAfter selects the later runs that changed something, and then the rest of the message's own run.
func (r Restorer) runsAfter(ctx context.Context, conversation string, seq int64) ([]change.Selection, error) {
	var own change.Selection
	later := map[string]bool{}
	filter := store.Filter{Conversation: conversation, After: seq - 1, Types: []event.Payload{new(event.UserMessage), new(event.RunStarted)}}
	for e, err := range r.Store.Events(ctx, filter) {
		if err != nil {
			return nil, err
		}
		if e.Seq == seq {
			own = change.Selection{Run: e.Run, Since: change.PositionAt(e.Time)}
		}
		later[e.Run] = e.Run != own.Run
	}
	runs, err := r.Journal.Runs(ctx)
	var selections []change.Selection
	for _, run := range runs {
		if later[run.ID] {
			selections = append(selections, change.Selection{Run: run.ID})
		}
	}
	if own.Run != "" { // without a run, a selection means the latest
		selections = append(selections, own)
	}
	return selections, err
}

func sortedSet(paths []string) []string { return slices.Compact(slices.Sorted(slices.Values(paths))) }
