package change

import (
	"bytes"
	"context"
	"errors"
	"io/fs"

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
	if err := ctx.Err(); err != nil {
		return err
	}
	w, err := j.acquireLock(ctx, origin.Run, p.Progress)
	if err != nil {
		return err
	}
	defer w.release()
	if err := w.watchBackground(ctx, nil); err != nil {
		return err
	}
	head := j.head(ctx, origin.Run)
	moves, err := w.recheck(p)
	if err != nil || len(moves) == 0 {
		return err
	}
	if err := w.reserve(moves); err != nil {
		return err
	}
	st := w.newStep(ByEdit, origin)
	st.Head = head
	err = w.transact(ctx, st, moves, p.save)
	if errors.Is(err, ErrStale) {
		return msg.New("undo.read_again", "{cause}; read it again and redo the change", err)
	}
	return err
}

// recheck turns a Proposal into moves, if every path is still as it was.
func (w *writeLock) recheck(p *Proposal) ([]swap.Move, error) {
	folderMode, err := w.newFolderMode()
	if err != nil {
		return nil, err
	}
	view, now := swap.NewView(w.root), map[*staged]swap.Found{}
	for _, rel := range p.order {
		f := p.files[rel]
		if !f.changed() && f.source == f {
			continue // only read
		}
		if now[f], err = view.Lookup(rel); err != nil {
			return nil, err
		}
		if !now[f].SameContent(f.found.State) {
			return nil, staleError(rel)
		}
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
			wanted = append(wanted, move)
		}
	}
	moves, refused := view.Plan(wanted, folderMode)
	if len(refused) > 0 {
		return nil, msg.New("undo.unwritable", "no file was changed: {path} cannot be written, because {reason}", refused[0].Path, refused[0].Reason)
	}
	return moves, nil
}

// target is the state to write, with the mode and owner that its source has now.
func (f *staged) target(now map[*staged]swap.Found, folderMode fs.FileMode) swap.State {
	to := f.state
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
		if f.changed() && f.state.HasContent() {
			if _, _, err := batch.Put(bytes.NewReader(f.content)); err != nil {
				return err
			}
		}
	}
	return nil
}

// reserve makes room for both sides of the moves, or refuses.
func (w *writeLock) reserve(moves []swap.Move) error {
	need := recordCost(len(moves))
	for _, m := range moves {
		need += blob.Cost(m.From.Size) + blob.Cost(m.To.Size)
	}
	if need <= w.quota {
		if free, err := w.makeRoom(need); err != nil || free >= need {
			return err
		}
	}
	return msg.New("undo.quota_used", "no file was changed: undo needs {size} for this change, and this run has used up its quota of {quota}; go on in a new run, with smaller changes", sizeText(need), sizeText(w.quota))
}
