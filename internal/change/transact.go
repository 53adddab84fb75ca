package change

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"ambit/internal/change/blob"
	"ambit/internal/change/durable"
	"ambit/internal/change/swap"
	"ambit/internal/msg"
)

// transact makes the moves and records them as st, or does neither. st may
// have entries already, for paths that need no move. save adds the content that
// is neither in the workspace nor in the store.
func (w *writeLock) transact(ctx context.Context, st *step, moves []swap.Move, save func(*blob.Batch) error) error {
	for _, m := range moves {
		st.Entries = append(st.Entries, entry{Path: m.Path, Before: m.From.State, After: m.To})
	}
	round := durable.NewSyncGroup()
	err := w.writeIntent(round, st, moves, save)
	if err == nil {
		err = w.writer(st).Write(round, moves)
	}
	if err == nil {
		err = w.writeGit(ctx, st)
	}
	if err == nil {
		err = w.markDone(round, st)
	}
	if err == nil {
		known := sync.OnceValue(w.readProvenance)
		for _, m := range moves {
			if m.TakesCopy && m.Replaces() && !known().mayHaveOtherNames(m.To.Sum) {
				w.dropLinkTo(m.Path, m.To.Sum)
			}
		}
		// The step stands. If this fails, the next scan repeats its entries, which history allows for.
		_ = w.watchBackground(context.WithoutCancel(ctx), st.Entries)
		return nil
	}
	if _, failed := w.rollBack(st); failed != nil {
		return msg.New("undo.rollback_pending", "{cause}; rolling back failed too, and will be tried again before the next change: {rollback}", err, failed)
	}
	return msg.New("undo.nothing_changed", "no file was changed: {cause}", err)
}

// dropLinkTo drops a copy that is only a second name of a file in the workspace. If that fails, the file keeps the name.
func (w *writeLock) dropLinkTo(rel string, stamp blob.Sum) {
	// It only compares the two, so following a link on the way does no harm.
	if info, err := os.Lstat(filepath.Join(w.workspace, rel)); err == nil {
		_ = w.data.blobs.Unlink(stamp, info)
	}
}

func (w *writeLock) writer(st *step) swap.Writer {
	return swap.Writer{Root: w.root, Blobs: w.data.blobs, ID: st.name().String(), BeforeStep: w.fault}
}

// writeIntent puts the intent, and all that is needed to carry it out or take it
// back, on the disk.
func (w *writeLock) writeIntent(round *durable.SyncGroup, st *step, moves []swap.Move, save func(*blob.Batch) error) error {
	batch := w.data.blobs.Batch(round)
	defer batch.Discard()
	if err := w.fault("save"); err != nil {
		return err
	}
	if save != nil {
		if err := save(batch); err != nil {
			return err
		}
	}
	carried := map[string]bool{}
	for _, from := range swap.Carried(moves) {
		carried[from] = true
	}
	for _, m := range moves {
		if carried[m.Path] || m.From.Sum.IsStamp() && m.To.SameContent(m.From.State) {
			continue
		}
		if err := w.savePreimage(batch, m); err != nil {
			return msg.New("error.about", "{name}: {cause}", m.Path, err)
		}
	}
	if err := w.fault("intend"); err != nil {
		return err
	}
	if err := w.data.write(round, openSteps, st); err != nil {
		return err
	}
	if err := w.fault("name copies"); err != nil {
		return err
	}
	return batch.Commit()
}

func (w *writeLock) savePreimage(batch *blob.Batch, m swap.Move) error {
	if !m.From.HasContent() || batch.Has(m.From.Sum) {
		return nil
	}
	content, err := swap.Open(w.root, m.Path, m.From.Kind)
	if err != nil {
		return err
	}
	defer content.Close()
	if file, ok := content.(*os.File); ok && m.From.Sum.IsStamp() {
		return batch.Keep(file, m.From.Sum, m.TakesCopy || !m.From.Linked && !swap.NewView(w.root).HasWriter(m.Path))
	}
	sum, _, err := batch.Stream(content)
	if err == nil && sum != m.From.Sum {
		return swap.ErrChanged
	}
	return err
}

// markDone marks a step as done. For a single path that needs no sync: if the
// mark is lost, recovery finds the path changed and makes it again.
func (w *writeLock) markDone(round *durable.SyncGroup, st *step) error {
	if err := w.fault("commit"); err != nil {
		return err
	}
	if err := w.data.commit(st.name()); err != nil || len(st.Entries) == 1 {
		return err
	}
	err := w.fault("sync commit")
	if err == nil {
		round.Folder(os.Open, w.data.path(doneSteps))
		err = round.Wait()
	}
	if err != nil {
		return errors.Join(err, os.Rename(w.data.stepPath(doneSteps, st.name()), w.data.stepPath(openSteps, st.name())))
	}
	return nil
}

// rollBack reverts whatever part of an open step was carried out, and drops
// the step. It returns the paths that it left because someone else has written
// to them. It can be cut short and repeated.
func (w *writeLock) rollBack(st *step) (left []string, err error) {
	view, writer := swap.NewView(w.root), w.writer(st)
	if err := w.removeTemps(view, st); err != nil {
		return nil, err
	}
	var wanted []swap.Move
	known := sync.OnceValue(w.readProvenance)
	for _, e := range st.Entries {
		found, err := view.Lookup(e.Path, e.After, e.Before)
		switch {
		case err == nil && found.Same(e.Before):
			if found.Linked && !known().mayHaveOtherNames(e.Before.Sum) {
				w.dropLinkTo(e.Path, e.Before.Sum)
			}
		case err == nil && e.couldLeave(found.State):
			// No record of this step remains, so an earlier one that knows only the file's date must find that again.
			keepsDate := e.Before.Stamp.IsStamp() && known().stampedAt[datedVersion(e.Path, e.Before.Size, e.Before.Stamp)]
			wanted = append(wanted, swap.Move{Path: e.Path, From: found.StampedAs(e.After), To: e.Before, KeepsDate: keepsDate})
		default:
			left = append(left, e.Path)
		}
	}
	folderMode, err := w.newFolderMode()
	if err != nil {
		return nil, err
	}
	moves, refused := view.Plan(wanted, folderMode)
	for _, r := range refused {
		left = append(left, r.Path)
	}
	if err := writer.Write(durable.NewSyncGroup(), moves); err != nil {
		return nil, err
	}
	if err := w.rollBackGit(st); err != nil {
		return nil, err
	}
	if err := w.fault("drop"); err != nil {
		return nil, err
	}
	if err := os.Remove(w.data.stepPath(openSteps, st.name())); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	return left, nil
}

// removeTemps removes a step's temporary files. One that has taken the place of a carried file is saved first.
func (w *writeLock) removeTemps(view *swap.View, st *step) error {
	for _, e := range st.Entries {
		temp := w.writer(st).Temp(view, e.Path)
		if temp == "" {
			continue
		}
		found, err := view.Lookup(temp, e.After, e.Before)
		found = found.StampedAs(e.After, e.Before)
		if err == nil && found.Sum.IsStamp() && (found.SameContent(e.After) || found.SameContent(e.Before)) && !isAtSource(view, st, temp, found) {
			round := durable.NewSyncGroup()
			batch := w.data.blobs.Batch(round)
			err := w.savePreimage(batch, swap.Move{Path: temp, From: found})
			if err := errors.Join(err, batch.Commit(), round.Wait()); err != nil {
				return err
			}
		}
		if err := w.root.Remove(temp); err != nil {
			return err
		}
	}
	return nil
}

// isAtSource says that a temporary file is only a second name of one that the step has not taken from its path yet.
func isAtSource(view *swap.View, st *step, temp string, file swap.Found) bool {
	return file.Linked && slices.ContainsFunc(st.Entries, func(e entry) bool {
		return (e.Before.Sum == file.Sum || e.After.Sum == file.Sum) && view.AnySameFile([]string{temp, e.Path})
	})
}

// couldLeave says that a Writer on its way between the entry's states, in
// either direction, can have left the path like this.
func (e entry) couldLeave(s swap.State) bool {
	before, after := e.Before.Kind == swap.Folder, e.After.Kind == swap.Folder
	return s.Same(e.After) || s.Kind == swap.Folder && (before || after) || s.Kind == swap.Absent && before != after
}
