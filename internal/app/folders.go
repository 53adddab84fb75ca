package app

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"ambit/internal/change"
	"ambit/internal/history"
	"ambit/internal/store"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

// FolderError says why a folder cannot be worked in.
type FolderError struct {
	Dir string
	error
}

func (e FolderError) Unwrap() error { return e.error }

// OpenWorkspace opens a folder. Nothing in it is read or run.
func OpenWorkspace(dir string, added ...string) (*workspace.Workspace, error) {
	w, err := workspace.Open(dir, added...)
	if err != nil {
		return nil, FolderError{dir, err}
	}
	return w, nil
}

// RealFolder returns the real, absolute path of a folder, by which Ambit knows it.
func RealFolder(dir string) (string, error) {
	w, err := OpenWorkspace(dir)
	if err != nil {
		return "", err
	}
	return w.Dir(), w.Close()
}

// Folder is an open workspace with its Git and its history of changes.
type Folder struct {
	*workspace.Workspace
	Git     *git.Client
	Journal *change.Journal
	// Restorer undoes and redoes runs.
	Restorer history.Restorer
}

// InFolder runs do in a workspace. That needs no trust, so that undo still works after trust is revoked.
func (a *App) InFolder(ctx context.Context, dir string, do func(*Folder) error) error {
	f, err := a.openFolder(ctx, dir, nil, nil)
	if err != nil {
		return err
	}
	defer f.Close()
	return do(f)
}

// LatestRuns lists the runs that changed a workspace, newest first. Unlike InFolder, it repairs nothing after a crash.
func (a *App) LatestRuns(ctx context.Context, dir string, limit int) ([]change.Run, error) {
	w, err := OpenWorkspace(dir)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	journal, err := change.Open(change.Config{Dir: a.undoDir(), Workspace: w, Git: git.New(w.Dir(), a.Environ)})
	if err != nil {
		return nil, err
	}
	return journal.LatestRuns(ctx, limit)
}

func (a *App) openFolder(ctx context.Context, dir string, added, writable []string) (*Folder, error) {
	return a.openFolderWith(ctx, a.undoDir(), dir, added, writable)
}

func (a *App) openFolderWith(ctx context.Context, undoDir, dir string, added, writable []string) (*Folder, error) {
	w, err := OpenWorkspace(dir, added...)
	if err != nil {
		return nil, err
	}
	for _, other := range writable {
		if other, err = a.WritableFolder(other); err == nil {
			err = w.AddWritable(other)
		}
		if err != nil {
			return nil, errors.Join(err, w.Close())
		}
	}
	f := &Folder{Workspace: w, Git: git.New(w.Dir(), a.Environ).Distrusting(w.Writable()...)}
	if f.Journal, err = a.openJournalIn(ctx, undoDir, w, f.Git); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	f.Restorer = history.Restorer{Store: a.Store, Journal: f.Journal, Workspace: w.Dir()}
	return f, nil
}

func (a *App) openJournal(ctx context.Context, w *workspace.Workspace, client *git.Client) (*change.Journal, error) {
	return a.openJournalIn(ctx, a.undoDir(), w, client)
}

// openJournalIn also finishes whatever a killed Ambit left in the workspace.
func (a *App) openJournalIn(ctx context.Context, undoDir string, w *workspace.Workspace, client *git.Client) (*change.Journal, error) {
	journal, err := change.Open(change.Config{Dir: undoDir, Workspace: w, Git: client})
	if err != nil {
		return nil, err
	}
	notices, err := journal.Recover(ctx)
	for _, notice := range notices {
		if a.config.Notice != nil {
			a.config.Notice(notice)
		}
	}
	return journal, err
}

// WorktreeWork is work that went on in a worktree of a folder, after the run that a plain undo would take there.
type WorktreeWork struct {
	// Conversation has the worktree as its Workspace.
	Conversation store.Conversation
	// Earlier is that run's ID, if there is one.
	Earlier string
}

// LaterWorktreeWork returns nil if the folder's latest work is its own, or its worktrees are gone.
func (a *App) LaterWorktreeWork(ctx context.Context, f *Folder) (*WorktreeWork, error) {
	all, err := a.Store.Conversations(ctx, "", -1)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{"": true, f.Dir(): true}
	for i, conversation := range all {
		if seen[conversation.Workspace] {
			continue
		}
		seen[conversation.Workspace] = true
		source, err := a.Store.SourceWorkspace(ctx, conversation.Workspace)
		if err != nil {
			return nil, err
		}
		if _, gone := os.Stat(conversation.Workspace); source == f.Dir() && gone == nil {
			return f.workAfterLastRun(ctx, conversation, all[:i])
		}
	}
	return nil, nil
}

// workAfterLastRun is given the conversations that have been active since the one in the worktree was.
func (f *Folder) workAfterLastRun(ctx context.Context, inWorktree store.Conversation, since []store.Conversation) (*WorktreeWork, error) {
	runs, err := f.Journal.Runs(ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(runs, func(run change.Run) bool { return run.Undone != change.WhollyUndone })
	if i < 0 {
		return &WorktreeWork{Conversation: inWorktree}, nil
	}
	last := runs[i]
	if last.Time.After(inWorktree.Updated) || slices.ContainsFunc(since, func(c store.Conversation) bool { return c.ID == last.Conversation }) {
		return nil, nil
	}
	return &WorktreeWork{inWorktree, last.ID}, nil
}

// replaced reports whether the path of the folder, or of a further one, now leads somewhere else, or nowhere.
func (f *Folder) replaced() bool {
	return replaced(f.Root()) || slices.ContainsFunc(f.WritableRoots(), replaced)
}

func replaced(root *os.Root) bool {
	opened, err := root.Stat(".")
	if err != nil {
		return true
	}
	now, err := os.Stat(root.Name())
	return err != nil || !os.SameFile(opened, now)
}

func (a *App) undoDir() string { return filepath.Join(a.Home, "changes") }
