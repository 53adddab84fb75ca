package app

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"ambit/internal/policy"
	"ambit/internal/store"
	"ambit/internal/workspace"
	"ambit/internal/worktree"
)

// WorktreeManager makes worktrees beside the data folder, since commands cannot see into
// that. They get no uncommitted file that the folder's rules, or those given, keep from being read.
func (a *App) WorktreeManager(given ...policy.Rule) worktree.Manager {
	return worktree.Manager{
		Root: cmp.Or(a.Getenv("AMBIT_WORKTREES"), a.Home+"-worktrees"), Environ: a.Environ,
		Unreadable: func(ctx context.Context, dir string) (workspace.PathRules, error) {
			return a.unreadablePaths(ctx, dir, given)
		},
	}
}

// worktreeRecord is the data of a store.Worktree.
type worktreeRecord struct {
	*worktree.Worktree
	// Unsaved is a subagent's task, for as long as its work may be nowhere but in the worktree.
	Unsaved string `json:"unsaved,omitempty"`
}

func (a *App) saveWorktree(ctx context.Context, conversation string, w worktreeRecord, temporary bool) error {
	data, _ := json.Marshal(w) // strings and booleans always encode
	return a.Store.SaveWorktree(ctx, store.Worktree{Folder: w.Folder(), Workspace: w.Origin, Conversation: conversation, Temporary: temporary, Data: data})
}

// removeWorktree removes the worktree of a conversation or a subagent with all that served it, and then forgets it.
func (a *App) removeWorktree(ctx context.Context, w *worktree.Worktree, keepBranch bool) error {
	caches := a.Caches(w.Folder())
	if err := a.WorktreeManager().Remove(ctx, w, keepBranch, append(caches, a.worktreeUndoDir(w))...); err != nil {
		return err
	}
	if len(caches) > 0 {
		_ = os.Remove(filepath.Dir(caches[0])) // only if nothing was quarantined
	}
	return a.Store.DeleteWorktree(ctx, w.Folder())
}
