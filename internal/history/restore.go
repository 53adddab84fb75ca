package history

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ambit/internal/change"
	"ambit/internal/event"
	"ambit/internal/store"
)

// Restorer undoes and redoes runs in one workspace, and notes that in the
// log, from which the audit trail and the model learn of it.
type Restorer struct {
	Store     *store.Store
	Journal   *change.Journal
	Workspace string
}

// Restore is the journal's Undo, or its Redo.
func (r Restorer) Restore(ctx context.Context, selection change.Selection, redo bool) (change.Report, error) {
	restore := r.Journal.Undo
	if redo {
		restore = r.Journal.Redo
	}
	report, err := restore(ctx, selection)
	if len(report.Restored) > 0 {
		restored := &event.Restored{Workspace: r.Workspace, Of: report.Run.ID, Redo: redo, Files: report.Restored}
		if err := r.Store.AppendAudit(context.WithoutCancel(ctx), restored); err != nil {
			report.Notes = append(report.Notes, "This is missing from the audit trail: "+err.Error())
		}
	}
	return report, err
}

// Rewind undoes a conversation's runs from the one that holds the event seq on,
// newest first. If any of them needs confirmation, it undoes none.
func (r Restorer) Rewind(ctx context.Context, conversation string, seq int64, confirmed bool) (change.Report, error) {
	var total change.Report
	runs, err := r.runsSince(ctx, conversation, seq)
	if err == nil && !confirmed {
		err = r.checkConfirmation(ctx, runs)
	}
	if err != nil {
		return total, err
	}
	for _, run := range runs {
		report, err := r.Restore(ctx, change.Selection{Run: run.ID, Confirmed: confirmed}, false)
		if err != nil && !errors.Is(err, change.ErrNothingToDo) {
			return total, fmt.Errorf("run %s could not be undone, though those after it were: %w", run.ID, err)
		}
		total.Restored, total.Notes = append(total.Restored, report.Restored...), append(total.Notes, report.Notes...)
		for _, conflict := range report.Conflicts {
			if !slices.ContainsFunc(total.Conflicts, func(known change.Conflict) bool { return known.Path == conflict.Path }) {
				total.Conflicts = append(total.Conflicts, conflict)
			}
		}
	}
	total.Restored = slices.Compact(slices.Sorted(slices.Values(total.Restored)))
	return total, nil
}

func (r Restorer) runsSince(ctx context.Context, conversation string, seq int64) ([]change.Run, error) {
	since := map[string]bool{}
	filter := store.Filter{Conversation: conversation, After: seq - 1, Types: []event.Payload{new(event.UserMessage), new(event.RunStarted)}}
	for e, err := range r.Store.Events(ctx, filter) {
		if err != nil {
			return nil, err
		}
		since[e.Run] = true
	}
	runs, err := r.Journal.Runs(ctx)
	return slices.DeleteFunc(runs, func(run change.Run) bool { return !since[run.ID] || run.Undone == change.WhollyUndone }), err
}

func (r Restorer) checkConfirmation(ctx context.Context, runs []change.Run) error {
	var needed change.NeedsConfirmation
	for _, run := range runs {
		detail, err := r.Journal.Show(ctx, run.ID, func(string) string { return "" })
		if err != nil {
			return err
		}
		for _, file := range detail.Files {
			if !file.Undone && (file.How == change.DuringBackground || file.How == change.FoundAfterCrash) {
				needed.Run, needed.Paths = run, append(needed.Paths, file.Path)
			}
		}
	}
	if len(needed.Paths) == 0 {
		return nil
	}
	return &needed
}
