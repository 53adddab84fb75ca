package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"ambit/internal/change"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

// folder is an open workspace with its Git and its history of changes.
type folder struct {
	*workspace.Workspace
	git     *git.Client
	journal *change.Journal
}

func workspaceFlag(command *cobra.Command, dir *string) {
	command.PersistentFlags().StringVar(dir, "workspace", "", "the `folder` to work in (default: the current one)")
}

// realFolder returns the real path of dir, or of the current folder.
func realFolder(dir string) (string, error) {
	w, err := workspace.Open(cmp.Or(dir, "."))
	if err != nil {
		return "", exitError{exitUsage, err}
	}
	return w.Dir(), w.Close()
}

// workedFolder is realFolder, except that from inside a workspace that has had
// a conversation, and without dir, it returns that workspace.
func (a *app) workedFolder(ctx context.Context, dir string) (string, error) {
	start, err := realFolder(dir)
	if err != nil || dir != "" {
		return start, err
	}
	for at := start; at != filepath.Dir(at); at = filepath.Dir(at) {
		if found, err := a.store.Conversations(ctx, at, 1); err != nil || len(found) > 0 {
			return at, err
		}
	}
	return start, nil
}

// openFolder opens a workspace and finishes whatever a killed Ambit left there.
func (a *app) openFolder(ctx context.Context, dir string, added []string) (*folder, error) {
	w, err := workspace.Open(dir, added...)
	if err != nil {
		return nil, exitError{exitUsage, err}
	}
	f := &folder{Workspace: w, git: git.New(w.Dir(), a.environ)}
	if f.journal, err = a.Journal(ctx, w, f.git); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return f, nil
}

// Journal implements server.Machine.
func (a *app) Journal(ctx context.Context, w *workspace.Workspace, client *git.Client) (*change.Journal, error) {
	journal, err := change.Open(change.Config{Dir: filepath.Join(a.home, "changes"), Workspace: w, Git: client})
	if err != nil {
		return nil, err
	}
	notices, err := journal.Recover(ctx)
	for _, notice := range notices {
		a.err.Line(notice)
	}
	return journal, err
}

// inWorkedFolder runs do in the workspace that workedFolder finds.
func (a *app) inWorkedFolder(ctx context.Context, dir string, do func(*folder) error) error {
	dir, err := a.workedFolder(ctx, dir)
	if err != nil {
		return err
	}
	f, err := a.openFolder(ctx, dir, nil)
	if err != nil {
		return err
	}
	return errors.Join(do(f), f.Close())
}

// optionalFolder is realFolder for a flag that narrows a list: it leaves an empty one empty.
func optionalFolder(dir string) (string, error) {
	if dir == "" {
		return "", nil
	}
	return realFolder(dir)
}
