package change

import (
	"cmp"

	"ambit/internal/change/blob"
	"ambit/internal/change/swap"
)

// version is some content at some path.
type version struct {
	path string
	sum  blob.Sum
}

// provenance tells, from a workspace's steps in order, which copies can be made again:
// the large ones that only commands have produced, and those of installed packages and caches.
type provenance struct {
	// large is the least size that counts.
	large    int64
	produced map[version]bool
	// since is when each content was first produced.
	since map[blob.Sum]int64
	// original holds what has also been found in the workspace, or written by an edit.
	original map[blob.Sum]bool
	// hashes holds the hash of each stamped file that some step has read.
	hashes map[blob.Sum]blob.Sum
}

func newProvenance(quota int64) provenance {
	return provenance{min(1<<20, quota/16), map[version]bool{}, map[blob.Sum]int64{}, map[blob.Sum]bool{}, map[blob.Sum]blob.Sum{}}
}

func (p provenance) add(st *step) {
	for _, e := range st.Entries {
		for _, s := range []swap.State{e.Before, e.After} {
			if s.Stamp.IsStamp() {
				p.hashes[s.Stamp] = s.Sum
			}
			if e.Generated != "" && s.Sum.IsStamp() {
				p.produced[version{e.Path, s.Sum}], p.since[s.Sum] = true, cmp.Or(p.since[s.Sum], st.Seq)
			}
		}
		usersOwn := e.Before.Kind == swap.File && !p.produced[version{e.Path, e.Before.Sum}]
		if usersOwn && (e.Before.Size >= p.large || e.Before.Sum.IsStamp()) {
			p.original[e.Before.Sum] = true
		}
		switch after := (version{e.Path, e.After.Sum}); {
		case e.After.Size < p.large || p.produced[after]:
		case st.How == DuringCommand && (!usersOwn || !e.InPlace):
			p.produced[after], p.since[after.sum] = true, cmp.Or(p.since[after.sum], st.Seq)
		default:
			p.original[after.sum] = true
		}
	}
}

func (p provenance) isProduct(sum blob.Sum) bool { return p.since[sum] != 0 && !p.original[sum] }
