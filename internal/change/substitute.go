package change

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"ambit/internal/change/blob"
	"ambit/internal/change/durable"
	"ambit/internal/change/swap"
	"ambit/internal/msg"
)

// Substitutes says, by path, what a workspace is to hold for a while. A nil content stands for the path's original.
type Substitutes map[string][]byte

// NoOriginal is the error of a substitution that cannot be made. Nothing was changed.
type NoOriginal struct{ Paths []string }

func (e *NoOriginal) Error() string { return "cannot put back as it was: " + enumerate(e.Paths) }

// With calls do while the workspace holds the substitutes, and then puts back what it held. Both are steps of the origin's
// run that cancel out, so undo and the lists of changes show nothing of them. If the process is killed in between, the
// next writer puts the files back. The commands that do runs must belong to the same run.
func (o *Originals) With(ctx context.Context, origin Origin, all Substitutes, do func() error) (err error) {
	origin.Call = ""
	alive, err := o.substitute(ctx, origin, all)
	if alive == nil {
		return err
	}
	defer func() {
		// From here on, whoever takes the lock puts the files back.
		_ = alive.Close()
		w, failed := o.journal.acquireLock(context.WithoutCancel(ctx), origin.Run, nil)
		if failed == nil {
			w.release()
		}
		err = errors.Join(err, failed)
	}()
	if err != nil {
		return err
	}
	return do()
}

// substitute returns a lock, also with an error, once there is a marker.
func (o *Originals) substitute(ctx context.Context, origin Origin, all Substitutes) (*flock.Flock, error) {
	w, err := o.journal.acquireCurrent(ctx, origin.Run, nil, allPaths)
	if err != nil {
		return nil, err
	}
	defer w.release()
	moves, contents, err := o.plan(w, all)
	if err != nil {
		return nil, err
	}
	marker := w.newStep(ByEdit, origin)
	for _, m := range moves {
		marker.Entries = append(marker.Entries, entry{Path: m.Path})
	}
	alive, err := tryLock(w.data.substitutionLock(marker.name()))
	if alive == nil {
		return nil, errors.Join(errors.New("cannot mark the files as substituted"), err)
	}
	round := durable.NewSyncGroup()
	if err := errors.Join(w.data.write(round, substitutions, marker), round.Wait()); err != nil || len(moves) == 0 {
		return alive, err
	}
	return alive, w.transact(ctx, w.newStep(ByEdit, origin), moves, func(batch *blob.Batch) error {
		for _, content := range contents {
			if _, _, err := batch.Put(bytes.NewReader(content)); err != nil {
				return err
			}
		}
		return nil
	})
}

// plan also returns the contents that the store may lack.
func (o *Originals) plan(w *writeLock, all Substitutes) (moves []swap.Move, contents [][]byte, _ error) {
	var wanted []swap.Move
	var lost []string
	view := swap.NewView(w.root)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		found, err := view.Lookup(path)
		to, content := o.before[path], all[path]
		switch {
		case err != nil:
		case content != nil && to.Kind != swap.File:
			to = swap.State{Kind: swap.File, Mode: found.Mode | 0o600}
		case content == nil && to.HasContent():
			// Written anew, it gets the current time, so that build tools notice it.
			content, err = o.read(to)
			content = append([]byte{}, content...)
		}
		if err != nil || found.Unknown() {
			lost = append(lost, path)
			continue
		}
		if content != nil {
			to.Size, to.Sum, to.Stamp = int64(len(content)), sha256.Sum256(content), blob.Sum{}
			contents = append(contents, content)
		}
		if !found.Same(to) {
			wanted = append(wanted, swap.Move{Path: path, From: found, To: to})
		}
	}
	folderMode, err := w.newFolderMode()
	if err != nil {
		return nil, nil, err
	}
	moves, refused := view.Plan(wanted, folderMode)
	for _, refusal := range refused {
		if refusal.To.Kind != swap.Absent || refusal.From.Kind != swap.Folder { // else it is only not empty
			lost = append(lost, refusal.Path)
		}
	}
	if len(lost) > 0 {
		return nil, nil, &NoOriginal{lost}
	}
	return moves, contents, nil
}

func (d dataDir) substitutionLock(marker stepName) string {
	return filepath.Join(d.path(substitutions), fmt.Sprint("alive.", marker.seq))
}

// endSubstitutions puts back the files of each substitution that is over, or whose process is gone.
func (w *writeLock) endSubstitutions(ctx context.Context) error {
	names, err := w.data.list(substitutions)
	if err != nil {
		return err
	}
	for _, name := range slices.Backward(names) {
		alive, err := tryLock(w.data.substitutionLock(name))
		if err != nil {
			return err
		} else if alive == nil {
			continue
		}
		_ = alive.Close()
		marker, err := w.data.read(substitutions, name)
		if err == nil {
			err = w.putBack(ctx, marker)
		}
		if err != nil && !isDamage(err) { // a damaged marker never reached the disk whole, so nothing was begun
			return msg.New("undo.not_put_back", "cannot put back the files that were set aside for a goal's checks: {cause}; fix that and try again, or delete {path} to leave the files as they are",
				err, w.data.stepPath(substitutions, name))
		}
		if err := errors.Join(os.Remove(w.data.stepPath(substitutions, name)), os.RemoveAll(w.data.substitutionLock(name))); err != nil {
			return err
		}
	}
	return nil
}

// putBack reverts what the marker's run has done to its paths since. It can be cut short and repeated.
func (w *writeLock) putBack(ctx context.Context, marker *step) error {
	names, err := w.data.list(doneSteps)
	if err != nil {
		return err
	}
	h, err := w.data.foldAfter(slices.DeleteFunc(names, func(name stepName) bool { return name.run != marker.name().run }), Position(marker.Seq))
	if err != nil {
		return err
	}
	r := &restoration{lock: w, history: h, direction: byUndo, view: swap.NewView(w.root)}
	for _, e := range marker.Entries {
		switch l := h.paths[e.Path]; {
		case l == nil:
		case l.how.mayBeUsers():
			r.conflict(l.entry, msg.New("conflict.changed", "it has changed since"))
		default:
			r.consider(l)
		}
	}
	moves, err := r.arrange(Selection{})
	if err == nil && len(moves) > 0 {
		err = w.transact(ctx, w.newStep(ByEdit, marker.Origin), moves, nil)
	}
	var left []string
	for _, conflict := range r.Conflicts {
		left = append(left, conflict.Path)
	}
	if err != nil || len(left) == 0 {
		return err
	}
	folder := filepath.Join(w.data.path(setAside), fmt.Sprint(marker.Seq))
	for _, rel := range left {
		if l := h.paths[rel]; l != nil && l.Before.Kind == swap.File {
			err = errors.Join(err, w.export(l.Before, filepath.Join(folder, filepath.FromSlash(rel))))
		}
	}
	w.notify(msg.New("undo.left_substituted", "These files were changed while a goal's checks ran on their earlier versions, so the goal's own versions were not put back: {paths}. They are in {folder}.", enumerate(left), folder))
	if err != nil {
		w.notify(msg.Of(err))
	}
	return nil
}

// setAside is the folder of a dataDir that holds the versions which could not be put back.
const setAside = "set-aside"

// export writes a saved file to a path.
func (j *Journal) export(state swap.State, to string) error {
	content, err := j.data.blobs.Read(state.Sum)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(to), 0o700)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(to, content, 0o600)
}
