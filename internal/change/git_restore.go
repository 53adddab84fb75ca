package change

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"ambit/internal/change/blob"
	"ambit/internal/change/gitstate"
	"ambit/internal/change/swap"
	"ambit/internal/msg"
	"ambit/internal/workspace/git"
)

// gitRestoration is what an undo or redo will do to one repository.
type gitRestoration struct {
	gitEntry
	how        How
	repository *gitstate.Repository
	now        *gitstate.State
}

// pickGit returns the selected repositories that the direction has work for.
func (j *Journal) pickGit(s Selection, h *history, direction How) []*gitHistory {
	return slices.DeleteFunc(slices.Clone(h.repositories), func(g *gitHistory) bool {
		path := j.gitPath(g.worktree)
		return len(g.pending(direction)) == 0 || named(s.Keep, path) || len(s.Paths) > 0 && !named(s.Paths, path)
	})
}

// considerGit plans the repositories' part. Files that came with another branch or an operation go back together with HEAD or
// not at all, so that no branch is left with another's files. Only a file that the user asks to keep is taken along.
func (r *restoration) considerGit(ctx context.Context, s Selection) error {
	picked := r.lock.pickGit(s, r.history, r.direction)
	for _, g := range r.history.repositories {
		request := gitstate.Request{Changes: g.pending(r.direction), Began: time.Unix(0, r.history.first.Began), Broken: map[gitstate.Key]bool{}, Tied: map[string]bool{}}
		switches := gitstate.Switches(request.Changes)
		for _, c := range request.Changes {
			request.Broken[c.Key] = g.values[c.Key].broken && r.direction == byUndo
			if switches && c.Kind == gitstate.Index && g.values[c.Key].brought {
				request.Tied[c.Name] = true
			}
		}
		checkoutLeft := true
		if slices.Contains(picked, g) {
			err := r.checkFiles(s, g, &request)
			if err == nil {
				checkoutLeft, err = r.planGit(ctx, g, request)
			}
			if err != nil {
				return msg.New("undo.git_unreadable", "no file was changed: {path} cannot be read: {cause}; add --keep {path} to leave it as it is", r.lock.gitPath(g.worktree), err, r.lock.gitPath(g.worktree))
			}
		}
		if checkoutLeft {
			r.leaveTiedFiles(g, request.Tied)
		}
	}
	return nil
}

// checkFiles tells a request of the files that will not be restored.
func (r *restoration) checkFiles(s Selection, g *gitHistory, request *gitstate.Request) error {
	folderMode, err := r.lock.newFolderMode()
	moves, _ := r.view.Plan(r.wanted, folderMode)
	restored := map[string]bool{}
	for _, m := range moves {
		restored[m.Path] = true
	}
	for _, e := range r.inPlace {
		restored[e.Path] = true
	}
	stays := func(path string) bool {
		l := r.history.paths[path]
		return l != nil && l.awaits(r.direction) && !restored[path] && !l.folderOnly()
	}
	request.FilesLeft = slices.ContainsFunc(r.history.sortedPaths(), stays)
	for _, c := range request.Changes {
		if !request.Tied[c.Name] || c.Kind != gitstate.Index {
			continue
		}
		switch path := nameIn(r.lock.workspace, filepath.Join(g.worktree, c.Name)); {
		case path == "":
			request.Obstacle = msg.New("git.file_outside", "{path} would have to change too, and lies outside the workspace", c.Name)
		case stays(path) && !named(s.Keep, path):
			request.Obstacle = msg.New("git.file_stays", "{path} would have to change too; pass it to --keep to take it along as it is", path)
		}
	}
	return err
}

func (r *restoration) planGit(ctx context.Context, g *gitHistory, request gitstate.Request) (checkoutLeft bool, _ error) {
	path := r.lock.gitPath(g.worktree)
	repository, err := r.lock.openRepository(ctx, g.worktree)
	if errors.Is(err, git.ErrNoRepo) {
		r.Conflicts = append(r.Conflicts, Conflict{path, msg.Of(err)})
		return false, nil // there is no branch for the files to be on
	} else if err != nil {
		return false, err
	}
	for _, sum := range g.packs {
		if pack, err := r.lock.data.blobs.Read(sum); err == nil {
			_ = repository.Unpack(ctx, bytes.NewReader(pack)) // Git may still have the objects, which is checked next
		}
	}
	complete, err := repository.HasObjects(ctx, request.Changes)
	if err != nil {
		return false, err
	}
	if !complete {
		reason := msg.New("git.pruned", "Git no longer has the commits or content")
		r.Conflicts = append(r.Conflicts, Conflict{path, msg.New("git.left", "{parts}: {reason}", gitstate.Parts(request.Changes), reason)})
		return true, nil
	}
	now, err := repository.Read(ctx)
	if err != nil {
		return false, err
	}
	plan, err := repository.Plan(ctx, now, request)
	if len(plan.Left) > 0 {
		r.Conflicts = append(r.Conflicts, Conflict{path, msg.Join("; ", plan.Left...)})
	}
	if len(plan.Pushed) > 0 {
		r.Notes = append(r.Notes, msg.New("undo.git_pushed", "Left alone in {path}: {reasons}.", path, msg.Join("; ", plan.Pushed...)))
	}
	if len(plan.Changes) > 0 {
		e := gitEntry{Worktree: g.worktree, Changes: plan.Changes, BringsFiles: len(request.Tied) > 0}
		r.git = append(r.git, &gitRestoration{e, g.how, repository, now})
	}
	return plan.CheckoutLeft, err
}

func (r *restoration) leaveTiedFiles(g *gitHistory, tied map[string]bool) {
	paths := map[string]bool{}
	for name := range tied {
		paths[nameIn(r.lock.workspace, filepath.Join(g.worktree, name))] = true
	}
	r.wanted = slices.DeleteFunc(r.wanted, func(m swap.Move) bool {
		if paths[m.Path] {
			r.conflict(r.history.paths[m.Path].entry, msg.New("conflict.with_checkout", "it belongs to the branch or the merge that Git stays on"))
		}
		return paths[m.Path]
	})
}

// transact is the writeLock's, with the repositories' part.
func (r *restoration) transact(ctx context.Context, st *step, moves []swap.Move) error {
	return r.lock.transact(ctx, st, moves, func(batch *blob.Batch) error {
		for _, g := range r.git {
			r.lock.saveAbandoned(ctx, batch, g.repository, g.now, &g.gitEntry)
			st.Git = append(st.Git, g.gitEntry)
		}
		return nil
	})
}

// reportGit adds the repositories to the Report. It returns whether the workspace's own HEAD has moved.
func (r *restoration) reportGit() (headMoved bool) {
	var parts []*msg.Message
	for _, g := range r.git {
		path := r.lock.gitPath(g.Worktree)
		r.Restored = append(r.Restored, path)
		parts = append(parts, r.lock.gitParts(g.Worktree, g.Changes)...)
		headMoved = headMoved || path == ".git" && g.Changes[0].Kind == gitstate.Head && !g.Changes[0].IsNone()
	}
	if len(parts) > 0 {
		r.Notes = append(r.Notes, msg.New("undo.git_restored", "Restored in Git: {parts}.", parts))
	}
	return headMoved
}

// writeGit makes a step's changes to repositories, once its files are in place.
func (w *writeLock) writeGit(ctx context.Context, st *step) error {
	for _, e := range st.Git {
		repository, err := w.openRepository(ctx, e.Worktree)
		if err = cmp.Or(err, w.fault("git")); err != nil {
			return err
		}
		if err := repository.Write(context.WithoutCancel(ctx), e.Changes); err != nil {
			return err
		}
	}
	return nil
}

// rollBackGit reverts whatever part of writeGit was carried out.
func (w *writeLock) rollBackGit(st *step) error {
	ctx := context.Background()
	for _, e := range st.Git {
		repository, err := w.openRepository(ctx, e.Worktree)
		if err == nil {
			err = repository.Write(ctx, gitstate.Reverse(e.Changes))
		}
		if err != nil && !errors.Is(err, git.ErrNoRepo) {
			return err
		}
	}
	return nil
}

func (w *writeLock) isGitComplete(st *step) bool {
	ctx := context.Background()
	return !slices.ContainsFunc(st.Git, func(e gitEntry) bool {
		repository, err := w.openRepository(ctx, e.Worktree)
		if err != nil {
			return true
		}
		now, err := repository.Read(ctx)
		return err != nil || !now.Holds(e.Changes)
	})
}
