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
	// rewritten holds what a command wrote in the place of a file of the user's.
	rewritten map[version]bool
	// unsure holds a path of each product that is neither a program nor generated, and so may be someone's data.
	unsure map[blob.Sum]string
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
		rewritten: map[version]bool{}, unsure: map[blob.Sum]string{}, large: min(1<<20, quota/16), produced: map[version]bool{}, since: map[blob.Sum]int64{}, original: map[blob.Sum]bool{},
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
		p.addVersions(st, e)
	}
}

// addVersions counts as a product what a command made where nothing was, a program, and what
// commands only passed through while they wrote one of the user's files anew again and again.
func (p provenance) addVersions(st *step, e entry) {
	before, after := version{e.Path, e.Before.Sum}, version{e.Path, e.After.Sum}
	anew := st.How == DuringCommand && !e.InPlace && e.After.Kind == swap.File
	usersOwn := e.Before.Kind == swap.File && !p.produced[before]
	switch {
	case usersOwn && p.rewritten[before] && anew:
		p.addProduct(before, e.Before, st.Seq)
	case usersOwn && (e.Before.Size >= p.large || e.Before.Sum.IsStamp()):
		p.original[before.sum] = true
	}
	switch {
	case e.After.Size < p.large || p.produced[after] || p.rewritten[after]:
	case !anew:
		p.original[after.sum] = true
	case usersOwn && !isProgram(e.After):
		p.rewritten[after] = true
	default:
		p.addProduct(after, e.After, st.Seq)
	}
}

func (p provenance) addProduct(v version, s swap.State, seq int64) {
	p.produced[v], p.since[v.sum] = true, cmp.Or(p.since[v.sum], seq)
	if !isProgram(s) {
		p.unsure[v.sum] = v.path
	}
}

func (p provenance) isProduct(sum blob.Sum) bool { return p.since[sum] != 0 && !p.original[sum] }

// mayHaveOtherNames says that a generated file has been at several paths, of which one may need its copy while another holds it.
func (p provenance) mayHaveOtherNames(stamp blob.Sum) bool {
	return p.since[stamp] != 0 && len(p.stampPaths[stamp]) > 1
}

// isProgram says that a file is most likely a build's output, even if it replaced one of the user's.
func isProgram(s swap.State) bool { return s.Mode&0o100 != 0 }
