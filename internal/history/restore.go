package history

import (
	"context"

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
