package change

import (
	"bytes"
	"context"
	"slices"

	"ambit/internal/change/blob"
	"ambit/internal/change/durable"
	"ambit/internal/change/gitindex"
	"ambit/internal/change/scan"
	"ambit/internal/change/swap"
)

// recordDifferences records what differs from the baseline as a step of the command that
// marker stands for, and moves the baseline on. own is what Ambit itself has
// just written, which is no part of that.
func (w *writeLock) recordDifferences(ctx context.Context, marker *step, how How, own []entry) (*step, error) {
	seen, err := w.cachedScan()
	if err != nil {
		return nil, err
	}
	if seen.baseline == nil {
		return nil, errNoBaseline
	}
	round := durable.NewSyncGroup()
	defer func() { w.unsaved = nil }()
	now, err := w.scanChanging(ctx, round, seen.baseline)
	if err != nil {
		return nil, err
	}
	if how == FoundAfterCrash {
		if own, err = w.data.entriesSince(max(marker.Began, int64(seen.generation))); err != nil {
			return nil, err
		}
	}
	st := *marker
	st.Seq, st.How = w.nextSeq(), how
	if err := w.compare(ctx, round, &st, seen.baseline, now, own); err != nil {
		return nil, err
	}
	if err := w.saveBaseline(round, seen, now, &st); err != nil {
		return nil, err
	}
	return &st, round.Wait()
}

// scanChanging scans and captures the workspace. A background command may move a file under the scan,
// which would lose track of it, so then it looks again until nothing has changed.
func (w *writeLock) scanChanging(ctx context.Context, round *durable.SyncGroup, now *scan.Snapshot) (*scan.Snapshot, error) {
	const tries = 4
	running, err := w.data.list(runningSteps)
	if err != nil {
		return nil, err
	}
	watched := slices.ContainsFunc(running, func(name stepName) bool { return name.how == DuringBackground })
	for range tries {
		previous := now
		if now, err = w.scanWorkspace(ctx, previous, scan.Options{KeepIgnoreRules: true}); err != nil {
			return nil, err
		}
		if err := w.capture(ctx, round, now, cloneLarge); err != nil {
			return nil, err
		}
		if w.unsaved = now; !watched || now.Equal(previous) {
			break
		}
	}
	return now, nil
}

// entriesSince returns what the steps after a Seq have written, oldest first. A crash may have kept that from the baseline.
func (d dataDir) entriesSince(seq int64) (entries []entry, _ error) {
	names, err := d.list(doneSteps)
	if err != nil {
		return nil, err
	}
	steps, err := d.readAll(slices.DeleteFunc(names, func(name stepName) bool { return name.seq <= seq }))
	for _, st := range steps {
		entries = append(entries, st.Entries...)
	}
	return entries, err
}

// record stores a step that tells of changes, if it has any to tell of.
func (w *writeLock) record(round *durable.SyncGroup, st *step) error {
	if len(st.Entries)+len(st.Git)+len(st.Gaps) == 0 {
		return nil
	}
	if err := w.fault("record"); err != nil {
		return err
	}
	if err := round.Wait(); err != nil {
		return err
	}
	if err := w.data.write(round, openSteps, st); err != nil {
		return err
	}
	if err := round.Wait(); err != nil {
		return err
	}
	if err := w.fault("commit"); err != nil {
		return err
	}
	return w.data.commit(st.name())
}

// compare fills in a step's entries and gaps.
func (w *writeLock) compare(ctx context.Context, round *durable.SyncGroup, st *step, before, after *scan.Snapshot, own []entry) error {
	differences, gaps := scan.Compare(before, after, w.root, st.Began)
	written := make(map[string]swap.State, len(own))
	for _, e := range own {
		written[e.Path] = e.After
	}
	states, err := w.resolveStates(ctx, round, differences)
	if err != nil {
		return err
	}
	for _, d := range differences {
		e := entry{Path: d.Path, Before: states.of(d.Old), After: states.of(d.New)}
		if state, ok := written[d.Path]; ok {
			e.Before = state
			if state.Unknown() || sameStamped(state, e.After) {
				continue
			}
		} else if e.Before.Unknown() && d.Old.Source.InGit() && w.keptItsBytes(d) {
			e.Before.Sum = e.After.Sum
		}
		switch {
		case e.Before.Unknown():
			gaps = append(gaps, lossAt(d))
			if states.movedIn(d) {
				e.Before = swap.State{} // so that the file can go back
			}
		case e.After.Unknown() && d.New.Source.InGit():
			gaps = append(gaps, scan.Gap{Path: d.Path, Why: scan.GitSHA1})
		}
		if !e.Before.Unknown() && !e.tellsNothing() {
			st.Entries = append(st.Entries, e)
		}
	}
	if own == nil { // otherwise the gaps are Ambit's own writes to ignored packages, which have their step
		w.noteGaps(st, gaps)
	}
	return nil
}

// sameStamped takes two files of one size for the same if one of them is known only by a stamp.
func sameStamped(a, b swap.State) bool {
	return (a.Sum.IsStamp() || b.Sum.IsStamp()) && a.Kind == b.Kind && a.Size == b.Size && a.Mode == b.Mode
}

// lossAt is the Gap for a file that has changed and has no copy.
func lossAt(d scan.Difference) scan.Gap {
	if d.Old.Source.InGit() {
		return scan.Gap{Path: d.Path, Why: scan.GitSHA1, Destroyed: true}
	}
	updated := d.New != nil && d.New.Inode == d.Old.Inode && d.New.Size >= d.Old.Size
	return scan.Gap{Path: d.Path, Why: d.Old.Source, Destroyed: !updated && !d.Old.Is(scan.Generated)}
}

// keptItsBytes says whether a file's new copy is the object that Git held for it. That needs no repository.
func (w *writeLock) keptItsBytes(d scan.Difference) bool {
	if d.New == nil || d.New.Source != scan.Saved || d.New.Size != d.Old.Size {
		return false
	}
	content, err := w.data.blobs.Read(d.New.Sum)
	if err != nil {
		return false
	}
	same, err := matchesGuess(d.Old, bytes.NewReader(content))
	return err == nil && same
}

// fetchedObjects maps Git objects to their copies in the blob store.
type fetchedObjects map[gitindex.Wanted]blob.Sum

func wantedObject(n *scan.Node) gitindex.Wanted {
	return gitindex.Wanted{Object: objectOf(n), Size: n.Size}
}

// fetch copies from Git both sides of what has changed, so that history does
// not depend on what becomes of the repository.
func (w *writeLock) fetch(ctx context.Context, round *durable.SyncGroup, differences []scan.Difference) (fetchedObjects, error) {
	fetched := fetchedObjects{}
	var objects []gitindex.Wanted
	need := recordCost(len(differences))
	for _, d := range differences {
		for _, n := range []*scan.Node{d.Old, d.New} {
			if n == nil || !n.Source.InGit() {
				continue
			}
			if _, listed := fetched[wantedObject(n)]; !listed {
				fetched[wantedObject(n)], objects, need = blob.Sum{}, append(objects, wantedObject(n)), need+blob.Cost(n.Size)
			}
		}
	}
	if len(objects) == 0 || w.git == nil {
		return fetched, nil
	}
	free, err := w.makeRoom(need)
	if err != nil {
		return nil, err
	}
	free -= recordCost(len(differences))
	objects = slices.DeleteFunc(objects, func(w gitindex.Wanted) bool {
		if blob.Cost(w.Size) > free {
			return true
		}
		free -= blob.Cost(w.Size)
		return false
	})
	return fetched, w.copyObjects(ctx, round, objects, fetched)
}

// copyObjects fails only if the store does. What Git cannot give is left out, and becomes a gap.
func (w *writeLock) copyObjects(ctx context.Context, round *durable.SyncGroup, objects []gitindex.Wanted, into fetchedObjects) (err error) {
	batch := w.data.blobs.Batch(round)
	defer batch.Discard()
	_ = gitindex.Read(ctx, w.git, w.prunedObjects(), objects, func(w gitindex.Wanted, content []byte) error {
		into[w], _, err = batch.Put(bytes.NewReader(content))
		return err
	})
	if err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return batch.Commit()
}
