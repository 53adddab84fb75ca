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
	now, err := w.scanWorkspace(ctx, seen.baseline, true)
	if err != nil {
		return nil, err
	}
	round := durable.NewSyncGroup()
	if err := w.capture(ctx, round, now); err != nil {
		return nil, err
	}
	w.unsaved = now
	defer func() { w.unsaved = nil }()
	st := *marker
	st.Seq, st.How = w.nextSeq(), how
	if err := w.compare(ctx, round, &st, seen.baseline, now, own); err != nil {
		return nil, err
	}
	if err := w.record(round, &st); err != nil {
		return nil, err
	}
	if err := w.saveBaseline(round, seen, now); err != nil {
		return nil, err
	}
	return &st, round.Wait()
}

// record stores a step that tells of changes, if it has any to tell of.
func (w *writeLock) record(round *durable.SyncGroup, st *step) error {
	if len(st.Entries)+len(st.Gaps) == 0 {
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
	fetched, err := w.fetch(ctx, round, differences)
	if err != nil {
		return err
	}
	for _, d := range differences {
		e := entry{Path: d.Path, Before: fetched.state(d.Old), After: fetched.state(d.New)}
		if state, ok := written[d.Path]; ok {
			e.Before = state
		} else if e.Before.Unknown() && w.keptItsBytes(d) {
			e.Before.Sum = e.After.Sum
		}
		if e.Before.Unknown() || d.New != nil && d.New.Source.InGit() && e.After.Unknown() {
			gaps = append(gaps, scan.Gap{Path: d.Path, Why: scan.GitSHA1, Destroyed: e.Before.Unknown()})
		}
		if !e.Before.Unknown() && !e.Before.Same(e.After) {
			st.Entries = append(st.Entries, e)
		}
	}
	if own == nil { // otherwise the gaps are Ambit's own writes to ignored folders, which have their step
		st.Destroyed = destroyedPaths(gaps)
		st.setGaps(w.nameGaps(gaps))
	}
	return nil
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

func (f fetchedObjects) state(n *scan.Node) swap.State {
	if n == nil {
		return swap.State{}
	}
	state := swap.Describe(n.Mode, n.Size)
	if n.Source == scan.Saved {
		state.Sum = n.Sum
	} else if n.Source.InGit() {
		state.Sum = f[wantedObject(n)]
	}
	if state.Kind == swap.File {
		state.Owner = &swap.Owner{UID: int(n.UID), GID: int(n.GID)}
		state.Stamp = blob.Stamp(n.Inode, n.Size, n.Mtime) // by which a move may know it
	}
	return state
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
	_ = gitindex.Read(ctx, w.git, objects, func(w gitindex.Wanted, content []byte) error {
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
