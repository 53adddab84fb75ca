package change

import (
	"cmp"
	"slices"
	"sync"

	"ambit/internal/change/blob"
	"ambit/internal/change/scan"
)

// These bound what is saved ahead of a command to a few seconds of work.
const (
	maxCopiedBytes = 512 << 20
	// maxCopiedFiles counts only ignored and generated files.
	maxCopiedFiles = 10_000
	maxClones      = 20_000
	// smallFile is the size up to which a copy costs little more than a clone.
	smallFile = 1 << 20
)

// priority orders the files that compete for copies.
type priority int

const (
	// workingFile is small and not ignored, and so the likeliest to be someone's work.
	workingFile priority = iota
	otherFile
	generatedFile
)

func priorityOf(n *scan.Node) priority {
	switch {
	case n.Is(scan.Generated):
		return generatedFile
	case n.Is(scan.Ignored) || n.Size > smallFile:
		return otherFile
	}
	return workingFile
}

// captureBudget is what a Snapshot may still save.
type captureBudget struct {
	bytes int64
	// reserved is the part of bytes that only working files get, so that new ones always find room.
	reserved      int64
	files, clones int
}

func (j *Journal) budgetOf(s *scan.Snapshot) *captureBudget {
	bytes := min(j.quota/4*3, maxCopiedBytes) // runs need the rest of the quota
	b := &captureBudget{bytes: bytes, reserved: bytes / 8, files: maxCopiedFiles, clones: maxClones}
	s.WalkNotable(func(_ string, n *scan.Node) bool {
		switch n.Source {
		case scan.Saved:
			b.spend(n)
		case scan.Cloned:
			b.clones--
		}
		return true
	})
	return b
}

func (b *captureBudget) spend(n *scan.Node) {
	b.bytes -= blob.Cost(n.Size)
	if n.Is(scan.Ignored | scan.Generated) {
		b.files--
	}
}

func (b *captureBudget) allowsCopy(n *scan.Node) bool {
	if priorityOf(n) == workingFile {
		return blob.Cost(n.Size) <= b.bytes
	}
	return blob.Cost(n.Size) <= b.bytes-b.reserved && (b.files > 0 || !n.Is(scan.Ignored|scan.Generated))
}

// capturePlan says how each Pending file is to be saved. copies has the most important first.
type capturePlan struct{ clones, copies, beyond []pendingFile }

// cloneUse says when a plan has a file cloned.
type cloneUse int

const (
	noClones cloneUse = iota
	// cloneLarge is for after a command, when the copies of small files are needed for diffs.
	cloneLarge
	// cloneOthers is for before one, and clones all but the working files.
	cloneOthers
)

// prefers says that a file is cloned although it could be copied. A Racy one may change without its Stat, and only a hash tells.
func (u cloneUse) prefers(n *scan.Node) bool {
	return n.Size > smallFile || u == cloneOthers && priorityOf(n) == otherFile && !n.Is(scan.Racy)
}

// planCapture writes nothing. Clones go to the largest files and copies to the smallest, so that both reach furthest.
func (j *Journal) planCapture(s *scan.Snapshot, use cloneUse) (plan capturePlan) {
	files := pendingFiles(s, unknown)
	if len(files) == 0 {
		return plan
	}
	slices.SortStableFunc(files, func(a, b pendingFile) int {
		return cmp.Or(cmp.Compare(priorityOf(a.node), priorityOf(b.node)), cmp.Compare(a.node.Size, b.node.Size))
	})
	budget := j.budgetOf(s)
	possible := sync.OnceValue(func() bool { return use != noClones && j.canClone(files) })
	clone := func(f pendingFile) bool {
		if budget.clones <= 0 || !f.cloneable() || !possible() {
			return false
		}
		budget.clones--
		plan.clones = append(plan.clones, f)
		return true
	}
	var rest []pendingFile
	for _, f := range slices.Backward(files) {
		if !use.prefers(f.node) || !clone(f) {
			rest = append(rest, f)
		}
	}
	for _, f := range slices.Backward(rest) {
		if budget.allowsCopy(f.node) {
			budget.spend(f.node)
			plan.copies = append(plan.copies, f)
		} else if !clone(f) {
			plan.beyond = append(plan.beyond, f)
		}
	}
	return plan
}
