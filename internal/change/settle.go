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

// settle records what differs from the baseline as a step of the command that
// marker stands for, and moves the baseline on. own is what Ambit itself has
// just written, which is no part of that.
func (t *turn) settle(ctx context.Context, marker *step, how How, own []entry) (*step, error) {
	seen, err := t.sighting()
	if err != nil {
		return nil, err
	}
	if seen.baseline == nil {
		return nil, errNoBaseline
	}
	now, err := t.survey(ctx, seen.baseline, true)
	if err != nil {
		return nil, err
	}
	round := durable.NewSyncGroup()
	if err := t.capture(ctx, round, now); err != nil {
		return nil, err
	}
	t.unsaved = now
	defer func() { t.unsaved = nil }()
	st := *marker
	st.Seq, st.How = t.nextSeq(), how
	if err := t.compare(ctx, round, &st, seen.baseline, now, own); err != nil {
		return nil, err
	}
	if err := t.record(round, &st); err != nil {
		return nil, err
	}
	if err := t.saveBaseline(round, seen, now); err != nil {
		return nil, err
	}
	return &st, round.Wait()
}

// record stores a step that tells of changes, if it has any to tell of.
func (t *turn) record(round *durable.SyncGroup, st *step) error {
	if len(st.Entries)+len(st.Gaps) == 0 {
		return nil
	}
	if err := t.fault("record"); err != nil {
		return err
	}
	if err := round.Wait(); err != nil {
		return err
	}
	if err := t.shelf.write(round, openSteps, st); err != nil {
		return err
	}
	if err := round.Wait(); err != nil {
		return err
	}
	if err := t.fault("commit"); err != nil {
		return err
	}
	return t.shelf.commit(st.name())
}

// compare fills in a step's entries and gaps.
func (t *turn) compare(ctx context.Context, round *durable.SyncGroup, st *step, before, after *scan.Snapshot, own []entry) error {
	differences, gaps := scan.Compare(before, after, t.root, st.Began)
	written := make(map[string]swap.State, len(own))
	for _, e := range own {
		written[e.Path] = e.After
	}
	fetched, err := t.fetch(ctx, round, differences)
	if err != nil {
		return err
	}
	for _, d := range differences {
		e := entry{d.Path, fetched.state(d.Old), fetched.state(d.New)}
		if state, ok := written[d.Path]; ok {
			e.Before = state
		} else if e.Before.Unknown() && t.keptItsBytes(d) {
			e.Before.Sum = e.After.Sum
		}
		if e.Before.Unknown() || d.New != nil && d.New.Source.InGit() && e.After.Unknown() {
			gaps = append(gaps, scan.Gap{Path: d.Path, Why: scan.GitSHA1})
		}
		if !e.Before.Unknown() && !e.Before.Same(e.After) {
			st.Entries = append(st.Entries, e)
		}
	}
	if own == nil { // otherwise the gaps are Ambit's own writes to ignored folders, which have their step
		st.Gaps = t.nameGaps(gaps)
	}
	return nil
}

// keptItsBytes says whether a file's new copy is the object that Git held for it. That needs no repository.
func (t *turn) keptItsBytes(d scan.Difference) bool {
	if d.New == nil || d.New.Source != scan.Saved || d.New.Size != d.Old.Size {
		return false
	}
	content, err := t.shelf.blobs.Read(d.New.Sum)
	if err != nil {
		return false
	}
	same, err := holdsGuess(d.Old, bytes.NewReader(content))
	return err == nil && same
}

// fetchedObjects maps Git objects to their copies in the blob store.
type fetchedObjects map[gitindex.Wanted]blob.Sum

func wanted(n *scan.Node) gitindex.Wanted { return gitindex.Wanted{Object: objectOf(n), Size: n.Size} }

func (f fetchedObjects) state(n *scan.Node) swap.State {
	if n == nil {
		return swap.State{}
	}
	state := swap.Describe(n.Mode, n.Size)
	if n.Source == scan.Saved {
		state.Sum = n.Sum
	} else if n.Source.InGit() {
		state.Sum = f[wanted(n)]
	}
	if state.Kind == swap.File {
		state.Owner = &swap.Owner{UID: int(n.UID), GID: int(n.GID)}
	}
	return state
}

// fetch copies from Git both sides of what has changed, so that history does
// not depend on what becomes of the repository.
func (t *turn) fetch(ctx context.Context, round *durable.SyncGroup, differences []scan.Difference) (fetchedObjects, error) {
	fetched := fetchedObjects{}
	var objects []gitindex.Wanted
	need := recordCost(len(differences))
	for _, d := range differences {
		for _, n := range []*scan.Node{d.Old, d.New} {
			if n == nil || !n.Source.InGit() {
				continue
			}
			if _, listed := fetched[wanted(n)]; !listed {
				fetched[wanted(n)], objects, need = blob.Sum{}, append(objects, wanted(n)), need+blob.Cost(n.Size)
			}
		}
	}
	if len(objects) == 0 || t.git == nil {
		return fetched, nil
	}
	free, err := t.makeRoom(need)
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
	return fetched, t.copyObjects(ctx, round, objects, fetched)
}

// copyObjects fails only if the store does. What Git cannot give is left out, and becomes a gap.
func (t *turn) copyObjects(ctx context.Context, round *durable.SyncGroup, objects []gitindex.Wanted, into fetchedObjects) (err error) {
	batch := t.shelf.blobs.Batch(round)
	defer batch.Discard()
	_ = gitindex.Read(ctx, t.git, objects, func(w gitindex.Wanted, content []byte) error {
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
