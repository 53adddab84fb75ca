package history

import (
	"context"

	"ambit/internal/change"
	"ambit/internal/event"
	"ambit/internal/msg"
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
	return r.restore(ctx, selection, event.Restored{Redo: redo})
}

// restore completes the event that it logs.
func (r Restorer) restore(ctx context.Context, selection change.Selection, restored event.Restored) (change.Report, error) {
	restore := r.Journal.Undo
	if restored.Redo {
		restore = r.Journal.Redo
	}
	report, err := restore(ctx, selection)
	if len(report.Restored) > 0 {
		restored.Workspace, restored.Of, restored.Files = r.Workspace, report.Run.ID, report.Restored
		if err := r.Store.AppendAudit(context.WithoutCancel(ctx), &restored); err != nil {
			report.Notes = append(report.Notes, msg.New("undo.not_audited", "This is missing from the audit trail: {cause}", err))
		}
	}
	return report, err
}
