package change

import (
	"slices"
	"time"

	"ambit/internal/change/blob"
	"ambit/internal/change/scan"
)

// Up to alwaysChecked copies and clones are checked before every command. More are checked before
// a Journal's first command and then once in each checkInterval, so that commands stay cheap.
const (
	alwaysChecked = 1000
	checkInterval = time.Minute
)

// lostCopies returns a test for the files of a baseline whose copies or clones are missing or cut short, or nil if none is.
func (j *Journal) lostCopies(baseline *scan.Snapshot) func(*scan.Node) bool {
	if baseline == nil {
		return nil
	}
	j.mu.Lock()
	due := time.Since(j.copiesChecked) >= checkInterval
	j.mu.Unlock()
	var saved []*scan.Node
	baseline.WalkNotable(func(_ string, n *scan.Node) bool {
		if n.Source == scan.Saved || n.Source == scan.Cloned {
			saved = append(saved, n)
		}
		return true
	})
	if !due && len(saved) > alwaysChecked {
		return j.droppedClones(saved)
	}
	lost := map[copyName]bool{}
	for _, n := range saved {
		if !j.data.hasCopy(n) {
			lost[copyNameOf(n)] = true
		}
	}
	if len(lost) > 0 {
		return func(n *scan.Node) bool { return lost[copyNameOf(n)] }
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.copiesChecked = time.Now()
	return nil
}

// droppedClones is lostCopies for the clones that DropClones has removed, in any process.
func (j *Journal) droppedClones(saved []*scan.Node) func(*scan.Node) bool {
	if !slices.ContainsFunc(saved, func(n *scan.Node) bool { return n.Source == scan.Cloned }) {
		return nil
	}
	names := j.data.cloneNames()
	dropped := func(n *scan.Node) bool { return n.Source == scan.Cloned && !names[cloneName(n)] }
	if !slices.ContainsFunc(saved, dropped) {
		return nil
	}
	return dropped
}

// copyName is what a copy or a clone is named after.
type copyName struct {
	sum  blob.Sum
	stat scan.Stat
}

func copyNameOf(n *scan.Node) copyName {
	if n.Source == scan.Cloned {
		return copyName{stat: n.Stat}
	}
	return copyName{sum: n.Sum}
}

func (d dataDir) hasCopy(n *scan.Node) bool {
	switch sum := blob.Sum(n.Sum); {
	case n.Source == scan.Cloned:
		return d.hasClone(n)
	case sum.IsStamp():
		return d.blobs.Check(sum) == nil
	}
	return d.blobs.HasSize(n.Sum, n.Size)
}
