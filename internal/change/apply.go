package change

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"runtime"
	"sync"

	"ambit/internal/change/blob"
	"ambit/internal/change/swap"
	"ambit/internal/msg"
)

// ErrStale says that a file no longer holds what a Proposal was made from.
var ErrStale = swap.ErrChanged

func staleError(rel string) error {
	return msg.New("undo.stale", "{path}: {cause}, so no file was changed; read it again and redo the change", rel, ErrStale)
}

// Apply carries out a Proposal, all or nothing, once it has the write lock. Once it
// has begun to write, it is not stopped by ctx.
func (j *Journal) Apply(ctx context.Context, origin Origin, p *Proposal) error {
	all := &Proposals{Progress: p.Progress, folders: Folders{j}, each: map[*Journal]*Proposal{j: p}}
	return all.Apply(ctx, origin)
}

// Apply checks the changes to every folder before it makes any. Each folder's are then made all or nothing.
func (all *Proposals) Apply(ctx context.Context, origin Origin) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	locks, err := all.touched().acquireCurrent(ctx, origin.Run, all.Progress, sourcePaths)
	if err != nil {
		return err
	}
	defer locks.release()
	moves, changed := map[*Journal][]swap.Move{}, Folders{}
	for _, j := range all.touched() {
		if moves[j], err = locks[j].recheck(all.each[j], origin.Conversation); err == nil && len(moves[j]) > 0 {
			changed, err = append(changed, j), locks[j].reserve(moves[j])
		}
		if err != nil {
			return err
		}
	}
	for i, j := range changed {
		st := locks[j].newStep(ByEdit, origin)
		st.Head, st.Folders = j.head(ctx, origin.Run), len(changed)
		err := locks[j].transact(ctx, st, moves[j], all.each[j].save)
		switch {
		case err != nil && i > 0:
			return msg.New("undo.partly_applied", "the changes in {done} were made, but not those in {folder}: {cause}", changed[i-1].workspace, j.workspace, err)
		case errors.Is(err, ErrStale):
			return msg.New("undo.read_again", "{cause}; read it again and redo the change", err)
		case err != nil:
			return err
		}
		ctx = context.WithoutCancel(ctx)
	}
	return nil
}

// recheck turns a Proposal into moves, if every path is still as it was.
func (w *writeLock) recheck(p *Proposal, conversation string) ([]swap.Move, error) {
	folderMode, err := w.newFolderMode()
	if err != nil {
		return nil, err
	}
	view := swap.NewView(w.root)
	now, err := w.lookUpAgain(view, p, conversation)
	if err != nil {
		return nil, err
	}
	wanted, err := p.folderMoves(view)
	if err != nil {
		return nil, err
	}
	for f, found := range now {
		if f.changed() {
			move := swap.Move{Path: f.path, From: found, To: f.target(now, folderMode)}
			if move.BreaksHardLink() {
				return nil, hardLinkError(f.path)
			}
			if f.source != f && now[f.source].Linked && !move.To.Sum.IsStamp() {
				return nil, hardLinkError(f.source.path)
			}
			wanted = append(wanted, move)
		}
	}
	moves, refused := view.Plan(wanted, folderMode)
	if len(refused) > 0 {
		return nil, msg.New("undo.unwritable", "no file was changed: {path} cannot be written, because {reason}", refused[0].Path, refused[0].Reason)
	}
	return moves, nil
}

// lookUpAgain finds what is now at each path that the Proposal has done more with than read it.
func (w *writeLock) lookUpAgain(view *swap.View, p *Proposal, conversation string) (map[*staged]swap.Found, error) {
	earlier := sync.OnceValues(func() (*history, error) {
		names, err := w.data.stepsOf(conversation)
		if err != nil {
			return nil, err
		}
		return w.data.foldAfter(names, 0)
	})
	now := map[*staged]swap.Found{}
	for _, rel := range p.order {
		f := p.files[rel]
		if !f.changed() && f.source == f && f.movedTo == nil {
			continue
		}
		found, err := view.Lookup(rel, f.comparedWith(earlier)...)
		if err != nil {
			return nil, err
		}
		if !found.SameContent(f.found.State) {
			return nil, staleError(rel)
		}
		now[f] = found
	}
	return now, nil
}

// comparedWith returns the states that decide whether a file is recorded by its stamp or by its hash.
// It needs the hash where a step that knows the file only by that could not otherwise be joined to this one.
func (f *staged) comparedWith(earlier func() (*history, error)) []swap.State {
	if !f.found.Sum.IsStamp() || f.found.Linked {
		return []swap.State{f.found.State}
	}
	if runtime.GOOS == "windows" {
		return nil // a scan there lacks the IDs that stamps are made with
	}
	if h, err := earlier(); err == nil && h.paths[f.path] != nil && !h.paths[f.path].After.SameContent(f.found.State) {
		return []swap.State{f.found.State, h.paths[f.path].After}
	}
	return []swap.State{f.found.State}
}

// target is the state to write, with the mode and owner that its source has now.
func (f *staged) target(now map[*staged]swap.Found, folderMode fs.FileMode) swap.State {
	to := f.state
	if to.Sum.IsStamp() {
		to = now[f.source].State
	}
	if f.source != nil {
		to.Mode, to.Owner = now[f.source].Mode, now[f.source].Owner
	} else if to.Kind == swap.File {
		to.Mode = folderMode &^ 0o111
	}
	if f.togglesExecutable {
		to.Mode = flipExecutable(to.Mode)
	}
	return to
}

func (p *Proposal) save(batch *blob.Batch) error {
	for _, f := range p.files {
		if f.changed() && f.state.HasContent() && !f.state.Sum.IsStamp() {
			if _, _, err := batch.Put(bytes.NewReader(f.content)); err != nil {
				return err
			}
		}
	}
	return nil
}

// reserve makes room for both sides of the moves, or refuses. A file that only changes its path needs none.
func (w *writeLock) reserve(moves []swap.Move) error {
	need := recordCost(len(moves))
	arrives, leaves := swap.Carried(moves), map[string]bool{}
	for _, from := range arrives {
		leaves[from] = true
	}
	for _, m := range moves {
		if m.From.HasContent() && !leaves[m.Path] {
			need += blob.Cost(m.From.Size)
		}
		if m.To.HasContent() && arrives[m.Path] == "" {
			need += blob.Cost(m.To.Size)
		}
	}
	if need <= w.quota {
		if free, err := w.makeRoom(need); err != nil || free >= need {
			return err
		}
	}
	return msg.New("undo.quota_used", "no file was changed: undo needs {size} for this change, and this run has used up its quota of {quota}; go on in a new run, with smaller changes", sizeText(need), sizeText(w.quota))
}
