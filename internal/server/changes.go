package server

import (
	"context"
	"slices"

	"ambit/internal/app"
	"ambit/internal/change"
	"ambit/internal/history"
	"ambit/internal/msg"
	"ambit/internal/server/api"
	"ambit/internal/workspace"
)

// inJournal runs do with a workspace's history of changes.
func (s *Server) inJournal(ctx context.Context, dir string, do func(history.Restorer) error) error {
	if err := requireAbsolute(dir); err != nil {
		return err
	}
	return s.App.InFolder(ctx, dir, func(f *app.Folder) error { return do(f.Restorer) })
}

func describeRun(run change.Run) api.ChangedRun {
	undone := map[change.UndoState]string{change.NotUndone: "no", change.PartlyUndone: "partly", change.WhollyUndone: "wholly"}[run.Undone]
	return api.ChangedRun{ID: run.ID, Conversation: run.Conversation, Title: run.Title, Time: run.Time, Files: run.Files, Undone: undone, Damaged: run.Damaged}
}

func describeReport(report change.Report) api.Restoration {
	return api.Restoration{
		Restored: api.List(report.Restored), Notes: api.List(msg.Texts(report.Notes)), NotesMsg: report.Notes,
		Conflicts: each(report.Conflicts, func(c change.Conflict) api.Conflict {
			return api.Conflict{Path: c.Path, Reason: c.Reason.Error(), ReasonMsg: c.Reason}
		}),
	}
}

func (s *Server) listChangedRuns(ctx context.Context, in *api.ChangeFilter) (api.Page[api.ChangedRun], error) {
	var runs []change.Run
	err := s.inJournal(ctx, in.Workspace, func(r history.Restorer) (err error) {
		runs, err = r.Journal.Runs(ctx)
		return err
	})
	runs = slices.DeleteFunc(runs, func(run change.Run) bool { return in.Conversation != "" && run.Conversation != in.Conversation })
	return paged(runs, err, in.Paging, describeRun)
}

func (s *Server) getRunChanges(ctx context.Context, in *api.RunPage) (api.RunChanges, error) {
	var detail change.Detail
	err := s.inJournal(ctx, in.Workspace, func(r history.Restorer) (err error) {
		detail, err = r.Journal.Show(ctx, in.Run, s.App.VaultMasker(ctx, nil).Mask)
		return err
	})
	page, err := paged(detail.Files, err, in.Paging, func(file change.File) api.ChangedFile {
		if file.Sensitive {
			file.Diff = ""
		}
		return api.ChangedFile{FileChange: file.FileChange, How: string(file.How), Undone: file.Undone}
	})
	return api.RunChanges{Run: describeRun(detail.Run), Uncovered: api.List(msg.Texts(detail.Uncovered)), UncoveredMsg: detail.Uncovered, Page: page}, err
}

func (s *Server) undoRun(ctx context.Context, in *api.RunSelection) (api.Restoration, error) {
	return s.restore(ctx, in, false)
}

func (s *Server) redoRun(ctx context.Context, in *api.RunSelection) (api.Restoration, error) {
	return s.restore(ctx, in, true)
}

func (s *Server) restore(ctx context.Context, in *api.RunSelection, redo bool) (api.Restoration, error) {
	var report change.Report
	err := s.inJournal(ctx, in.Workspace, func(r history.Restorer) (err error) {
		report, err = r.Restore(ctx, change.Selection{Run: in.Run, Paths: in.Body.Paths, Keep: in.Body.Keep, Confirmed: in.Body.Confirmed}, redo)
		if err != nil && hasUnchangedPath(ctx, r.Journal, in.Run, slices.Concat(in.Body.Paths, in.Body.Keep)) {
			return withCode(api.NothingToRestore, err)
		}
		return err
	})
	return describeReport(report), err
}

// hasUnchangedPath reports whether one of paths names nothing that a run changed.
func hasUnchangedPath(ctx context.Context, journal *change.Journal, run string, paths []string) bool {
	detail, err := journal.Show(ctx, run, func(string) string { return "" })
	return err == nil && slices.ContainsFunc(paths, func(path string) bool {
		return !slices.ContainsFunc(detail.Files, func(file change.File) bool {
			return workspace.Under(file.Path, path) || file.From == path || file.Files > 0 && workspace.Under(path, file.Path)
		})
	})
}

func (s *Server) rewind(ctx context.Context, in *api.ConversationBody[api.Rewind]) (api.RewindResult, error) {
	c, err := s.conversation(ctx, in.ID)
	if err != nil {
		return api.RewindResult{}, err
	}
	to := app.Rewind{Seq: in.Body.Seq, Files: in.Body.What != "conversation", Conversation: in.Body.What != "files", Confirmed: in.Body.Confirmed}
	done, err := s.App.Rewind(ctx, c, to)
	return api.RewindResult{Restoration: describeReport(done.Report), Unqueued: api.List(done.Unqueued)}, err
}
