package change

import (
	"crypto/sha256"
	"slices"

	"ambit/internal/change/blob"
	"ambit/internal/change/swap"
)

// One step may know a file by its stamp and another by its hash: an edit knows no stamp, a command
// does not read installed packages, and an undo gives a file a new date. Comparing them takes the stamp's hash.

// needHashes says that two states may be the same although Same says no, because one is only stamped.
func needHashes(a, b swap.State) bool {
	return a.Kind == swap.File && b.Kind == swap.File && a.Size == b.Size && (a.Sum.IsStamp() || b.Sum.IsStamp()) && !a.SameContent(b)
}

// tellsNothing is false for a new date, which is no change, since other steps may know the file only by one of its stamps.
func (e entry) tellsNothing() bool {
	return e.Before.Same(e.After) && (e.Before.Stamp == e.After.Stamp || !e.Before.Stamp.IsStamp() || !e.After.Stamp.IsStamp())
}

// hashed returns a stamped State with its hash, if some step has read that file or there is a copy of it.
func (r *restoration) hashed(path string, s swap.State) swap.State {
	if !s.Sum.IsStamp() {
		return s
	}
	known := r.provenance()
	sum, ok := known.hashes[s.Sum]
	if !ok {
		sum, ok = known.hashesAt[datedVersion(path, s.Size, s.Sum)]
	}
	if !ok {
		hash := sha256.New()
		ok = r.lock.data.blobs.Copy(hash, s.Sum) == nil
		sum = blob.Sum(hash.Sum(nil))
	}
	if ok {
		known.hashes[s.Sum] = sum
		s.Sum, s.Stamp = sum, s.Sum
	}
	return s
}

// datedVersion leaves out the ID in a stamp, which a file loses when it is restored from a copy.
func datedVersion(path string, size int64, stamp blob.Sum) version {
	return version{path, blob.Stamp(0, size, stamp.Date().UnixNano())}
}

// recogniseMoves has a file known by its stamp where another path wants it by that, so that it is moved there.
func (r *restoration) recogniseMoves() {
	targets := map[blob.Sum]swap.State{}
	for _, m := range r.wanted {
		targets[m.To.Sum] = m.To
	}
	for i, m := range r.wanted {
		r.wanted[i].From = m.From.StampedAs(targets[m.From.Stamp])
	}
}

// changedBetweenSteps says that someone else changed a path between two of the run's steps, or may have.
func (r *restoration) changedBetweenSteps(l *pathHistory) bool {
	return l.broken() || slices.ContainsFunc(l.breaks, func(b stepBreak) bool {
		return !r.hashedOrRead(l.Path, b.left).Same(r.hashedOrRead(l.Path, b.found))
	})
}

// hashedOrRead is hashed, but also reads the file if it is still at one of the run's paths.
func (r *restoration) hashedOrRead(path string, s swap.State) swap.State {
	if s = r.hashed(path, s); !s.Sum.IsStamp() {
		return s
	}
	anyHash := swap.State{Kind: swap.File, Size: s.Size, Sum: blob.Sum{1}}
	for _, l := range r.history.paths {
		if l.After.Sum != s.Sum {
			continue
		}
		if found, err := r.view.Lookup(l.Path, s, anyHash); err == nil && found.Stamp == s.Sum {
			s.Sum, s.Stamp = found.Sum, s.Sum
			break
		}
	}
	return s
}
