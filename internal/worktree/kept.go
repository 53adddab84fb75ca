package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ambit/internal/msg"
	"ambit/internal/workspace"
)

const (
	sideSuffix = ".kept"
	// keptFolder is where the side folder holds the files that no tree has, once the worktree is removed.
	keptFolder = "files"
	// keptFor is as long as Git keeps a tree that nothing refers to.
	keptFor = 14 * 24 * time.Hour
)

// side is a folder beside the worktree, which its commands cannot reach. It outlasts the worktree only if it has files to keep.
func (w *Worktree) side() string { return w.Top + sideSuffix }

// LeftOut is Omitted for a worktree that has been removed since: it also says where each file is now.
func (r *Result) LeftOut() (all []*msg.Message) {
	for _, what := range r.Omitted {
		if r.kept[what] {
			what = msg.New("omitted.kept_in", "{what}, kept for two weeks in {folder}", what, filepath.Join(r.worktree.side(), keptFolder))
		}
		all = append(all, what)
	}
	return all
}

// setAside moves what only the worktree has into its side folder. After a crash it can be called again.
func (m Manager) setAside(ctx context.Context, w *Worktree) error {
	present := *w
	present.Final = ""
	result, err := m.Result(ctx, &present)
	if err != nil {
		return ctx.Err() // a worktree that is gone or damaged has nothing to keep
	}
	changes := result.localChanges()
	if len(changes) > 0 && !exists(w.side(), changesFile) {
		err = w.store(changesFile, changes)
	}
	for _, local := range changes {
		result.leftOver = append(result.leftOver, local.Path)
	}
	for _, name := range result.leftOver {
		from, to := filepath.Join(w.Folder(), name), filepath.Join(w.side(), keptFolder, name)
		if parent, _ := filepath.EvalSymlinks(filepath.Dir(from)); parent == filepath.Dir(from) && exists(from) && !exists(to) {
			err = errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o700), os.Rename(from, to))
		}
	}
	return err
}

// tidy removes what the side folder needs no more, and the side folders of worktrees that went long ago.
func (w *Worktree) tidy() error {
	var err error
	entries, _ := os.ReadDir(w.side()) // there may be none
	for _, each := range entries {
		if each.Name() != keptFolder && each.Name() != changesFile {
			err = errors.Join(err, workspace.RemoveTree(filepath.Join(w.side(), each.Name())))
		}
	}
	_ = os.Remove(w.side()) // only if it is empty
	root := filepath.Dir(w.Top)
	entries, _ = os.ReadDir(root)
	for _, each := range entries {
		name, isSide := strings.CutSuffix(each.Name(), sideSuffix)
		ours := isSide && !exists(root, name) && (exists(root, each.Name(), keptFolder) || exists(root, each.Name(), changesFile))
		if info, statErr := each.Info(); ours && statErr == nil && time.Since(info.ModTime()) > keptFor {
			_ = workspace.RemoveTree(filepath.Join(root, each.Name())) // what stays only takes room
		}
	}
	return err
}
