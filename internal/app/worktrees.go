package app

import (
	"cmp"

	"ambit/internal/worktree"
)

// WorktreeManager makes worktrees beside the data folder, since commands cannot see into that.
func (a *App) WorktreeManager() worktree.Manager {
	return worktree.Manager{Root: cmp.Or(a.Getenv("AMBIT_WORKTREES"), a.Home+"-worktrees"), Environ: a.Environ}
}
