package server

import (
	"cmp"
	"context"
	"slices"

	"ambit/internal/change"
	"ambit/internal/event"
	"ambit/internal/history"
	"ambit/internal/server/api"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

// inJournal runs do with a workspace's history of changes. That needs no trust, so that revoking it leaves the way back open.
func (s *Server) inJournal(ctx context.Context, dir string, do func(history.Restorer) error) error {
	w, err := openFolder(dir)
	if err != nil {
		return err
	}
	defer w.Close()
	journal, err := s.Machine.Journal(ctx, w, git.New(w.Dir(), s.Environ))
	if err != nil {
		return err
	}
	return do(history.Restorer{Store: s.Store, Journal: journal, Workspace: w.Dir()})
}

func describeRun(run change.Run) api.ChangedRun {
	undone := map[change.UndoState]string{change.NotUndone: "no", change.PartlyUndone: "partly", change.WhollyUndone: "wholly"}[run.Undone]
	return api.ChangedRun{ID: run.ID, Conversation: run.Conversation, Title: run.Title, Time: run.Time, Files: run.Files, Undone: undone, Damaged: run.Damaged}
}

func describeReport(report change.Report) api.Restoration {
	return api.Restoration{
		Restored: api.List(report.Restored), Notes: api.List(report.Notes),
		Conflicts: each(report.Conflicts, func(c change.Conflict) api.Conflict { return api.Conflict(c) }),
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
		detail, err = r.Journal.Show(ctx, in.Run, s.masker(ctx, nil).Mask)
		return err
	})
	page, err := paged(detail.Files, err, in.Paging, func(file change.File) api.ChangedFile {
		if file.Sensitive {
			file.Diff = ""
		}
		return api.ChangedFile{FileChange: file.FileChange, How: string(file.How), Undone: file.Undone}
	})
	return api.RunChanges{Run: describeRun(detail.Run), Uncovered: api.List(detail.Uncovered), Page: page}, err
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
		if err != nil && strays(ctx, r.Journal, in.Run, slices.Concat(in.Body.Paths, in.Body.Keep)) {
			return blame(api.NothingToRestore, err)
		}
		return err
	})
	return describeReport(report), err
}

// strays reports whether one of paths names nothing that a run changed.
func strays(ctx context.Context, journal *change.Journal, run string, paths []string) bool {
	detail, err := journal.Show(ctx, run, func(string) string { return "" })
	return err == nil && slices.ContainsFunc(paths, func(path string) bool {
		return !slices.ContainsFunc(detail.Files, func(file change.File) bool { return workspace.Under(file.Path, path) || file.From == path })
	})
}

// rewind takes the files back first: if that is refused, the conversation is as it was.
func (s *Server) rewind(ctx context.Context, in *api.ConversationBody[api.Rewind]) (api.Restoration, error) {
	var report change.Report
	_, err := s.inConversation(ctx, in.ID, func(c store.Conversation) error {
		err := s.checkRewind(ctx, c, in.Body.Seq)
		if err == nil && in.Body.What != "conversation" && c.Workspace != "" {
			err = s.inJournal(ctx, c.Workspace, func(r history.Restorer) (err error) {
				report, err = r.Rewind(ctx, c.ID, in.Body.Seq, in.Body.Confirmed)
				return err
			})
		}
		if err != nil || in.Body.What == "files" {
			return err
		}
		return s.Hub.Rewind(ctx, c, in.Body.Seq)
	})
	return describeReport(report), err
}

func (s *Server) checkRewind(ctx context.Context, c store.Conversation, seq int64) error {
	filter := store.Filter{Conversation: c.ID, After: seq - 1, Before: seq + 1, Types: []event.Payload{new(event.UserMessage)}}
	if found, _, err := s.Store.EventPage(ctx, filter, 1, 0); len(found) == 0 {
		return cmp.Or(err, session.ErrNoMessage)
	}
	switch status := s.Hub.Status(c.ID); {
	case status.State == event.Running || status.State == event.Waiting:
		return session.ErrRunning
	case len(status.Background) == 0 && s.Store.ConversationLocked(c.ID):
		return store.ErrBusy
	}
	return nil
}
