package change

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"ambit/internal/change/blob"
	"ambit/internal/change/durable"
	"ambit/internal/change/scan"
	"ambit/internal/change/swap"
	"ambit/internal/workspace"
)

// stepBuilder turns pending paths into the entries of a step.
type stepBuilder struct {
	*recorder
	batch    *blob.Batch
	step     *step
	gaps     []scan.Gap
	overlaps overlaps
	// present leads from a stamp to a path that holds it now, and carried has those of them that an original had.
	present map[blob.Sum]string
	carried map[blob.Sum]bool
	// lostNames is by how many names each stamped file has fewer than before.
	lostNames map[blob.Sum]int
	// storedCost is the room that generated files and spare copies take, which are in the store already.
	storedCost int64
	written    map[string]ownWrite
}

// stepInput is what a flush has taken from its recorder.
type stepInput struct {
	paths   []*pendingPath
	movedIn []string
}

// writeStep records what has become of some paths, if any has changed, and returns the files that the command wrote.
// It does not take the recorder's mutex, which a question to the user may hold for long.
func (r *recorder) writeStep(ctx context.Context, w *writeLock, how How, in stepInput) (map[string]ownWrite, error) {
	round := durable.NewSyncGroup()
	st := *r.marker
	st.Seq, st.How = w.nextSeq(), how
	b := stepBuilder{
		recorder: r, batch: w.data.blobs.Batch(round), step: &st,
		present: map[blob.Sum]string{}, carried: map[blob.Sum]bool{}, lostNames: map[blob.Sum]int{}, written: map[string]ownWrite{},
	}
	defer b.batch.Discard()
	if err := b.build(in.paths, in.movedIn); err != nil {
		return nil, err
	}
	if err := w.fault("name copies"); err != nil {
		return nil, err
	}
	if err := errors.Join(b.batch.Commit(), w.data.blobs.Charge(b.storedCost)); err != nil {
		return nil, err
	}
	done := &flushed{}
	if len(st.Entries)+len(st.Gaps) > 0 {
		done.Step = st.Seq
	}
	for _, p := range in.paths {
		done.Numbers = append(done.Numbers, p.Number)
	}
	r.log.write(logRecord{Flushed: done})
	_ = r.log.flush() // after a crash the paths are found again, which history allows for
	if err := w.record(round, &st); err != nil {
		return nil, err
	}
	for _, p := range in.paths {
		if p.saved && p.Generated == "" {
			_ = os.Remove(r.copyPath(&p.original)) // the folder goes with the command's marker
		}
	}
	if done.Step != 0 {
		r.flusher.steps = append(r.flusher.steps, &st)
		// The step stands. If this fails, the next scan repeats its entries, which history allows for.
		_ = w.watchBackground(context.WithoutCancel(ctx), st.Entries)
	}
	if done.Step != 0 || b.storedCost > 0 {
		_, _ = w.makeRoom(0) // the next change tries again
	}
	return b.written, nil
}

func (b *stepBuilder) build(taken []*pendingPath, movedIn []string) (err error) {
	for _, p := range taken {
		if isFile(p.now) {
			b.present[stampOf(p.now)] = p.Path
			b.lostNames[stampOf(p.now)]--
		}
		if isFile(p.Stat) {
			b.lostNames[p.stamp()]++
		}
	}
	if b.overlaps, err = b.findOverlaps(taken, b.step.Seq); err != nil {
		return err
	}
	var changed []*pendingPath
	for _, p := range taken {
		before, isChange, err := b.stateBefore(p)
		if err != nil {
			return err
		}
		if isChange || b.overlaps.paths[p.Path] && before.Same(stateOf(p.now)) {
			changed = append(changed, p)
			b.step.Entries = append(b.step.Entries, entry{Path: p.Path, Before: before, Generated: p.Generated, Noted: p.Noted, InPlace: p.updated && p.Stat.Inode == p.now.Inode})
		}
	}
	for i, p := range changed {
		e := &b.step.Entries[i]
		if e.After = b.stateAfter(p, e.Before); isFile(p.now) && !b.carried[e.After.Sum] && !e.After.Unknown() {
			b.written[p.Path] = ownWrite{p.now, e.After}
		}
	}
	b.step.Entries = slices.DeleteFunc(b.step.Entries, func(e entry) bool {
		return e.tellsNothing() && !b.overlaps.paths[e.Path] || e.Before.Kind == swap.Absent && e.After.Unknown()
	})
	// What has left a place outside cannot be put back, so undo must keep what came of it.
	for _, source := range movedIn {
		if _, err := os.Lstat(source); errors.Is(err, fs.ErrNotExist) {
			b.gaps = append(b.gaps, scan.Gap{Path: source, Why: scan.MovedIn, Destroyed: true})
		}
	}
	b.journal.noteGaps(b.step, b.gaps)
	return nil
}

func stateOf(stat scan.Stat) swap.State {
	if isAbsent(stat) {
		return swap.State{}
	}
	state := swap.Describe(stat.Mode, stat.Size)
	if state.Kind == swap.File {
		state.Owner, state.Sum = &swap.Owner{UID: int(stat.UID), GID: int(stat.GID)}, stampOf(stat)
	}
	return state
}

// stateBefore returns what a path held, with its content in the Batch. isChange is false if it is as it was, or cannot be restored.
func (b *stepBuilder) stateBefore(p *pendingPath) (state swap.State, isChange bool, err error) {
	state = stateOf(p.Stat)
	switch {
	case p.unreadable:
		b.gaps = append(b.gaps, scan.Gap{Path: p.Path, Folder: p.Stat.Mode.IsDir(), Why: scan.Unreadable})
	case workspace.InGit(p.Path):
		if isAbsent(p.Stat) && !isAbsent(p.now) {
			b.gaps = append(b.gaps, scan.Gap{Path: p.Path, Folder: p.now.Mode.IsDir(), Why: scan.NewRepository})
		} else if !isAbsent(p.Stat) && isAbsent(p.now) {
			b.gaps = append(b.gaps, scan.Gap{Path: p.Path, Folder: p.Stat.Mode.IsDir(), Why: scan.Repository})
		}
		return state, false, nil
	case p.now.Mode.Type() != p.Stat.Mode.Type() && (state.Kind == swap.Special || stateOf(p.now).Kind == swap.Special):
		b.gaps = append(b.gaps, scan.Gap{Path: p.Path, Why: scan.Special})
	}
	switch {
	case p.Own != nil:
		return *p.Own, p.now != p.Stat || p.Racy, nil
	case state.Kind == swap.Link && p.Target != "":
		if p.now.Inode == p.Stat.Inode && p.now.Ctime == p.Stat.Ctime {
			return state, false, nil
		}
		state.Sum, _, err = b.batch.Put(strings.NewReader(p.Target))
		return state, true, err
	case state.Kind == swap.File:
		return b.fileBefore(p, state)
	}
	return state, !state.Unknown(), nil
}

func (b *stepBuilder) fileBefore(p *pendingPath, state swap.State) (_ swap.State, isChange bool, err error) {
	name := b.copyPath(&p.original)
	kept, missing := os.Lstat(name)
	saved := missing == nil && state.Sum.Fits(kept)
	linked := saved && swap.Inode(kept) == p.Stat.Inode
	sameStamp := isFile(p.now) && stampOf(p.now) == state.Sum
	// Only a write for which a copy was made can have kept the size and the date.
	mayBeRewritten := sameStamp && saved && !linked && p.Generated == "" && (p.Racy || p.now.Ctime != p.Stat.Ctime)
	switch {
	case mayBeRewritten && p.now.Mode == p.Stat.Mode && b.stillHolds(p.Path, name):
		return state, false, nil
	case !sameStamp && (linked || !saved) && b.present[state.Sum] != "" && b.lostNames[state.Sum] > 0:
		// No move can bring back one of several names.
		b.carried[state.Sum] = true
		err = b.copyPresent(state.Sum)
	case sameStamp && !mayBeRewritten, linked && b.present[state.Sum] != "":
		// It is still in the workspace, where a second name would be in the way.
		if linked && (p.madeLink || p.Generated == "") {
			err = os.Remove(name)
		} else if saved && !linked && p.now == p.Stat && state.Size > maxHashed && p.Generated == "" && os.Link(name, b.journal.data.blobs.Path(spareName(p.Stat))) == nil {
			b.storedCost += blob.Cost(state.Size)
		}
		b.carried[state.Sum] = true
		return state, !sameStamp || p.now.Mode != p.Stat.Mode, err
	case !saved && b.present[state.Sum] != "":
		b.carried[state.Sum] = true
	case !saved && (p.SavedByRun || b.overlaps.found[state.Sum]):
	case !saved && p.Generated != "":
		b.gaps = append(b.gaps, scan.Gap{Path: p.Generated, Folder: true, Why: p.whyNotSaved()})
	case !saved:
		grew := p.now.Inode == p.Stat.Inode && p.now.Size >= p.Stat.Size
		b.gaps = append(b.gaps, scan.Gap{Path: p.Path, Why: p.whyNotSaved(), Destroyed: !grew})
		return state, false, nil
	case p.Generated != "":
		b.storedCost += blob.Cost(state.Size)
	default:
		state, err = b.store(name, kept, state, linked, mayBeRewritten)
	}
	return state, true, err
}

// copyPresent saves a file that stays in the workspace.
func (b *stepBuilder) copyPresent(stamp blob.Sum) error {
	content, err := swap.Open(b.journal.root, b.present[stamp], swap.File)
	if err != nil {
		return err
	}
	defer content.Close()
	file := content.(*os.File)
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := b.journal.data.blobs.Unlink(stamp, info); err != nil {
		return err
	}
	return b.batch.Keep(file, stamp, false)
}

// stillHolds says that a file has the same bytes as its copy.
func (b *stepBuilder) stillHolds(rel, copyName string) bool {
	kept, err := os.Open(copyName)
	if err != nil {
		return false
	}
	defer kept.Close()
	sum, size, err := blob.Hash(kept)
	found, failed := swap.NewView(b.journal.root).Lookup(rel, swap.State{Kind: swap.File, Size: size, Sum: sum})
	return err == nil && failed == nil && found.Sum == sum
}

// store moves an original's copy into the Batch.
func (b *stepBuilder) store(name string, kept fs.FileInfo, state swap.State, linked, mustHash bool) (swap.State, error) {
	// A file with a name elsewhere can still be written to, so it is copied.
	private := !linked || swap.LinkCount(kept) == 1
	if private && kept.Mode()&0o400 == 0 {
		_ = os.Chmod(name, 0o600) // opening it reports that
	}
	file, err := os.Open(name)
	if err != nil {
		return state, err
	}
	defer file.Close()
	if !linked {
		b.batch.Sync(name)
	}
	// A stamp that the store has already may be another file's, if that was written in place with its date kept.
	if state.Size > maxHashed && !mustHash && !b.batch.Has(state.Sum) {
		return state, b.batch.Keep(file, state.Sum, private)
	}
	state.Stamp = state.Sum
	state.Sum, err = b.batch.KeepHashed(file, private)
	return state, err
}

// stateAfter returns what a path holds now. Its content is saved only for a diff: an undo saves it before replacing it.
func (b *stepBuilder) stateAfter(p *pendingPath, before swap.State) swap.State {
	state := stateOf(p.now)
	if p.unreadable {
		return swap.State{Kind: swap.File}
	}
	sameStamp := state.Sum == before.Stamp
	if !state.HasContent() || state.Kind == swap.File && !sameStamp && (p.Generated != "" || state.Size > maxHashed || b.carried[state.Sum]) {
		return state
	}
	content, err := swap.Open(b.journal.root, p.Path, state.Kind)
	if err != nil {
		return state
	}
	defer content.Close()
	var sum blob.Sum
	if p.Generated == "" && b.flusher.shown.take(state.Size) {
		sum, _, err = b.batch.Put(content)
	}
	if sum == (blob.Sum{}) || err != nil {
		if _, err = content.Seek(0, io.SeekStart); err == nil {
			sum, _, err = blob.Hash(content)
		}
	}
	if file, ok := content.(*os.File); ok && err == nil {
		if info, failed := file.Stat(); failed != nil || !state.Sum.Fits(info) {
			return state // it has changed again, and only its stamp is known
		}
	}
	if err == nil {
		state.Sum, state.Stamp = sum, state.Sum
	}
	return state
}
