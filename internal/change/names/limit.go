package names

import (
	"math"
	"sync/atomic"

	"ambit/internal/change/scan"
	"ambit/internal/workspace/dirfd"
)

// An ignored folder is listed until its allowance is spent. Beyond that, and in installed packages
// and caches, which get none, a folder is listed if it has no more entries than its share.
const (
	// allowance is in entries, for an ignored folder and all beneath it.
	allowance = 50_000
	// folderCost is how many entries take as long to list as opening a folder does.
	folderCost = 20
	// topShare is the share of the ignored folder itself. Each folder divides its own among its subfolders.
	topShare = 256
)

// limits is what a folder keeps for deciding how much to list.
type limits struct {
	// appeared says that it, or one above it, is newer than its parent's first listing.
	appeared bool
	// rebuildable says that it holds installed packages or a cache.
	rebuildable bool
	// tried is the share that it had too many entries for.
	tried int16
	// allowance is what is left of it. Only the outermost ignored folder has one.
	allowance *atomic.Int64
}

// budget is what a walk may list in a folder.
type budget struct {
	ignored bool
	share   int
	// allowance may be nil.
	allowance *atomic.Int64
}

// enter returns the budget of f, given its part of its parent's.
func (b budget) enter(f *folder, isIgnored func() bool) budget {
	if !b.ignored && f.allowance == nil && f.parent != nil && f.isLimited() && isIgnored() {
		f.allowance = &atomic.Int64{}
		f.allowance.Store(allowance)
	}
	if f.allowance != nil {
		b = budget{ignored: true, share: topShare, allowance: f.allowance}
	}
	return b.unless(f.rebuildable)
}

func (b budget) unless(rebuildable bool) budget {
	if rebuildable {
		b.allowance = nil
	}
	return b
}

func (f *folder) isLimited() bool { return !f.appeared && !f.listed.Load() }

// opens says whether f is to be opened at all.
func (b budget) opens(f *folder) bool {
	return !b.ignored || !f.isLimited() || b.share >= 0 || b.hasAllowance()
}

func (b budget) hasAllowance() bool { return b.allowance != nil && b.allowance.Load() > 0 }

// counter returns the function to call for each entry of f, which says whether to go on.
func (b budget) counter(h dirfd.Handle, f *folder) func() bool {
	left := math.MaxInt
	if b.ignored && f.isLimited() {
		f.rebuildable = b.hasAllowance() && scan.Rebuildable(f.name, func(tag string) bool {
			_, err := h.Stat(tag)
			return err == nil
		}) || f.rebuildable
		left, b = b.share, b.unless(f.rebuildable)
		b.spend(folderCost)
	} else {
		b.allowance = nil
	}
	return func() bool {
		left--
		return b.spend(1) || left >= 0
	}
}

func (b budget) spend(entries int64) bool {
	return b.allowance != nil && b.allowance.Add(-entries) >= 0
}

// divide returns the part of each of the subfolders of f.
func (b budget) divide(f *folder) budget {
	b.share = max(b.share/len(f.children)-1, -1)
	return b.unless(f.rebuildable)
}
