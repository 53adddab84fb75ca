package change

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"time"

	"ambit/internal/change/swap"
)

// Written is what some runs have done to a path.
type Written struct {
	// Before is what they found.
	Before swap.State
	// Overwritten says that somebody else changed it between their steps, or has since.
	Overwritten bool
	// Unsure says that the change may be the user's, as a scan or a look after a crash cannot tell, or that its content is unknown.
	Unsure bool
	// Uncovered says that a command changed it, or a folder around it, in a way that was not recorded. The rest then tells only a part.
	Uncovered bool
	// Removed says that they moved or deleted a file that they had not made, and left none there.
	Removed bool
}

// WrittenSince returns what the chosen steps did to those of the paths that they changed, and to any other file that
// they removed. It offers chosen each step recorded after a position, with the time at which that began. An undo or
// redo is the user's, and is never offered.
func (j *Journal) WrittenSince(since Position, paths []string, chosen func(Origin, time.Time) bool) (map[string]Written, error) {
	names, err := j.data.list(doneSteps)
	if err != nil {
		return nil, err
	}
	wanted := map[string]bool{}
	for _, path := range paths {
		wanted[path] = true
	}
	type outcome struct {
		state swap.State
		seq   int64
	}
	written, left := map[string]Written{}, map[string]outcome{}
	for _, name := range names {
		if Position(name.seq) <= since || name.how == byUndo || name.how == byRedo {
			continue
		}
		st, err := j.data.read(doneSteps, name)
		if isDamage(err) || errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		if !chosen(st.Origin, time.Unix(0, st.Began)) {
			continue
		}
		for _, path := range paths {
			if st.hasGapAt(path) {
				w := written[path]
				w.Uncovered = true
				written[path] = w
			}
		}
		exact := st.How == ByEdit || st.Intercepted // a scan may find again what an earlier step did
		for _, e := range st.Entries {
			w := written[e.Path]
			if last, again := left[e.Path]; !again {
				w.Before = e.Before
			} else if cmp.Or(e.Noted, st.Seq) > last.seq && differs(last.state, e.Before) && (exact || differs(last.state, e.After)) {
				w.Overwritten = true
			}
			w.Unsure = w.Unsure || st.How == FoundAfterCrash || !exact
			written[e.Path], left[e.Path] = w, outcome{e.After, st.Seq}
		}
	}
	view := swap.NewView(j.root)
	for path, last := range left {
		w := written[path]
		w.Removed = !last.state.HasContent() && (w.Before.HasContent() || w.Overwritten)
		if !wanted[path] && !w.Removed {
			delete(written, path)
			continue
		}
		if found, err := view.Lookup(path, last.state); err != nil || last.state.Unknown() {
			w.Unsure = true
		} else if !found.SameContent(last.state) {
			w.Overwritten = true
		}
		written[path] = w
	}
	return written, nil
}

// hasGapAt says that a path, or a folder above it, is one of the step's gaps.
func (s *step) hasGapAt(name string) bool {
	for ; len(s.GapPaths) > 0; name = path.Dir(name) {
		if _, found := slices.BinarySearch(s.GapPaths, name); found || name == path.Dir(name) {
			return found
		}
	}
	return false
}

// differs says that two states are known to have different content.
func differs(a, b swap.State) bool {
	if a.Kind != b.Kind || a.Size != b.Size {
		return true
	}
	return !a.Unknown() && !b.Unknown() && !a.SameContent(b) && !needHashes(a, b)
}
