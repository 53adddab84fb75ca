package server

import (
	"context"

	"ambit/internal/change"
	"ambit/internal/extension"
	"ambit/internal/extension/memory"
	"ambit/internal/server/api"
)

// memoryAfter returns the memory as it is once do has succeeded.
func (s *Server) memoryAfter(ctx context.Context, do func(memory.Memory) error) (api.Memory, error) {
	return inLibrary(ctx, s, api.AnyWorkspace{}, func(l *extension.Library) (none api.Memory, _ error) {
		m := memory.Memory{Library: l, Masker: s.App.VaultMasker(ctx, nil)}
		if err := do(m); err != nil {
			return none, err
		}
		text, revision, err := m.Source()
		return api.Memory{Revised: api.Revised{Text: text, Revision: revision}, Path: m.File().Path, Limit: memory.MaxSize}, err
	})
}

func (s *Server) getMemory(ctx context.Context, _ *api.None) (api.Memory, error) {
	return s.memoryAfter(ctx, func(memory.Memory) error { return nil })
}

func (s *Server) saveMemory(ctx context.Context, in *api.Body[api.Revised]) (api.Memory, error) {
	return s.memoryAfter(ctx, func(m memory.Memory) error { return m.Save(ctx, in.Body.Text, in.Body.Revision) })
}

func (s *Server) undoMemory(ctx context.Context, _ *api.None) (api.Memory, error) {
	return s.restoreMemory(ctx, false)
}

func (s *Server) redoMemory(ctx context.Context, _ *api.None) (api.Memory, error) {
	return s.restoreMemory(ctx, true)
}

func (s *Server) restoreMemory(ctx context.Context, redo bool) (api.Memory, error) {
	return s.memoryAfter(ctx, func(m memory.Memory) error {
		_, err := m.Restore(ctx, redo)
		return err
	})
}

func (s *Server) listMemoryEdits(ctx context.Context, in *api.Paging) (api.Page[api.MemoryEdit], error) {
	return inLibrary(ctx, s, api.AnyWorkspace{}, func(l *extension.Library) (api.Page[api.MemoryEdit], error) {
		all, err := memory.Memory{Library: l, Masker: s.App.VaultMasker(ctx, nil)}.History(ctx)
		return paged(all, err, *in, func(past memory.HistoryEntry) api.MemoryEdit {
			return api.MemoryEdit{
				ID: past.ID, Conversation: past.Conversation, Title: past.Title, Time: past.Time, Diff: past.File.Diff, Undone: past.Undone == change.WhollyUndone,
			}
		})
	})
}
