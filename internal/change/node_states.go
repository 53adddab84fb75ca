package change

import (
	"context"
	"os"

	"ambit/internal/change/blob"
	"ambit/internal/change/durable"
	"ambit/internal/change/scan"
	"ambit/internal/change/swap"
)

// nodeStates says what the Nodes of some Differences hold.
type nodeStates struct {
	fetched fetchedObjects
	// sums is for the files that are KnownByStat. It lacks those whose content is lost.
	sums map[*scan.Node]blob.Sum
	// sources leads from a new Node to the old one that is the same file, if either is KnownByStat.
	sources map[*scan.Node]*scan.Node
}

func (s nodeStates) of(n *scan.Node) swap.State {
	if n == nil {
		return swap.State{}
	}
	state := swap.Describe(n.Mode, n.Size)
	state.Sum = s.sum(n)
	if state.Kind == swap.File {
		state.Owner = &swap.Owner{UID: int(n.UID), GID: int(n.GID)}
		if !state.Sum.IsStamp() && !state.Unknown() {
			state.Stamp = nodeStamp(n)
		}
	}
	return state
}

func (s nodeStates) sum(n *scan.Node) blob.Sum {
	switch {
	case n.Source == scan.Saved:
		return n.Sum
	case n.Source.InGit():
		return s.fetched[wantedObject(n)]
	}
	return s.sums[n]
}

func (s nodeStates) movedIn(d scan.Difference) bool {
	return s.sources[d.New] != nil && s.sources[d.New] != d.Old
}

// resolveStates puts among the copies whatever else holds the content that a step will name.
func (w *writeLock) resolveStates(ctx context.Context, round *durable.SyncGroup, differences []scan.Difference) (s nodeStates, err error) {
	s.sums, s.sources = map[*scan.Node]blob.Sum{}, pairFiles(differences)
	clones, cost := s.neededClones(differences)
	// Room is made first, since that drops any copy which no record names yet. An only copy is kept even without it.
	if len(clones) > 0 {
		if _, err := w.makeRoom(cost + recordCost(len(differences))); err != nil {
			return s, err
		}
	}
	if s.fetched, err = w.fetch(ctx, round, differences); err != nil {
		return s, err
	}
	if err := w.keepClones(round, clones, s.sums); err != nil {
		return s, err
	}
	for _, d := range differences {
		source := s.sources[d.New]
		if mayBeRewritten(d) {
			s.sums[d.New] = w.hashAt(d.Path)
		} else if d.New.KnownByStat() {
			s.sums[d.New] = w.stampAt(d.Path, d.New)
		}
		if source != nil && s.sum(source) == (blob.Sum{}) {
			s.sums[source] = s.sum(d.New)
		} else if source != nil {
			s.sums[d.New] = s.sum(source)
		}
	}
	return s, nil
}

// neededClones leaves out those of large files that were only moved, since a move is undone by a move.
func (s nodeStates) neededClones(differences []scan.Difference) (clones []*scan.Node, cost int64) {
	moved := map[*scan.Node]bool{}
	for _, source := range s.sources {
		moved[source] = true
	}
	for _, d := range differences {
		if n := d.Old; n != nil && n.Source == scan.Cloned && (!moved[n] || n.Size <= smallFile) {
			clones, cost = append(clones, n), cost+blob.Cost(n.Size)
		}
	}
	return clones, cost
}

func (w *writeLock) keepClones(round *durable.SyncGroup, clones []*scan.Node, into map[*scan.Node]blob.Sum) (err error) {
	if len(clones) == 0 {
		return nil
	}
	batch := w.data.blobs.Batch(round)
	defer batch.Discard()
	for _, n := range clones {
		if into[n], err = w.data.keepClone(batch, n); err != nil {
			return err
		}
	}
	if err := w.fault("name copies"); err != nil {
		return err
	}
	return batch.Commit()
}

// mayBeRewritten says that a file has kept its size and date, and that only a hash can tell whether it still has the saved content.
func mayBeRewritten(d scan.Difference) bool {
	if d.Old == nil || !d.New.KnownByStat() || d.Old.Identity() != d.New.Identity() || d.New.Size > blob.MaxSize {
		return false
	}
	return d.Old.Source.HasSum() || d.Old.Source == scan.Cloned && d.Old.Mode == d.New.Mode
}

// hashAt returns the zero Sum for a file that cannot be read.
func (j *Journal) hashAt(path string) blob.Sum {
	found, err := swap.NewView(j.root).Lookup(path)
	if err != nil {
		return blob.Sum{}
	}
	return found.Sum
}

// stampAt opens the file only where the scan has no inode for it.
func (j *Journal) stampAt(path string, n *scan.Node) blob.Sum {
	if n.Inode == 0 {
		if content, err := swap.Open(j.root, path, swap.File); err == nil {
			defer content.Close()
			if stamp, err := stampAsScanned(content.(*os.File), n); err == nil {
				return stamp
			}
		}
	}
	return nodeStamp(n)
}

// pairFiles finds the files that were only moved or given another mode, where no Sum shows that.
func pairFiles(differences []scan.Difference) map[*scan.Node]*scan.Node {
	sources := map[*scan.Node]*scan.Node{}
	pair := func(old, now *scan.Node) {
		if old.KnownByStat() || now.KnownByStat() {
			sources[now] = old
		}
	}
	isFile := func(n *scan.Node) bool {
		return n != nil && n.Mode.IsRegular() && (n.Source.HasSum() || n.KnownByStat())
	}
	left, arrived := map[scan.Identity][]*scan.Node{}, map[scan.Identity][]*scan.Node{}
	for _, d := range differences {
		if isFile(d.Old) && isFile(d.New) && d.Old.Identity() == d.New.Identity() {
			if !mayBeRewritten(d) {
				pair(d.Old, d.New)
			}
			continue
		}
		if isFile(d.Old) {
			left[d.Old.Identity()] = append(left[d.Old.Identity()], d.Old)
		}
		if isFile(d.New) {
			arrived[d.New.Identity()] = append(arrived[d.New.Identity()], d.New)
		}
	}
	for identity, old := range left {
		now := arrived[identity]
		if old[0].Inode == 0 && len(old)+len(now) > 2 {
			continue // they may be different files of one size and date
		}
		for i := range min(len(old), len(now)) {
			pair(old[i], now[i])
		}
	}
	return sources
}
