package change

import (
	"cmp"
	"slices"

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
	// hashesAt holds the same by datedVersion.
	hashesAt map[version]blob.Sum
	// stampPaths holds the paths at which steps have known a file only by its stamp.
	stampPaths map[blob.Sum][]string
	// stampedAt holds the same by datedVersion.
	stampedAt map[version]bool
}

func newProvenance(quota int64) provenance {
	return provenance{
		large: min(1<<20, quota/16), produced: map[version]bool{}, since: map[blob.Sum]int64{}, original: map[blob.Sum]bool{},
		hashes: map[blob.Sum]blob.Sum{}, hashesAt: map[version]blob.Sum{},
		stampPaths: map[blob.Sum][]string{}, stampedAt: map[version]bool{},
	}
}

// readProvenance reads all the workspace's steps.
func (j *Journal) readProvenance() *provenance {
	known := newProvenance(j.quota)
	names, _ := j.data.list(doneSteps)
	for _, name := range names {
		if st, err := j.data.read(doneSteps, name); err == nil {
			known.add(st)
		}
	}
	return &known
}

func (p provenance) add(st *step) {
	for _, e := range st.Entries {
		for _, s := range []swap.State{e.Before, e.After} {
			if s.Stamp.IsStamp() {
				p.hashes[s.Stamp] = s.Sum
				p.hashesAt[datedVersion(e.Path, s.Size, s.Stamp)] = s.Sum
			}
			if s.Sum.IsStamp() && !slices.Contains(p.stampPaths[s.Sum], e.Path) {
				p.stampPaths[s.Sum] = append(p.stampPaths[s.Sum], e.Path)
				p.stampedAt[datedVersion(e.Path, s.Size, s.Sum)] = true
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

// mayHaveOtherNames says that a generated file has been at several paths, of which one may need its copy while another holds it.
func (p provenance) mayHaveOtherNames(stamp blob.Sum) bool {
	return p.since[stamp] != 0 && len(p.stampPaths[stamp]) > 1
}
